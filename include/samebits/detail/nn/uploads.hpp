// Copies to the device that the host does not wait for.
#pragma once

#include <cstddef>
#include <utility>

#include <samebits/detail/nn/memory.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

/// CUDA may read the source of a copy as late as the copy's turn in the stream, also from pageable
/// memory. So the sources must stay as they are until `finish`.
class uploads {
 public:
  explicit uploads(memory_space space) noexcept : space_(space) {}

  uploads(const uploads&) = delete;
  uploads& operator=(const uploads&) = delete;

  ~uploads() {
    finish();
    if (event_ != nullptr) space_.device->release_event(event_);
  }

  template <class T>
  void start(T* to, const T* from, std::size_t count) {
    if (count == 0) return;
    if (event_ == nullptr) event_ = space_.device->make_event();
    space_.copy(to, from, count);
    pending_ |= space_.device->record(space_.stream, event_);
  }

  /// Waits for the last copy, but not for the work behind it.
  void finish() noexcept {
    if (std::exchange(pending_, false)) space_.device->wait_for_event(event_);
  }

 private:
  memory_space space_;
  void* event_ = nullptr;
  bool pending_ = false;
};

}  // namespace samebits::SAMEBITS_DETAIL::net
