// One collective call, as a sequence of rounds that every rank completes whatever goes wrong.
//
// The ranks form a binary tree in preorder: a rank, its left subtree and its right subtree are
// consecutive. In a round, parts are joined on the way up, in rank order, and an answer comes down.
// So a rank sends at most three messages. A rank that has failed sends its fault in their place.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <string_view>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/detail/mpi/communicator.hpp>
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
};

class collective {
 public:
  collective(const char* call, MPI_Comm comm)
      : call_(call), me_(rank_in(call, comm)), comm_(private_duplicate(call, comm)) {
    for (int root = 0, end = me_.ranks;;) {
      const int right = root + 1 + (end - root) / 2;
      if (root == me_.rank) {
        if (root + 1 < right) children_[child_count_++] = root + 1;
        if (right < end) children_[child_count_++] = right;
        return;
      }
      parent_ = root;
      if (me_.rank < right) end = right;
      root = me_.rank < right ? root + 1 : right;
    }
  }

  [[nodiscard]] const char* call() const noexcept { return call_; }
  [[nodiscard]] std::size_t rank() const noexcept { return static_cast<std::size_t>(me_.rank); }
  [[nodiscard]] std::size_t ranks() const noexcept { return static_cast<std::size_t>(me_.ranks); }
  [[nodiscard]] MPI_Comm comm() const noexcept { return comm_; }

  /// For the local checks before `agree`. If `make` throws, every rank raises that error.
  template <class Make>
  auto prepare(const Make& make) -> decltype(make()) {
#if defined(__cpp_exceptions)
    try {
      return make();
    } catch (...) {
      note_exception();
    }
    static_cast<void>(agree({}, 0));
    raise_fault();
#else
    return make();
#endif
  }

  /// Runs `work` in the default floating-point mode, unless this rank has failed. If it throws,
  /// every rank raises that error in the next round.
  template <class Work>
  void attempt(const Work& work) noexcept {
    if (state_ != state::sound) return;
#if defined(__cpp_exceptions)
    try {
      in_default_mode(work);
    } catch (...) {
      note_exception();
    }
#else
    in_default_mode(work);
#endif
  }

  /// Within `attempt`: fails for a cause that lies in no one rank.
  template <class... Parts>
  void refuse(Parts... parts) {
    fault_ = {true, {}};
    describe(call_, parts...).copy(fault_.message.data(), fault_.message.size() - 1);
    state_ = state::failed;
  }

  /// Returns this rank's answer. `join(part, next, rank)` appends the part of the subtree that
  /// starts at `rank`. `conclude(all)` is rank 0's answer, and `skip(answer, part)` turns an answer
  /// into that of the rank after `part`. If `skip` throws, the next round raises the error.
  template <class Part, class Join, class Conclude, class Skip>
  auto round(const Part& own, const Join& join, const Conclude& conclude, const Skip& skip) {
    Part all = own;
    Part below[2]{};
    for (std::size_t k = 0; k < child_count_; ++k) {
      receive(children_[k], below[k]);
      attempt([&] { join(all, below[k], children_[k]); });
    }
    decltype(conclude(all)) answer{};
    if (me_.rank == 0) {
      attempt([&] { answer = conclude(all); });
      if (state_ == state::failed) state_ = state::condemned;
    } else {
      send(parent_, all);
      receive(parent_, answer);
    }
    auto passed = answer;
    for (std::size_t k = 0; k < child_count_; ++k) {
      attempt([&] { skip(passed, k == 0 ? own : below[0]); });
      send(children_[k], passed);
    }
    if (state_ == state::condemned) raise_fault();
    return answer;
  }

  /// A round with one answer for all.
  template <class Part, class Join, class Conclude>
  auto round(const Part& own, const Join& join, const Conclude& conclude) {
    return round(own, join, conclude, [](const auto& /*answer*/, const Part& /*part*/) {});
  }

  /// The first round of every call, and so of one form whichever call each rank has made.
  piece_place agree(const call_signature& signature, std::uint64_t count) {
    struct claim {
      call_signature signature;
      std::uint64_t count;
    };
    return round(
        claim{signature, count},
        [this](claim& ours, const claim& theirs, int rank) {
          compare(ours.signature, theirs.signature, rank);
          if (__builtin_add_overflow(ours.count, theirs.count, &ours.count)) {
            refuse("the number of elements on all ranks does not fit in 64 bits");
          }
        },
        [](const claim& all) { return piece_place{0, all.count}; },
        [](piece_place& place, const claim& part) { place.offset += part.count; });
  }

  /// A round that only raises the error of any rank.
  void settle() {
    struct nothing {};
    round(nothing{}, [](nothing&, nothing, int) {}, [](nothing all) { return all; });
  }

 private:
  /// It is also the tag of a message, which holds a fault unless the sender is sound. A fault that
  /// rank 0 has chosen is raised by all at the end of the round.
  enum class state : std::uint8_t { sound, failed, condemned };

  struct fault {
    bool is_argument;
    std::array<char, 511> message;
  };

  void compare(const call_signature& ours, const call_signature& theirs, int rank) {
    for (const auto& [name, text] : signature_fields) {
      if (ours.*text == theirs.*text) continue;
      refuse("the ranks disagree on ", name, ": rank ", me_.rank, " has ", (ours.*text).view(),
             " but rank ", rank, " has ", (theirs.*text).view());
      return;
    }
  }

  /// A value with `used_bytes()` is sent without its unused end.
  template <class T>
  void send(int to, const T& value) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::size_t size = std::is_empty_v<T> ? 0 : sizeof value;
    if constexpr (requires { value.used_bytes(); }) size = value.used_bytes();
    const void* bytes = &value;
    if (state_ != state::sound) {
      bytes = &fault_;
      size = sizeof fault_;
    }
    check_mpi(
        call_, "MPI_Send",
        MPI_Send(bytes, static_cast<int>(size), MPI_BYTE, to, static_cast<int>(state_), comm_));
  }

  template <class T>
  void receive(int from, T& value) {
    receive_bytes(from, &value, sizeof value);
  }

  /// Of two faults the first stays, which is that of the lower rank.
  void receive_bytes(int from, void* value, std::size_t size) {
    MPI_Status status{};
    check_mpi(call_, "MPI_Probe", MPI_Probe(from, MPI_ANY_TAG, comm_, &status));
    const auto theirs = static_cast<state>(status.MPI_TAG);
    fault dropped;
    if (theirs != state::sound) {
      value = theirs > state_ ? &fault_ : &dropped;
      size = sizeof fault_;
      state_ = larger(state_, theirs);
    }
    check_mpi(call_, "MPI_Recv",
              MPI_Recv(value, static_cast<int>(size), MPI_BYTE, from, status.MPI_TAG, comm_,
                       MPI_STATUS_IGNORE));
  }

#if defined(__cpp_exceptions)
  /// It allocates nothing, since the exception may be std::bad_alloc.
  void note_exception() noexcept {
    const auto note = [this](bool is_argument, const char* cause) {
      constexpr std::string_view library = "samebits::";
      const std::string_view text = cause;
      const std::string_view call = call_;
      if (text.starts_with(library) && text.substr(library.size()).starts_with(call)) {
        cause += smaller(text.size(), library.size() + call.size() + 2);  // said once is enough
      }
      fault_ = {is_argument, {}};
      static_cast<void>(std::snprintf(fault_.message.data(), fault_.message.size(),
                                      "samebits::%s: on rank %d, %.450s", call_, me_.rank, cause));
      state_ = state::failed;
    };
    try {
      throw;
    } catch (const argument_error& failure) {
      note(true, failure.what());
    } catch (const std::exception& failure) {
      note(false, failure.what());
    } catch (...) {
      note(false, "something was thrown that is no std::exception");
    }
  }
#endif

  [[noreturn]] void raise_fault() const {
    if (fault_.is_argument) detail::raise(argument_error{fault_.message.data()});
    detail::raise(error{fault_.message.data()});
  }

  const char* call_;
  rank_among me_;
  MPI_Comm comm_;
  int parent_ = 0;
  int children_[2]{};
  std::size_t child_count_ = 0;
  state state_ = state::sound;
  fault fault_{};
};

}  // namespace samebits::SAMEBITS_DETAIL
