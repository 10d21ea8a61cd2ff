// Each job has an overload of `apply(job, row, column, count)`, which does `count` neighbouring
// elements: a vector's worth, or fewer at the end of a row.

namespace layers {

// clang-format off
#include <samebits/detail/ops/layers/lanes.inl>
#include <samebits/detail/ops/layers/maps.inl>
#include <samebits/detail/ops/layers/gates.inl>
#include <samebits/detail/ops/layers/cells.inl>
#include <samebits/detail/ops/layers/updates.inl>
#if SAMEBITS_VECTOR_BYTES == 0
#include <samebits/detail/ops/layers/zooms.inl>
#endif
// clang-format on

/// `count` of the job's elements, from number `first` on in row-major order.
template <real T, class Job>
SAMEBITS_ENTRY void apply_to_some(const Job& request, std::size_t first,
                                  std::size_t count) noexcept {
  const Job job = request;
  std::size_t column = first % job.columns;
  for (std::size_t row = first / job.columns; count != 0; ++row, column = 0) {
    const std::size_t end = smaller(job.columns, column + count);
    count -= end - column;
    for (; column < end; column += lanes<T>) {
      apply(job, row, column, smaller(lanes<T>, end - column));
    }
  }
}

}  // namespace layers
