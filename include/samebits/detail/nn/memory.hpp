// Memory on the host or the device, chosen at run time.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/schedule/schedule.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

/// What the GPU's runtime does for memory. Copies and clearing are only enqueued.
struct device_memory {
  void* (*allocate)(std::size_t bytes);
  void (*release)(void* memory) noexcept;
  void (*copy)(void* stream, void* to, const void* from, std::size_t bytes);
  void (*clear)(void* stream, void* to, std::size_t bytes);
  void (*wait)(void* stream);

  void* (*make_event)();
  void (*release_event)(void* event) noexcept;
  /// Returns false, and does nothing, if the stream is being captured in a graph.
  bool (*record)(void* stream, void* event);
  void (*wait_for_event)(void* event) noexcept;

  bool (*is_capturing)(void* stream);
  /// Sets the thread's mode, and returns the one before.
  int (*exchange_capture_mode)(int mode) noexcept;
};

/// While it lives, the thread may allocate although a graph is being captured.
class relaxed_capture {
 public:
  static constexpr int mode = 2;

  explicit relaxed_capture(const device_memory& device) noexcept
      : device_(device), before_(device.exchange_capture_mode(mode)) {}
  ~relaxed_capture() { device_.exchange_capture_mode(before_); }

  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;

 private:
  const device_memory& device_;
  int before_;
};

inline constexpr std::size_t memory_alignment = 64;

struct memory_release {
  const device_memory* device = nullptr;

  void operator()(void* memory) const noexcept {
    if (device != nullptr) {
      device->release(memory);
    } else {
      ::operator delete(memory, std::align_val_t{memory_alignment});
    }
  }
};

using owned_memory = std::unique_ptr<void, memory_release>;

/// The host's memory by default, or else the device's, with the stream that orders its use.
struct memory_space {
  const device_memory* device = nullptr;
  void* stream = nullptr;

  [[nodiscard]] bool on_device() const noexcept { return device != nullptr; }

  [[nodiscard]] owned_memory allocate(std::size_t bytes) const {
    if (bytes == 0) return {};
    return {on_device() ? device->allocate(bytes)
                        : ::operator new(bytes, std::align_val_t{memory_alignment}),
            memory_release{device}};
  }

  /// The device's space also copies to and from the host.
  template <class T>
  void copy(T* to, const T* from, std::size_t count) const {
    if (count == 0) return;
    if (on_device()) {
      device->copy(stream, to, from, count * sizeof(T));
    } else {
      std::memmove(to, from, count * sizeof(T));
    }
  }

  template <class T>
  void copy_and_wait(T* to, const T* from, std::size_t count) const {
    copy(to, from, count);
    if (on_device()) device->wait(stream);
  }

  template <class T>
  void clear(T* to, std::size_t count) const {
    if (count == 0) return;
    if (on_device()) {
      device->clear(stream, to, count * sizeof(T));
    } else {
      std::memset(to, 0, count * sizeof(T));
    }
  }
};

/// Where a schedule's tensors lie. The GPU's schedule specialises it.
template <class Schedule>
struct memory_of {
  static_assert(host_schedule<Schedule>);

  static memory_space space(const Schedule& /*how*/) noexcept { return {}; }
};

/// Hands out uninitialised memory, and takes it all back at once. It keeps its memory, so the same
/// requests in the same order, or smaller ones, allocate nothing the next time.
class arena {
 public:
  struct position {
    std::size_t block = 0;
    std::size_t used = 0;
  };

  /// Takes back what was handed out during its lifetime.
  class scope {
   public:
    explicit scope(arena& memory) noexcept : memory_(memory), start_(memory.next_) {}
    ~scope() { memory_.next_ = start_; }

    scope(const scope&) = delete;
    scope& operator=(const scope&) = delete;

   private:
    arena& memory_;
    position start_;
  };

  arena() = default;
  explicit arena(memory_space space) noexcept : space_(space) {}

  /// Never null, even for no elements.
  template <class T>
  [[nodiscard]] T* take(std::size_t count) {
    static_assert(alignof(T) <= memory_alignment);
    if (count > most_elements<T> / 2) fail("nn::tape", count, " elements do not fit in memory");
    return static_cast<T*>(take_bytes(count * sizeof(T)));
  }

  void clear() noexcept { next_ = {}; }

  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

 private:
  struct block {
    owned_memory memory;
    std::size_t size;
  };

  [[gnu::noinline]] void* take_bytes(std::size_t bytes) {
    bytes = divide_up(bytes, memory_alignment) * memory_alignment;
    position at = next_;
    while (at.block < blocks_.size() && blocks_[at.block].size - at.used < bytes) {
      at = {at.block + 1, 0};
    }
    if (at.block == blocks_.size()) at = {add_block(bytes), 0};
    next_ = {at.block, at.used + bytes};
    return static_cast<std::byte*>(blocks_[at.block].memory.get()) + at.used;
  }

  /// Returns its number. It replaces the idle blocks, and is as large as they were together: if
  /// they stayed, requests that grow a little each time would each leave one behind.
  std::size_t add_block(std::size_t bytes) {
    constexpr std::size_t least_block = std::size_t{16} << 10;
    constexpr std::size_t most_slack = std::size_t{16} << 20;
    const std::size_t before = capacity_;
    for (; blocks_.size() > next_.block + 1; blocks_.pop_back()) capacity_ -= blocks_.back().size;
    const std::size_t size =
        larger(larger(bytes, before - capacity_), larger(least_block, smaller(before, most_slack)));
    blocks_.push_back({space_.allocate(size), size});
    capacity_ += size;
    return blocks_.size() - 1;
  }

  memory_space space_;
  std::vector<block> blocks_;
  std::size_t capacity_ = 0;
  position next_;
};

}  // namespace samebits::SAMEBITS_DETAIL::net
