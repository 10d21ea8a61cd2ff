// One collective call, as a sequence of rounds. An error on any rank is raised on all of them at
// the end of the next round.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/detail/mpi/channel.hpp>
#include <samebits/detail/mpi/fault.hpp>
#include <samebits/detail/mpi/inquiry.hpp>
#include <samebits/detail/mpi/round.hpp>
#include <samebits/detail/mpi/route.hpp>
#include <samebits/detail/mpi/signature.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Stops the compilation, and says why, unless the ranks can combine values under this policy.
template <class Reduction, class Op = plus>
consteval bool allowed_across_ranks() noexcept {
  static_assert(builtin_reduction<Reduction>,
                "samebits: a reduction of your own cannot be sent between ranks; use "
                "samebits::fixed_tree or samebits::exact");
  return allowed_operator<Reduction, Op>();
}

/// The same for the calls that need their elements on the host.
template <any_context Context>
consteval bool allowed_schedule_across_ranks() noexcept {
  static_assert(host_schedule<typename Context::schedule_type>,
                "samebits: MPI scans and allreduce work in host memory; copy the elements there "
                "and use a context with a host schedule, which gives the same bits");
  return host_schedule<typename Context::schedule_type>;
}

/// Where this rank's elements lie among those of all ranks.
struct piece_place {
  std::uint64_t offset;
  std::uint64_t total;
  std::array<std::uint64_t, 3> beyond;  // how many each link but that above leads to

  friend bool operator==(const piece_place&, const piece_place&) = default;
};

class collective final : unfinished_call {
 public:
  collective(const char* call, channel& via, const route& way)
      : via_(via), way_(way), mail_{call, via.comm(), via.next_tag()}, log_(call, via.me().rank) {
    tag = mail_.tag;
    signature_.call = fact{call};
  }

  /// The ranks stand in the order of their numbers.
  collective(const char* call, channel& via)
      : collective(call, via, route{via.me().rank, via.me().ranks}) {}

  collective(const char* call, MPI_Comm comm) : collective(call, *channel_of(call, comm)) {}

  ~collective() { via_.delist(*this); }

  collective(const collective&) = delete;
  collective& operator=(const collective&) = delete;

  [[nodiscard]] const char* call() const noexcept { return mail_.call; }
  [[nodiscard]] std::size_t rank() const noexcept {
    return static_cast<std::size_t>(via_.me().rank);
  }
  [[nodiscard]] std::size_t ranks() const noexcept {
    return static_cast<std::size_t>(via_.me().ranks);
  }
  [[nodiscard]] MPI_Comm comm() const noexcept { return mail_.comm; }
  [[nodiscard]] const route& way() const noexcept { return way_; }
  [[nodiscard]] channel& via() noexcept { return via_; }
  [[nodiscard]] const mailbox& mail() const noexcept { return mail_; }
  [[nodiscard]] fault_log& log() noexcept { return log_; }

  /// The first message of every call ends with its digest, whichever call each rank has made.
  [[nodiscard]] call_signature& signature() noexcept { return signature_; }

  /// For local work that a round follows. If `make` throws, every rank raises that error.
  template <class Make>
  auto prepare(const Make& make) -> decltype(make()) {
#if defined(__cpp_exceptions)
    try {
      return make();
    } catch (...) {
      log_.note_exception();
    }
    settle();
    __builtin_unreachable();
#else
    return make();
#endif
  }

  /// Runs `work` in the default floating-point mode, unless this rank has failed.
  template <class Work>
  void attempt(const Work& work) noexcept {
    log_.attempt([&] { in_default_mode(work); });
  }

  /// Begins a round, which goes on whenever this rank is in a call on the same channel.
  void start(round_work& work) {
    begin(work, way_);
    if (!advance()) via_.enlist(*this);
  }

  [[nodiscard]] bool test() {
    if (phase_ == phase::running) via_.advance_all();
    return phase_ != phase::running;
  }

  /// Ends the round without raising its error.
  void complete() {
    via_.delist(*this);
    via_.wait_until([this](bool may_wait) { return step(may_wait); });
  }

  void wait() {
    complete();
    if (phase_ == phase::broken) fail<error>(call(), "MPI failed while this call was under way");
    if (inquiry_) inquiry_->work.answer().cause.raise();
  }

  void run(round_work& work, const route& way) {
    begin(work, way);
    wait();
  }

  /// A round of `value_work`.
  template <class Part, class Join, class Finish = as_it_is, class Skip = as_it_is>
  auto round(const Part& own, const Join& join, const Finish& finish = {}, const Skip& skip = {}) {
    value_work<Part, Join, Finish, Skip> work{way_, own, join, finish, skip};
    run(work, way_);
    return work.answer();
  }

  /// A first round, which compares the signatures and counts the elements.
  piece_place agree(std::uint64_t count) {
    struct claim {
      std::uint64_t count;
      std::uint64_t digest;
    };
    struct part_of_whole {
      std::uint64_t offset;
      std::uint64_t total;
    };
    const auto join = [this](claim& ours, const claim& theirs) {
      if (ours.digest != theirs.digest) return false;
      if (!__builtin_add_overflow(ours.count, theirs.count, &ours.count)) return true;
      log_.refuse("the number of elements on all ranks does not fit in 64 bits");
      return false;
    };
    const claim own{count, signature_.digest()};
    value_work work{way_, own, join, [](const claim& all) { return part_of_whole{0, all.count}; },
                    [](part_of_whole& place, const claim& part) { place.offset += part.count; }};
    run(work, way_);
    return {work.answer().offset,
            work.answer().total,
            {work.part_on(0).count, work.part_on(1).count, work.part_on(route::across).count}};
  }

  /// A round that only raises the error of any rank.
  void settle() {
    round(0, [](int& /*ours*/, int /*theirs*/) { return true; });
  }

  /// After an exchange between neighbours, which has no round of its own.
  void raise_faults(bool on_all_ranks) {
    if (on_all_ranks) agree(0);
    if (const std::optional<fault>& cause = log_.cause()) cause->raise();
  }

 private:
  /// It stays broken if MPI fails.
  enum class phase : std::uint8_t { idle, running, broken };

  void begin(round_work& work, const route& way) noexcept {
    round_.emplace(mail_, way, work, log_);
    phase_ = phase::running;
  }

  bool advance() override { return step(false); }

  // NOLINTBEGIN(bugprone-unchecked-optional-access): a running call has a round
  bool step(bool may_wait) {
    while (phase_ == phase::running) {
      phase_ = phase::broken;
      const bool is_over = in_default_mode([&] { return round_->advance(may_wait); });
      phase_ = is_over ? phase::idle : phase::running;
      if (!is_over) return false;
      if (round_->is_condemned() && !inquiry_) inquire();
    }
    return true;
  }

  [[gnu::cold, gnu::noinline]] void inquire() noexcept {
    const route way = round_->way();
    inquiry_.emplace(way, call(), via_.me().rank, signature_, log_);
    round_.emplace(mail_, way, inquiry_->work, inquiry_->log);
    phase_ = phase::running;
  }
  // NOLINTEND(bugprone-unchecked-optional-access)

  channel& via_;
  route way_;
  mailbox mail_;
  fault_log log_;
  call_signature signature_;
  phase phase_ = phase::idle;
  std::optional<detail::round> round_;
  std::optional<inquiry> inquiry_;
};

}  // namespace samebits::SAMEBITS_DETAIL
