// Mistakes with scans, axis sums and segment sums, each with the start of its message.
#include <vector>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/algorithm/scan.hpp>
#include <samebits/algorithm/segment_sum.hpp>

namespace sb = samebits;

void mistakes(std::vector<float>& x, std::vector<double>& y, std::vector<int>& offsets) {
  const sb::context<> ctx;
  // error: a scan follows the fixed tree, and cannot keep this reduction's promise
  sb::inclusive_scan(sb::context<sb::philox4x32, sb::exact>{}, x, x);
  // error: the arithmetic is done in out's element type, which is too narrow
  sb::row_sums(ctx, sb::matrix_view{y.data(), 2, 2}, x);
  // error: the offsets are integers
  sb::segment_sum(ctx, x, offsets, y);
}
