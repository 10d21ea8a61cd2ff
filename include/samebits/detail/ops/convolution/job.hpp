// Checks the shapes and options of a convolution, and turns its tensors into a job.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/ops/convolution/definition.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>
#include <samebits/detail/prim/window.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The filters and options of one call. The *input* and *output* are those of the plain
/// convolution, which a transposed one exchanges.
class convolution_geometry {
 public:
  /// `x` is the input or the output.
  template <class Options>
  [[gnu::noinline]] convolution_geometry(const char* call, const char* x_name, const per_axis<>& x,
                                         const char* weight_name, const per_axis<>& weight,
                                         const Options& options)
      : call_(call),
        x_name_(x_name),
        weight_name_(weight_name),
        x_(x),
        weight_(weight),
        rank_(spatial_rank(call, x_name, x)),
        groups_(options.groups),
        stride_(spatial_option(call, "stride", options.stride, rank_, 1, 1)),
        dilation_(spatial_option(call, "dilation", options.dilation, rank_, 1, 1)),
        before_(spatial_option(call, "padding", options.padding, rank_, 0, 0)),
        after_(options.padding_after.size() == 0
                   ? before_
                   : spatial_option(call, "padding_after", options.padding_after, rank_, 0, 0)) {
    if (weight.size() != x.size()) {
      fail(call, weight_name, " is ", shown(weight), " but needs ", x.size(), " axes, as ", x_name,
           " has");
    }
    for (std::size_t i = 0; i < rank_; ++i) {
      if (weight[i + 2] == 0 || weight[i + 2] > most_on_spatial_axis) {
        fail(call, weight_name, " is ", shown(weight), ", but a spatial axis must be from 1 to ",
             most_on_spatial_axis);
      }
    }
    if (groups_ == 0 || weight[0] % groups_ != 0) {
      fail(call, "groups is ", groups_, ", but must divide the first axis of ", weight_name,
           ", which is ", shown(weight));
    }
    if (weight[1] > highest<std::size_t> / groups_) {
      fail(call, "groups is ", groups_, ", which makes too many channels");
    }
  }

  /// Where `x` is the input.
  [[nodiscard, gnu::noinline]] per_axis<> output_shape() const {
    check_channels(weight_[1] * groups_);
    per_axis<> shape{x_[0], weight_[0]};
    for (std::size_t i = 0; i < rank_; ++i) {
      const std::size_t padded = checked_size(x_[i + 2] + before_[i] + after_[i]);
      if (padded < reach(i)) {
        fail(call_, weight_name_, " reaches over ", reach(i), " positions on axis ", i + 2,
             ", but ", x_name_, " has ", padded, " with its padding");
      }
      shape.push_back((padded - reach(i)) / stride_[i] + 1);
    }
    return shape;
  }

  /// Where `x` is the output. `extra` is PyTorch's `output_padding`.
  [[nodiscard, gnu::noinline]] per_axis<> input_shape(const per_axis<>& extra) const {
    check_channels(weight_[0]);
    const per_axis<> each = spatial_option(call_, "output_padding", extra, rank_, 0, 0);
    per_axis<> shape{x_[0], weight_[1] * groups_};
    for (std::size_t i = 0; i < rank_; ++i) {
      if (x_[i + 2] == 0) fail(call_, x_name_, " is ", shown(x_), ", and so has no positions");
      if (each[i] > most_extra(i)) {
        fail(call_, "output_padding is ", shown(extra),
             ", but must be less than the stride or the dilation");
      }
      const std::size_t padded = checked_size(covered(i) + each[i]);
      if (padded <= before_[i] + after_[i]) {
        fail(call_, "the padding takes all ", padded, " positions of axis ", i + 2);
      }
      shape.push_back(padded - before_[i] - after_[i]);
    }
    return shape;
  }

  /// Where `x` is the output: of the shapes that the input may have, the nearest to `given`.
  [[nodiscard, gnu::noinline]] per_axis<> input_shape_near(const per_axis<>& given) const {
    per_axis<> extra;
    for (std::size_t i = 0; i < rank_; ++i) {
      const std::size_t size = given.size() == x_.size() ? given[i + 2] : 1;
      const std::size_t padded = smaller(size, most_on_spatial_axis) + before_[i] + after_[i];
      extra.push_back(smaller(padded - smaller(padded, covered(i)), most_extra(i)));
    }
    return input_shape(extra);
  }

  /// The tensors have been checked.
  [[nodiscard, gnu::noinline]] convolution_job job(const erased_tensor& input,
                                                   const erased_tensor& weight,
                                                   const erased_tensor& bias,
                                                   const erased_tensor& output,
                                                   bool is_transposed) const noexcept {
    const erased_tensor& source = is_transposed ? output : input;
    const erased_tensor& cells = is_transposed ? input : output;
    convolution_job job{};
    job.samples = x_[0];
    job.groups = groups_;
    job.channels = source.shape[1] / groups_;
    job.columns = cells.shape[1] / groups_;
    job.source = array_of(source, 1, 1);
    job.weights = array_of(weight, 0, is_transposed ? 1 : 0);
    job.cells = array_of(cells, 1, 1);
    job.bias = {bias.to_write(), job.columns * bias.strides[0], bias.strides[0], {}};
    job.is_transposed = is_transposed;
    for (std::size_t i = 0; i < rank_; ++i) {
      const window_axis window{input.shape[i + 2], output.shape[i + 2], weight_[i + 2],
                               stride_[i],         dilation_[i],        before_[i]};
      job.axes[most_spatial_axes - rank_ + i] =
          is_transposed ? convolution_axis::transposed(window) : convolution_axis::of(window);
    }
    return job;
  }

 private:
  [[nodiscard]] std::size_t reach(std::size_t i) const noexcept {
    return (weight_[i + 2] - 1) * dilation_[i] + 1;
  }

  /// How many positions of the padded input lie under the output `x`.
  [[nodiscard]] std::size_t covered(std::size_t i) const noexcept {
    return (x_[i + 2] - 1) * stride_[i] + reach(i);
  }

  [[nodiscard]] std::size_t most_extra(std::size_t i) const noexcept {
    return larger(stride_[i], dilation_[i]) - 1;
  }

  [[nodiscard]] std::size_t checked_size(std::size_t padded) const {
    if (padded > most_on_spatial_axis) {
      fail(call_, "with its padding an axis has ", padded, " positions, but the limit is ",
           most_on_spatial_axis);
    }
    return padded;
  }

  void check_channels(std::size_t count) const {
    if (x_[1] == count) return;
    fail(call_, x_name_, " has ", x_[1], " channels but needs ", count, ": ", weight_name_, " is ",
         shown(weight_), " and groups is ", groups_);
  }

  /// Of the first two axes, `grouped` is cut into the groups, and `column` counts the columns.
  [[nodiscard]] convolution_array array_of(const erased_tensor& x, std::size_t grouped,
                                           std::size_t column) const noexcept {
    convolution_array array{x.to_write(), 0, 0, {}};
    if (x.empty()) return array;
    array.group_stride = x.shape[grouped] / groups_ * x.strides[grouped];
    array.column_stride = x.strides[column];
    array.strides[0] = x.strides[1 - column];
    for (std::size_t i = 0; i < rank_; ++i) array.strides[4 - rank_ + i] = x.strides[i + 2];
    return array;
  }

  const char* call_;
  const char* x_name_;
  const char* weight_name_;
  const per_axis<>& x_;
  const per_axis<>& weight_;
  std::size_t rank_;
  std::size_t groups_;
  per_axis<> stride_;
  per_axis<> dilation_;
  per_axis<> before_;
  per_axis<> after_;
};

}  // namespace samebits::SAMEBITS_DETAIL
