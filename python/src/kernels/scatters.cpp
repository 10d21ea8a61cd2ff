// Writes to the rows that an index names.
#include <nanobind/nanobind.h>

#include <cstdint>

#include <samebits/algorithm/scatter.hpp>
#include <samebits/algorithm/scatter_add.hpp>
#include <samebits/core/error.hpp>

#include "runs.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

/// The ranges' kernels are quicker than those of matrices with one column.
bool are_single_runs(const borrowed_tensor& values, const borrowed_tensor& out) {
  return out.rank() == 2 && values.rank() == 2 && out.shape()[1] == 1 && values.shape()[1] == 1 &&
         out.strides()[0] == 1 && values.strides()[0] == 1;
}

void scatter_rows(const tensor& index, tensor values, tensor out) {
  if (values.dtype() != out.dtype()) throw sb::argument_error{"samebits: the types differ"};
  values.memory.dtype.code = out.memory.dtype.code = dtype_of<unsigned>().code;
  compute_one_of<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(
      out, [&]<class T>(const context& ctx) {
        const auto cells = run_of<const std::int64_t>(index);
        if (are_single_runs(values, out)) {
          return sb::scatter(ctx, cells, run_of<const T>(values), run_of<T>(out));
        }
        sb::scatter(ctx, cells, values.view<const T>().as_matrix(), out.view<T>().as_matrix());
      });
}

void scatter_add_rows(const tensor& index, const tensor& values, const tensor& out) {
  compute(out, [&]<class T>(const context& ctx) {
    const auto cells = run_of<const std::int64_t>(index);
    if constexpr (sb::real<T>) {
      if (are_single_runs(values, out)) {
        return sb::scatter_add(ctx, cells, run_of<const T>(values), run_of<T>(out));
      }
    }
    sb::scatter_add(ctx, cells, values.view<const T>().as_matrix(), out.view<T>().as_matrix());
  });
}

void add_scatters(nb::module_& m) {
  m.def("copy", scatter_rows);
  m.def("add", scatter_add_rows);
}

const part scatters_part{"scatters", add_scatters};

}  // namespace
}  // namespace extension::inline EXTENSION_SIDE
