// Scans, axis sums and segment sums.
#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/algorithm/scan.hpp>
#include <samebits/algorithm/segment_sum.hpp>

#include "peers.hpp"
#include "scaling.hpp"
#include "scan_peers.hpp"

namespace bench {
namespace {

/// With several threads only the copy uses them. The two scans stay on one.
template <class T>
void add_scan_of(const std::string& row, std::size_t size, int threads) {
  add("scan", row, type_name<T>, [=](trial& t) {
    const input<T> in = values<T>(fit(size));
    std::vector<T> memory(in.x.size());
    const std::span out{memory};
    const auto ctx = context_for(threads);
    const auto copy = [&](std::size_t first, std::size_t count) {
      std::memcpy(&out[first], &in.x[first], count * sizeof(T));
    };
    std::vector<side> sides{
        timed("`std::inclusive_scan`", [&] { peers::scans<T>::standard_scan(in.x, out); }),
        timed("OpenMP", [&] { peers::scans<T>::openmp_scan(in.x, out); }),
        timed("`memcpy`", [&] { copy(0, out.size()); })};
    if (threads > 1) {
      sides.push_back(timed("`memcpy`", [&] { peers::in_slices(out.size(), copy); }));
    }
    t.note_time(t.compare(ours([&] { sb::inclusive_scan(ctx, in.x, out); }), sides, threads),
                out.size());
  });
}

template <class T>
void add_scans() {
  for (const std::size_t size :
       {two_to(4), std::size_t{100}, two_to(11), two_to(15), two_to(20), two_to(26)}) {
    add_scan_of<T>(count_name(size), size, 1);
  }
  for (const std::size_t size : {two_to(20), two_to(26)}) {
    add_scan_of<T>(count_name(size) + ", all threads", size, run.all_threads);
  }
}

template <class Reduction>
void sum_rows(int threads, const sb::matrix_view<const float>& x, std::span<float> out) {
  sb::row_sums(context_for<Reduction>(threads), x, out);
}

template <class Reduction>
void add_axis_sums(const std::string& policy, std::size_t rows, std::size_t columns) {
  add("axis_sums", count_name(rows) + " × " + count_name(columns), policy, [=](trial& t) {
    using peer = peers::scans<float>;
    const std::size_t height = fit(rows, 64);
    const std::size_t width = fit(columns, 64);
    const input<float> in = values<float>(height * width);
    const float* const x = in.x.data();
    const sb::matrix_view whole{x, height, width};
    std::vector<float> of_rows(height);
    std::vector<float> of_columns(width);
    t.compare(ours([&] { sum_rows<Reduction>(1, whole, of_rows); }),
              {timed("`row_sums`", [&] { peer::eigen_row_sums(x, width, of_rows); })});
    t.compare(ours([&] { sum_rows<Reduction>(1, whole.transposed(), of_columns); }),
              {timed("`column_sums`", [&] { peer::eigen_column_sums(x, height, of_columns); }),
               timed("`column_sums`", [&] { peer::loop_column_sums(x, height, of_columns); })});
  });
}

/// Lengths are drawn evenly from 0 to twice the mean.
template <class Reduction>
void add_segment_sum(const std::string& policy, std::size_t mean) {
  add("segment_sum", count_name(mean), policy, [=](trial& t) {
    std::vector<int> offsets{0};
    for (const double draw : uniform_values<double>(fit(two_to(20)) / mean, 0, 2)) {
      offsets.push_back(offsets.back() +
                        static_cast<int>(draw * (static_cast<double>(mean) + 0.5)));
    }
    const input<float> in = values<float>(static_cast<std::size_t>(offsets.back()));
    std::vector<float> out(offsets.size() - 1);
    const auto loop = [&] {
      peers::scans<float>::loop_segment_sum(offsets.data(), in.x.data(), out);
    };
    t.compare(ours([&] { sb::segment_sum(context_for<Reduction>(), offsets, in.x, out); }),
              {timed("Loop", loop)});
  });
}

template <class Reduction>
void add_partial_sums(const std::string& policy) {
  for (const std::size_t columns : {4U, 100U, 1000U, 32768U}) {
    add_axis_sums<Reduction>(policy, two_to(17) / columns, columns);
  }
  add_axis_sums<Reduction>(policy, 8192, 4096);
  for (const std::size_t mean : {2U, 8U, 64U, 1000U}) add_segment_sum<Reduction>(policy, mean);
}

}  // namespace

void add_scan() {
  add_scans<float>();
  add_scans<double>();
  add_partial_sums<sb::fixed_tree>("fixed_tree");
  add_partial_sums<sb::exact>("exact");
  add_scaling("`inclusive_scan`", array_to_array([](int threads, auto x, auto out) {
                sb::inclusive_scan(context_for(threads), x, out);
              }));
  const auto rows_of_1024 = [](int threads, std::span<const float> x, std::span<float> out) {
    const std::size_t rows = x.size() / 1024;
    sum_rows<sb::fixed_tree>(threads, sb::matrix_view{x.data(), rows, 1024}, out.first(rows));
  };
  add_scaling("`row_sums`", array_to_array(rows_of_1024), two_to(21));
}

}  // namespace bench
