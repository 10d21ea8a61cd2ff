// A transposed convolution whose windows tile its result, as in a vision transformer, may have too
// few channels to fill a vector. With the elements of a patch as columns it is a plain product.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/convolution/definition.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The columns count a patch's channels and taps as the weights store them.
class patch_columns {
 public:
  /// Columns that are evenly spaced in the result.
  struct stretch {
    std::size_t count;
    std::size_t stride;
    std::size_t offset;
  };

  /// Returns the job with such columns and one tap where that suits it, and otherwise `given`.
  [[gnu::noinline]] convolution_job adopt(const convolution_job& given,
                                          std::size_t lanes) noexcept {
    if (!given.is_transposed || given.groups != 1 || given.columns >= lanes) return given;
    convolution_job job = given;
    std::size_t sizes[4]{given.columns};
    std::size_t in_weights[4]{given.weights.column_stride};
    std::size_t in_cells[4]{given.cells.column_stride};
    for (std::size_t i = 1; i < 4; ++i) {
      const convolution_axis& a = given.axes[i - 1];
      if (a.spread != a.taps || a.dilation != 1 || to_uint64(a.before) != a.taps - 1 ||
          a.positions != a.source * a.taps) {
        return given;
      }
      sizes[i] = a.taps;
      in_weights[i] = given.weights.strides[i];
      in_cells[i] = given.cells.strides[i];
      job.axes[i - 1] = {a.source, a.source};
      job.cells.strides[i] *= a.taps;
      job.columns *= a.taps;
    }
    if (job.columns < 2 * lanes) return given;
    std::size_t rank = 0;
    for (std::size_t pitch = 1; pitch != job.columns;) {
      std::size_t i = 0;
      while (i < 4 && (sizes[i] == 1 || in_weights[i] != pitch)) ++i;
      if (i == 4) return given;
      if (rank == 0 || in_cells[i] != counts_[rank - 1] * strides_[rank - 1]) {
        strides_[rank++] = in_cells[i];
      }
      counts_[rank - 1] *= sizes[i];
      if (i == 0) channel_pitch_ = pitch;
      pitch *= sizes[i];
    }
    channels_ = given.columns;
    job.is_transposed = false;
    job.weights.column_stride = 1;
    job.cells.column_stride = 0;
    return job;
  }

  [[nodiscard]] bool are_used() const noexcept { return channels_ != 0; }

  [[nodiscard]] std::size_t channel_of(std::size_t column) const noexcept {
    return are_used() ? column / channel_pitch_ % channels_ : column;
  }

  [[nodiscard]] stretch stretch_from(std::size_t column) const noexcept {
    stretch found{counts_[0] - column % counts_[0], strides_[0], 0};
    for (std::size_t i = 0; i < 4; column /= counts_[i++]) {
      found.offset += column % counts_[i] * strides_[i];
    }
    return found;
  }

 private:
  std::size_t counts_[4]{1, 1, 1, 1};  // innermost first
  std::size_t strides_[4]{};           // in the result
  std::size_t channels_ = 0;
  std::size_t channel_pitch_ = 1;
};

}  // namespace samebits::SAMEBITS_DETAIL
