// The options and the gradients that the norms share. Their arrays are where the context runs, and
// hold double if, and only if, `x` does.
//
// Saved statistics change no bit of a gradient, unless a forward pass saved them under another
// reduction than the tree. Where they would be too coarse, the gradient finds them again. With an
// epsilon of 0, a subnormal deviation can overflow its inverse.
//
// Scratch memory is less than the tensors, plus a fixed amount for each thread. A group of over
// 2,048 channels takes 10 numbers more for each, in up to four samples for each thread. A tensor is
// copied if its positions, or for a gradient its rows, are not evenly spaced.
#pragma once

#include <optional>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/optional_tensor.hpp>

namespace samebits {

// NOLINTBEGIN(readability-redundant-member-init): or GCC warns of the fields that a caller omits
/// A gradient takes the options of its forward pass.
struct normalization_options {
  /// One element for each channel, or for each column of the rows.
  optional_tensor<float, double, half, bfloat16> weight{};
  optional_tensor<float, double, half, bfloat16> bias{};
  /// By default 1e-5, but for `rms_norm` 2^-23, or 2^-52 in double.
  std::optional<double> epsilon{};
  /// One contiguous element for each row, or for each group of each sample. The forward pass writes
  /// them, and they save the gradient the time to find them again. `rms_norm` has no mean.
  optional_tensor<float, double> mean{};
  optional_tensor<float, double> inverse_deviation{};
};

/// The gradients that a call is to overwrite, each in the shape of its argument. That of `x` is
/// apart from `x` and the gradient of the result, or the same elements. The others are apart.
struct normalization_gradients {
  optional_tensor<float, double, half, bfloat16> x{};
  optional_tensor<float, double, half, bfloat16> weight{};
  optional_tensor<float, double, half, bfloat16> bias{};
};
// NOLINTEND(readability-redundant-member-init)

}  // namespace samebits
