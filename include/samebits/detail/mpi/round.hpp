// One round along a route, which every rank completes whatever goes wrong. It can stop wherever it
// would wait, so blocking and non-blocking calls are the same code.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <type_traits>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/mpi/channel.hpp>
#include <samebits/detail/mpi/fault.hpp>
#include <samebits/detail/mpi/route.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// What a round carries. A message has at least two bytes. All but `room` may throw.
struct round_work {
  /// Where a message on `link` goes, or null if none of that size can be right.
  virtual void* room(std::size_t link, std::size_t size) noexcept = 0;

  /// The message has come. False means that the two ranks disagree, which both must find.
  virtual bool take(std::size_t link, std::size_t size) = 0;

  /// The part of this rank and its children.
  virtual std::span<const std::byte> part() = 0;

  /// On a root, once it has the other's part.
  virtual void conclude() = 0;

  virtual std::span<const std::byte> answer_for(std::size_t child) = 0;

 protected:
  ~round_work() = default;
};

/// MPI counts in int.
inline std::span<const std::byte> checked_message(const char* call,
                                                  std::span<const std::byte> bytes) {
  if (bytes.size() > std::size_t{highest<int>}) {
    fail(call, "a message would have ", bytes.size(), " bytes, which is more than MPI can count");
  }
  return bytes;
}

class round {
 public:
  round(const mailbox& mail, const route& way, round_work& work, fault_log& log) noexcept
      : mail_(mail), way_(way), work_(work), log_(log) {}

  [[nodiscard]] const route& way() const noexcept { return way_; }

  /// Whether a rank failed before the roots met, which all ranks know in the end. A failure after
  /// that is seen in the next round.
  [[nodiscard]] bool is_condemned() const noexcept { return is_condemned_; }

  /// Says whether the round is over.
  bool advance(bool may_wait) {
    const std::size_t up = way_.is_root() ? route::across : route::above;
    for (; step_ < 2; ++step_) {
      if (!receive(step_, may_wait)) return false;
    }
    if (step_ == 2) {
      send(up, [&] { return work_.part(); });
      is_condemned_ = way_.is_root() && log_.has_failed();
      ++step_;
    }
    if (step_ == 3) {
      if (!receive(up, may_wait)) return false;
      if (way_.is_root()) log_.attempt([&] { work_.conclude(); });
      for (std::size_t child = 0; child < 2 && way_.has(child); ++child) {
        send(child, [&] { return work_.answer_for(child); });
      }
      ++step_;
    }
    return mail_.are_through({sends_, send_count_}, may_wait);
  }

 private:
  /// In place of its message, a rank that has failed sends nothing, or this if all ranks will know.
  static constexpr std::byte condemnation[1]{};

  template <class Make>
  void send(std::size_t link, const Make& make) {
    std::span<const std::byte> bytes{condemnation, is_condemned_ ? 1U : 0U};
    log_.attempt([&] { bytes = checked_message(mail_.call, make()); });
    if (way_.has(link)) mail_.send(way_.ranks[link], bytes, sends_[send_count_++]);
  }

  bool receive(std::size_t link, bool may_wait) {
    if (!way_.has(link)) return true;
    const int from = way_.ranks[link];
    if (incoming_ == MPI_REQUEST_NULL) {
      const std::optional<std::size_t> size = mail_.look(from, may_wait);
      if (!size) return false;
      size_ = *size;
      const bool is_notice = size_ <= sizeof condemnation;
      void* const to = is_notice ? nullptr : work_.room(link, size_);
      if (to == nullptr) {
        mail_.drop(from, size_);
        if (is_notice || !log_.has_failed()) refuse(link);
        return true;
      }
      if (may_wait) {
        mail_.receive(from, size_, to);
      } else {
        mail_.receive(from, size_, to, incoming_);
      }
    }
    if (incoming_ != MPI_REQUEST_NULL && !mail_.are_through({&incoming_, 1}, may_wait))
      return false;
    bool is_taken = true;
    log_.attempt([&] { is_taken = work_.take(link, size_); });
    if (!is_taken) refuse(link);
    return true;
  }

  void refuse(std::size_t link) {
    log_.give_up();
    is_condemned_ = is_condemned_ || link == route::across || size_ == sizeof condemnation;
  }

  mailbox mail_;
  route way_;
  round_work& work_;
  fault_log& log_;
  std::size_t step_ = 0;
  bool is_condemned_ = false;
  std::size_t size_ = 0;  // of the last message that was found
  MPI_Request incoming_ = MPI_REQUEST_NULL;
  MPI_Request sends_[3]{};
  std::size_t send_count_ = 0;
};

/// A round of plain values. `join(part, next)` appends the part that follows, and says whether the
/// ranks agree. `finish(all)` is the first rank's answer, and `skip(answer, part)` turns an answer
/// into that of the rank after `part`. A value with `used_bytes()` is sent without its unused end.
template <class Part, class Join, class Finish, class Skip>
class value_work final : public round_work {
 public:
  using answer_type = std::invoke_result_t<const Finish&, const Part&>;

  value_work(const route& way, const Part& own, const Join& join, const Finish& finish,
             const Skip& skip)
      : way_(way), join_(join), finish_(finish), skip_(skip), own_(own), all_(own) {}

  [[nodiscard]] const answer_type& answer() const noexcept { return answer_; }
  [[nodiscard]] const Part& part_on(std::size_t link) const noexcept { return theirs_[link]; }

  void* room(std::size_t link, std::size_t size) noexcept override {
    return link == route::above ? room_in(answer_, size) : room_in(theirs_[link], size);
  }

  bool take(std::size_t link, std::size_t /*size*/) override {
    if (link == route::above) return true;
    if (link != route::across) return join_(all_, theirs_[link]);
    Part both = way_.is_second_half ? theirs_[link] : all_;  // `all_` may still be on its way
    if (!join_(both, way_.is_second_half ? all_ : theirs_[link])) return false;
    answer_ = finish_(both);
    return true;
  }

  std::span<const std::byte> part() override { return bytes_of(all_); }

  void conclude() override {
    if (!way_.has(route::across)) answer_ = finish_(all_);
    if (way_.is_second_half) skip_(answer_, theirs_[route::across]);
  }

  std::span<const std::byte> answer_for(std::size_t child) override {
    passed_[child] = child == 0 ? answer_ : passed_[0];
    skip_(passed_[child], child == 0 ? own_ : theirs_[0]);
    return bytes_of(passed_[child]);
  }

 private:
  template <class T>
  static void* room_in(T& value, std::size_t size) noexcept {
    constexpr bool varies = requires { value.used_bytes(); };
    return size == sizeof value || (varies && size < sizeof value) ? &value : nullptr;
  }

  template <class T>
  static std::span<const std::byte> bytes_of(const T& value) noexcept {
    static_assert(std::is_trivially_copyable_v<T> && sizeof value >= 2);
    std::size_t size = sizeof value;
    if constexpr (requires { value.used_bytes(); }) size = value.used_bytes();
    return std::as_bytes(std::span{&value, 1}).first(size);
  }

  route way_;
  Join join_;
  Finish finish_;
  Skip skip_;
  const Part& own_;
  Part all_;
  Part theirs_[3]{};
  answer_type answer_{};
  answer_type passed_[2]{};
};

/// For a round with one answer for all: the parts, joined.
struct as_it_is {
  template <class Part>
  Part operator()(const Part& all) const noexcept {
    return all;
  }
  template <class Part>
  void operator()(Part& /*answer*/, const Part& /*part*/) const noexcept {}
};

}  // namespace samebits::SAMEBITS_DETAIL
