// Tensors as ranges.
#pragma once

#include <span>

#include <samebits/core/error.hpp>

#include "binding.hpp"

namespace extension::inline EXTENSION_SIDE {

/// The elements of a contiguous tensor.
template <class T>
std::span<T> run_of(const borrowed_tensor& x) {
  const auto view = x.view<T>();
  if (!view.is_contiguous()) throw sb::argument_error{"samebits: a tensor is not contiguous"};
  return {view.data(), view.size()};
}

}  // namespace extension::inline EXTENSION_SIDE
