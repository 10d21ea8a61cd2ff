// What the library keeps for a user's communicator: a duplicate that carries its messages, and the
// calls that are under way on that.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <samebits/core/config.hpp>
#include <samebits/detail/mpi/communicator.hpp>
#include <samebits/detail/platform/unloading.hpp>

namespace samebits::program_state {

SAMEBITS_PROGRAM_WIDE std::atomic<int> channel_key{MPI_KEYVAL_INVALID};

}  // namespace samebits::program_state

namespace samebits::SAMEBITS_DETAIL {

/// A call that may have returned before its messages are through.
struct unfinished_call {
  /// Does what it can without waiting, and says whether that was all.
  virtual bool advance() = 0;

  int tag = 0;
  unfinished_call* next = nullptr;

 protected:
  ~unfinished_call() = default;
};

struct rank_order_memo;

class channel {
 public:
  /// The last sum without a layout leaves its plan here, as the next is likely to need the same.
  std::shared_ptr<const rank_order_memo> memo;

  /// It is collective. No receive of the user's can match a message on the duplicate.
  channel(const char* call, MPI_Comm original, rank_among me) : me_(me) {
    check_mpi(call, "MPI_Comm_dup", MPI_Comm_dup(original, &comm_));
  }

  ~channel() {
    if (!is_mpi_over()) MPI_Comm_free(&comm_);
  }

  channel(const channel&) = delete;
  channel& operator=(const channel&) = delete;

  [[nodiscard]] MPI_Comm comm() const noexcept { return comm_; }
  [[nodiscard]] rank_among me() const noexcept { return me_; }

  /// Tells a new layout or plan from the others. All ranks count alike, if they ask only once they
  /// have agreed on the call.
  [[nodiscard]] std::uint64_t next_number() noexcept { return ++numbers_; }

  /// Each call has a tag of its own, since calls may overtake each other.
  [[nodiscard]] int next_tag() {
    tag_ = (tag_ + 1) % 32768;  // as many as every MPI has
    while (is_in_use(tag_)) advance_all();
    return tag_;
  }

  void enlist(unfinished_call& call) noexcept {
    call.next = unfinished_;
    unfinished_ = &call;
  }

  void delist(const unfinished_call& call) noexcept {
    unfinished_call** link = &unfinished_;
    while (*link != nullptr && *link != &call) link = &(*link)->next;
    if (*link != nullptr) *link = call.next;
  }

  void advance_all() {
    for (unfinished_call** link = &unfinished_; *link != nullptr;) {
      if ((*link)->advance()) {
        *link = (*link)->next;
      } else {
        link = &(*link)->next;
      }
    }
  }

  /// Repeats `step(may_wait)` until it holds. Other ranks may be waiting for an unfinished call,
  /// so nothing blocks while there is one.
  template <class Step>
  void wait_until(const Step& step) {
    while (!step(unfinished_ == nullptr)) advance_all();
  }

 private:
  [[nodiscard]] bool is_in_use(int tag) const noexcept {
    const unfinished_call* call = unfinished_;
    while (call != nullptr && call->tag != tag) call = call->next;
    return call != nullptr;
  }

  MPI_Comm comm_{};
  rank_among me_;
  int tag_ = 0;
  std::uint64_t numbers_ = 0;
  unfinished_call* unfinished_ = nullptr;
};

inline int release_channel(MPI_Comm /*comm*/, int /*key*/, void* attribute, void* /*extra*/) {
  delete static_cast<std::shared_ptr<channel>*>(attribute);
  return MPI_SUCCESS;
}

inline int key_of_channels(const char* call) {
  int key = program_state::channel_key.load();
  if (key != MPI_KEYVAL_INVALID) return key;
  int fresh = MPI_KEYVAL_INVALID;
  check_mpi(call, "MPI_Comm_create_keyval",
            MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release_channel, &fresh, nullptr));
  if (program_state::channel_key.compare_exchange_strong(key, fresh)) return fresh;
  MPI_Comm_free_keyval(&fresh);
  return key;
}

/// A duplicate starts with the original's error handler, which the user may have changed since.
inline void copy_error_handler(const char* call, MPI_Comm from, MPI_Comm to) {
  MPI_Errhandler handler{};
  check_mpi(call, "MPI_Comm_get_errhandler", MPI_Comm_get_errhandler(from, &handler));
  const int status = MPI_Comm_set_errhandler(to, handler);
  MPI_Errhandler_free(&handler);
  check_mpi(call, "MPI_Comm_set_errhandler", status);
}

/// The first call for a communicator is collective. The channel lasts as long as that or a layout.
inline const std::shared_ptr<channel>& channel_of(const char* call, MPI_Comm comm) {
  using handle = std::shared_ptr<channel>;
  const rank_among me = rank_in(call, comm);
  const int key = key_of_channels(call);
  handle* kept = nullptr;
  int found = 0;
  check_mpi(call, "MPI_Comm_get_attr",
            MPI_Comm_get_attr(comm, key, static_cast<void*>(&kept), &found));
  if (found != 0) {
    copy_error_handler(call, comm, (*kept)->comm());
    return *kept;
  }
  stay_loaded();  // MPI calls `release_channel` as late as MPI_Finalize
  auto fresh = std::make_unique<handle>(std::make_shared<channel>(call, comm, me));
  check_mpi(call, "MPI_Comm_set_attr", MPI_Comm_set_attr(comm, key, fresh.get()));
  return *fresh.release();
}

/// The messages of one call. A receiver looks at the size first, since a rank that makes another
/// call may send anything.
struct mailbox {
  const char* call;
  MPI_Comm comm;
  int tag;

  void send(int to, std::span<const std::byte> bytes, MPI_Request& request) const {
    check_mpi(
        call, "MPI_Isend",
        MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, tag, comm, &request));
  }

  [[nodiscard]] bool are_through(std::span<MPI_Request> requests, bool may_wait) const {
    const auto count = static_cast<int>(requests.size());
    int done = 1;
    if (may_wait) {
      check_mpi(call, "MPI_Waitall", MPI_Waitall(count, requests.data(), MPI_STATUSES_IGNORE));
    } else {
      check_mpi(call, "MPI_Testall",
                MPI_Testall(count, requests.data(), &done, MPI_STATUSES_IGNORE));
    }
    return done != 0;
  }

  /// The size of the next message from that rank, if it has come.
  [[nodiscard]] std::optional<std::size_t> look(int from, bool may_wait) const {
    MPI_Status status{};
    int found = 1;
    if (may_wait) {
      check_mpi(call, "MPI_Probe", MPI_Probe(from, tag, comm, &status));
    } else {
      check_mpi(call, "MPI_Iprobe", MPI_Iprobe(from, tag, comm, &found, &status));
    }
    if (found == 0) return {};
    int size = 0;
    check_mpi(call, "MPI_Get_count", MPI_Get_count(&status, MPI_BYTE, &size));
    return static_cast<std::size_t>(size);
  }

  /// Takes the message that `look` has found.
  void receive(int from, std::size_t size, void* to) const {
    check_mpi(call, "MPI_Recv",
              MPI_Recv(to, static_cast<int>(size), MPI_BYTE, from, tag, comm, MPI_STATUS_IGNORE));
  }

  /// The same without waiting: a long message moves only while its sender is in MPI.
  void receive(int from, std::size_t size, void* to, MPI_Request& request) const {
    check_mpi(call, "MPI_Irecv",
              MPI_Irecv(to, static_cast<int>(size), MPI_BYTE, from, tag, comm, &request));
  }

  [[gnu::cold, gnu::noinline]] void drop(int from, std::size_t size) const {
    std::byte few[1024];
    std::vector<std::byte> many(size > sizeof few ? size : 0);
    receive(from, size, many.empty() ? few : many.data());
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
