// The definitions that combine many elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/algorithm/dot.hpp>
#include <samebits/algorithm/extremes.hpp>
#include <samebits/algorithm/for_each.hpp>
#include <samebits/algorithm/histogram.hpp>
#include <samebits/algorithm/layer_norm.hpp>
#include <samebits/algorithm/matmul.hpp>
#include <samebits/algorithm/reduce.hpp>
#include <samebits/algorithm/scan.hpp>
#include <samebits/algorithm/scatter_add.hpp>
#include <samebits/algorithm/segment_sum.hpp>
#include <samebits/algorithm/softmax.hpp>
#include <samebits/algorithm/statistics.hpp>
#include <samebits/algorithm/sum.hpp>
#include <samebits/algorithm/totals.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/detail/audit/self_test/bench.hpp>
#include <samebits/detail/audit/self_test/inputs.hpp>

namespace samebits::SAMEBITS_DETAIL::self_test {

using floats = std::span<const float>;

template <class Schedule>
void sum_cases(bench<Schedule>& on, floats x, floats y) {
  on.answer_with("sum", samebits::sum(on.tree, x));
  on.answer_with("dot", samebits::dot(on.tree, x, y));
  on.answer_with("exact sum", samebits::sum(on.exactly, x));
  on.answer_with("exact dot", samebits::dot(on.exactly, x, y));
  on.answer_with("reduce", samebits::reduce(on.tree, x, 0.3F, plus{}));

  const auto out = on.template zeros<float>(count);
  samebits::column_sums(on.tree, matrix_view{x.data(), rows, columns}, out.first(columns));
  on.answer("axis sums", out.first(columns));
  samebits::segment_sum(on.tree, on.input(segments), x, out.first(segments.size() - 1));
  on.answer("segment_sum", out.first(segments.size() - 1));
  samebits::inclusive_scan(on.tree, x, out);
  on.answer("inclusive_scan", out);
  samebits::exclusive_scan(on.tree, x, out, 0.3F);
  on.answer("exclusive_scan", out);

  // The rows of both factors overlap, so that the sum over k has more than one run.
  samebits::matmul(on.tree, matrix_view{x.data(), 15, 300, 53, 1},
                   matrix_view{y.data(), 300, 40, 3, 1}, matrix_view{out.data(), 15, 40});
  on.answer("matmul", out.first(15 * 40));
}

struct deposit {
  const std::int32_t* index;
  const float* values;
  atomic_exact<float> exact_cells;
  atomic_fixed<float> fixed_cells;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t i) const {
    exact_cells.add(index[i], values[i]);
    fixed_cells.add(index[i], values[i]);
  }
};

template <class Schedule>
void scatter_cases(bench<Schedule>& on, floats x, floats y) {
  const auto index = on.input(cell_indices());
  auto out = on.template zeros<float>(cells);
  samebits::scatter_add(on.tree, index, x, out);
  on.answer("scatter_add", out);
  out = on.template zeros<float>(cells);
  samebits::scatter_add(on.exactly, index, x, out);
  on.answer("exact scatter_add", out);
  out = on.template zeros<float>(cells);
  samebits::histogram(on.tree, y, even_bins{-1.7, 1.9}, x, out);
  on.answer("histogram", out);

  const auto wide_words = on.template zeros<std::uint64_t>(atomic_exact<float>::words_for(cells));
  const auto fixed_words = on.template zeros<std::uint64_t>(atomic_fixed<float>::words_for(cells));
  const deposit job{index.data(), y.data(), atomic_exact<float>{wide_words},
                    atomic_fixed<float>{fixed_words, 0x1p-8F}};
  samebits::for_each(on.tree, count, job);
  samebits::totals(on.tree, job.exact_cells, out);
  on.answer("atomic_exact", out);
  samebits::totals(on.tree, job.fixed_cells, out);
  on.answer("atomic_fixed", out);
}

template <class Schedule>
void statistics_cases(bench<Schedule>& on, floats x, floats y) {
  const auto out = on.template zeros<float>(count);
  const auto each = out.first(rows);
  const matrix_view from{x.data(), rows, columns};
  const matrix_view to{out.data(), rows, columns};
  const floats weight = y.first(columns);
  on.answer_with("argmax", samebits::argmax(on.tree, x));
  samebits::row_means(on.tree, from, each);
  on.answer("mean", each);
  samebits::row_variances(on.tree, from, each, 1);
  on.answer("variance", each);
  samebits::row_norms(on.tree, from, each);
  on.answer("norm", each);
  samebits::logsumexp(on.tree, from, each);
  on.answer("logsumexp", each);
  samebits::softmax(on.tree, from, to);
  on.answer("softmax", out);
  samebits::log_softmax(on.tree, from, to);
  on.answer("log_softmax", out);
  samebits::layer_norm(on.tree, from, weight, y.last(columns), to);
  on.answer("layer_norm", out);
  samebits::rms_norm(on.tree, from, weight, to);
  on.answer("rms_norm", out);
}

}  // namespace samebits::SAMEBITS_DETAIL::self_test
