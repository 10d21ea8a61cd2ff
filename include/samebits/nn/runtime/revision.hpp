// Tells whether a tensor has changed since a recording read it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>

#include <samebits/core/xxh64.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

/// Counts a tensor's changes. The library reports its own. A pointer that is handed out may serve
/// for reading or for writing, so while a recording relies on the elements, their digest decides.
///
/// `elements` is empty for the device, whose memory cannot be read without waiting. Only `advance`
/// needs the tensor to itself.
class revision {
 public:
  void advance() noexcept {
    ++number_;
    state_.store(state::unread, std::memory_order_relaxed);
  }

  /// Whether `hand_out` has anything to do.
  [[nodiscard]] bool is_relied_on() const noexcept {
    return state_.load(std::memory_order_acquire) == state::relied_on;
  }

  [[gnu::noinline]] void hand_out(std::span<const std::byte> elements) noexcept {
    const std::lock_guard lock{mutex_};
    if (!is_relied_on()) return;
    digest_ = xxh64::of(elements);
    state_.store(state::handed_out, std::memory_order_release);
  }

  /// A number that differs after a change.
  [[nodiscard, gnu::noinline]] std::uint64_t rely_on(std::span<const std::byte> elements) noexcept {
    const std::lock_guard lock{mutex_};
    if (state_ == state::handed_out && xxh64::of(elements) != digest_) ++number_;
    state_.store(state::relied_on, std::memory_order_release);
    return number_;
  }

 private:
  enum class state : std::uint8_t { unread, relied_on, handed_out };

  std::mutex mutex_;
  std::atomic<state> state_{state::unread};
  std::uint64_t number_ = 0;
  std::uint64_t digest_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL::net
