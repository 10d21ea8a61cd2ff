// Tells whether a tensor has changed since a recording read it.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>

#include <samebits/core/config.hpp>
#include <samebits/detail/nn/memory.hpp>
#include <samebits/detail/prim/xxh64.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

/// A tensor's elements, where they lie.
struct contents {
  memory_space space;
  std::span<const std::byte> bytes;

  /// It waits for the device, and so has no result while the stream is being captured.
  [[nodiscard]] std::optional<std::uint64_t> digest() const {
    if (!space.on_device()) return xxh64::of(bytes);
    if (space.device->is_capturing(space.stream)) return std::nullopt;
    xxh64 hash;
    std::array<std::byte, std::size_t{32} << 10> piece{};
    for (std::size_t done = 0; done < bytes.size(); done += piece.size()) {
      const std::size_t count = smaller(piece.size(), bytes.size() - done);
      space.copy_and_wait(piece.data(), bytes.data() + done, count);
      hash.add({piece.data(), count});
    }
    return hash.result();
  }
};

/// What a recording notes of a value that it relies on.
struct revision_mark {
  std::uint64_t number;
  bool was_handed_out;
  std::uint64_t digest;  ///< on the host, if it was handed out

  /// On the device, where a digest would have to wait, the recording keeps a copy instead.
  [[nodiscard]] bool needs_copy(const memory_space& space) const noexcept {
    return was_handed_out && space.on_device();
  }
};

/// Counts the changes that the library makes to a tensor. Once a writable pointer has been handed
/// out, others may come at any time, or never, so from then on the contents decide.
///
/// Only `advance`, `note_cleared` and `swap` need the tensor to themselves.
class revision {
 public:
  void advance() noexcept {
    ++number_;
    is_relied_on_ = was_cleared_ = false;
  }

  /// For a gradient, to which tapes add without reporting it.
  void note_cleared() noexcept { was_cleared_ = true; }

  /// Whether it is known to be a sum that started as +0, and so to hold no -0.
  [[nodiscard]] bool started_as_zero() const noexcept { return was_cleared_ && !is_handed_out(); }

  /// For tensors that exchange their memory, which the pointers follow.
  void swap(revision& other) noexcept {
    advance();
    other.advance();
    is_handed_out_ = other.is_handed_out_.exchange(is_handed_out_);
  }

  [[nodiscard]] bool is_handed_out() const noexcept {
    return is_handed_out_.load(std::memory_order_acquire);
  }

  [[gnu::noinline]] void hand_out(const contents& now) {
    const std::lock_guard lock{mutex_};
    if (is_handed_out()) return;
    if (is_relied_on_) first_digest_ = now.digest();
    is_handed_out_ = true;
  }

  [[nodiscard, gnu::noinline]] revision_mark rely_on(const contents& now) {
    if (!is_handed_out()) {
      const std::lock_guard lock{mutex_};
      is_relied_on_ = true;
      if (!is_handed_out()) return {number_, false, 0};
    }
    return {number_, true, now.space.on_device() ? 0 : xxh64::of(now.bytes)};
  }

  /// Whether the recording that took `mark` still has its value.
  [[nodiscard, gnu::noinline]] bool holds(const revision_mark& mark, const contents& now) const {
    if (mark.number != number_) return false;
    if (!is_handed_out() || mark.needs_copy(now.space)) return true;
    if (mark.was_handed_out) return now.digest() == mark.digest;
    return first_digest_.has_value() && now.digest() == first_digest_;
  }

 private:
  std::mutex mutex_;
  std::atomic<bool> is_handed_out_{false};
  bool is_relied_on_ = false;
  bool was_cleared_ = false;
  std::uint64_t number_ = 0;
  std::optional<std::uint64_t> first_digest_;  ///< for the marks from before the first pointer
};

}  // namespace samebits::SAMEBITS_DETAIL::net
