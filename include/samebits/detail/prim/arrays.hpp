// The checks of a call that takes contiguous arrays of one type.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class T, class Executor, indexed_range Range>
auto array_of(const Executor& on, Range& range, const char* name) {
  const auto view = on.view(range, name);
  static_assert(std::convertible_to<decltype(view.begin()), const T*>,
                "samebits: this call takes contiguous ranges, whose reals are all float or all "
                "double; copy the range first");
  return view;
}

/// Takes up to eight arrays, with the inputs first. Each output is apart from all the others.
template <class T, class Executor>
class checked_arrays {
  static_assert(real<T>, "samebits: this call takes float or double");

 public:
  template <any_context Context>
  checked_arrays(const Context& ctx, const char* call) noexcept : on_(ctx.schedule(), call) {}

  [[nodiscard]] const Executor& on() const noexcept { return on_; }

  template <indexed_range Range>
  auto* input(Range& range, const char* name, std::size_t size) {
    const auto view = array_of<T>(on_, range, name);
    if (view.size() != size) {
      fail(on_.call(), name, " has ", view.size(), " elements but must have ", size);
    }
    seen_[count_++] = {name, view.begin(), size};
    return size == 0 ? nullptr : view.begin();
  }

  template <writable_range Range>
  T* output(Range& range, const char* name, std::size_t size) {
    T* const first = input(range, name, size);
    for (const array* other = seen_; other + 1 != seen_ + count_; ++other) {
      check_apart(on_.call(), name, range_view{first, size}, other->name,
                  range_view{other->first, other->size});
    }
    return first;
  }

 private:
  struct array {
    const char* name;
    const T* first;
    std::size_t size;
  };

  Executor on_;
  array seen_[8]{};
  std::size_t count_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL
