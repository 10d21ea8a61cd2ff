// An exchange between the ranks that hold copies of one element: a message each way, and no round.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/mpi/collective.hpp>
#include <samebits/detail/mpi/staging.hpp>
#include <samebits/detail/mpi/sum_plan.hpp>

namespace samebits::SAMEBITS_DETAIL {

struct neighbour_plan {
  struct neighbour {
    int rank;
    std::size_t sends;
    std::size_t receives;
  };

  std::vector<neighbour> neighbours;
  std::vector<local_index> picks;  // the elements for each neighbour, and then some to keep
  std::size_t sends = 0;
  std::size_t receives = 0;

  /// Two for each neighbour. They are kept here, so that a rank without memory can still say so.
  mutable std::vector<MPI_Request> requests;

  /// Ranks ascend.
  void add(std::uint32_t rank, std::size_t more_sends, std::size_t more_receives) {
    if (more_sends + more_receives == 0) return;
    if (neighbours.empty() || neighbours.back().rank != static_cast<int>(rank)) {
      neighbours.push_back({static_cast<int>(rank), 0, 0});
      requests.resize(2 * neighbours.size());
    }
    neighbours.back().sends += more_sends;
    neighbours.back().receives += more_receives;
    sends += more_sends;
    receives += more_receives;
  }
};

/// A message is values and then the signature's digest. A rank that has failed sends an empty
/// message and then its fault.
template <class T>
class neighbour_exchange {
 public:
  neighbour_exchange(collective& team, const neighbour_plan& plan) noexcept
      : team_(team), plan_(plan), digest_(team.signature().digest()) {}

  /// Within `attempt`.
  template <class Executor, class Iterator>
  void pack(const Executor& on, const range_view<Iterator>& x) {
    const std::size_t kept = plan_.picks.size() - plan_.sends;
    // Each digest is overwritten by the next message.
    const std::size_t values = larger(plan_.picks.size(), kept + plan_.receives + sizeof digest_);
    T* const held = values_.emplace(executor{}, values).data();
    std::byte* to =
        outbox_.emplace(executor{}, bytes_for(plan_.sends, plan_.neighbours.size())).data();
    copy_out(on, x, plan_.picks, held);
    const T* from = held;
    for (const neighbour_plan::neighbour& other : plan_.neighbours) {
      static_cast<void>(checked_message(team_.call(), {to, bytes_for(other.sends)}));
      std::memcpy(to, static_cast<const void*>(from), other.sends * sizeof(T));
      to += bytes_for(other.sends);
      std::memcpy(to - sizeof digest_, &digest_, sizeof digest_);
      from += other.sends;
    }
    std::memmove(static_cast<void*>(held), static_cast<const void*>(from), kept * sizeof(T));
    kept_ = held;
    inbox_ = held + kept;
  }

  /// Returns the elements that were kept, followed by those that came, unless the log has a fault.
  const T* run() {
    const mailbox& mail = team_.mail();
    const std::optional<fault> own = team_.log().cause();
    const std::byte* from = outbox_ ? outbox_->data() : nullptr;
    std::size_t posted = 0;
    for (const neighbour_plan::neighbour& other : plan_.neighbours) {
      const std::size_t size = own ? 0 : bytes_for(other.sends);
      mail.send(other.rank, {from, size}, plan_.requests[posted++]);
      if (own) mail.send(other.rank, std::as_bytes(std::span{&*own, 1}), plan_.requests[posted++]);
      from += size;
    }
    for (const neighbour_plan::neighbour& other : plan_.neighbours) receive(other);
    team_.via().wait_until([&](bool may_wait) {
      return mail.are_through(std::span{plan_.requests}.first(posted), may_wait);
    });
    return kept_;
  }

 private:
  static std::size_t bytes_for(std::size_t values, std::size_t messages = 1) noexcept {
    return values * sizeof(T) + messages * sizeof(std::uint64_t);
  }

  std::size_t next_size(int rank) {
    std::optional<std::size_t> size;
    team_.via().wait_until([&](bool may_wait) {
      size = team_.mail().look(rank, may_wait);
      return size.has_value();
    });
    return size.value_or(0);
  }

  void receive(const neighbour_plan::neighbour& other) {
    const mailbox& mail = team_.mail();
    const std::size_t size = next_size(other.rank);
    if (size == bytes_for(other.receives) && !team_.log().has_failed()) {
      mail.receive(other.rank, size, static_cast<void*>(inbox_));
      inbox_ += other.receives;
      if (std::memcmp(static_cast<const void*>(inbox_), &digest_, sizeof digest_) == 0) return;
    } else {
      mail.drop(other.rank, size);
    }
    if (size == 0) {
      fault theirs{};
      mail.receive(other.rank, smaller(next_size(other.rank), sizeof theirs), &theirs);
      team_.log().note(theirs);
    }
    team_.attempt([&] {
      const std::size_t rank = static_cast<std::size_t>(other.rank);
      team_.log().refuse("ranks ", smaller(rank, team_.rank()), " and ", larger(rank, team_.rank()),
                         " disagree on the call, the context, the element type, or the layout or "
                         "plan");
    });
  }

  collective& team_;
  const neighbour_plan& plan_;
  std::uint64_t digest_;
  std::optional<scratch<T>> values_;
  std::optional<scratch<std::byte>> outbox_;
  const T* kept_ = nullptr;
  T* inbox_ = nullptr;
};

}  // namespace samebits::SAMEBITS_DETAIL
