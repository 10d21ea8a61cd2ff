#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Steps through host or device memory by any number of elements. It counts its steps, so that its
/// end needs no address beyond the array.
template <class T>
class strided_iterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_cv_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = T&;

  strided_iterator() = default;
  SAMEBITS_HOST_DEVICE strided_iterator(T* first, difference_type stride) noexcept
      : first_(first), stride_(stride) {}

  [[nodiscard]] SAMEBITS_HOST_DEVICE T* get() const noexcept { return first_ + steps_ * stride_; }
  [[nodiscard]] SAMEBITS_HOST_DEVICE difference_type stride() const noexcept { return stride_; }

  SAMEBITS_HOST_DEVICE T& operator*() const noexcept { return *get(); }
  SAMEBITS_HOST_DEVICE T& operator[](difference_type n) const noexcept { return *(*this + n); }

  SAMEBITS_HOST_DEVICE strided_iterator& operator+=(difference_type n) noexcept {
    steps_ += n;
    return *this;
  }
  SAMEBITS_HOST_DEVICE strided_iterator& operator-=(difference_type n) noexcept {
    return *this += -n;
  }
  SAMEBITS_HOST_DEVICE strided_iterator& operator++() noexcept { return *this += 1; }
  SAMEBITS_HOST_DEVICE strided_iterator& operator--() noexcept { return *this -= 1; }
  SAMEBITS_HOST_DEVICE strided_iterator operator++(int) noexcept { return ++*this - 1; }
  SAMEBITS_HOST_DEVICE strided_iterator operator--(int) noexcept { return --*this + 1; }

  SAMEBITS_HOST_DEVICE strided_iterator operator+(difference_type n) const noexcept {
    return strided_iterator{*this} += n;
  }
  SAMEBITS_HOST_DEVICE strided_iterator operator-(difference_type n) const noexcept {
    return *this + -n;
  }
  SAMEBITS_HOST_DEVICE difference_type operator-(const strided_iterator& other) const noexcept {
    return steps_ - other.steps_;
  }
  SAMEBITS_HOST_DEVICE bool operator==(const strided_iterator& other) const noexcept {
    return first_ == other.first_ && steps_ == other.steps_;
  }

 private:
  T* first_ = nullptr;
  difference_type stride_ = 1;
  difference_type steps_ = 0;
};

template <class Iterator>
inline constexpr bool is_strided = false;
template <class T>
inline constexpr bool is_strided<strided_iterator<T>> = true;

}  // namespace samebits::SAMEBITS_DETAIL
