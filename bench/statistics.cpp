// The statistics on one thread, beside Eigen.
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <samebits/algorithm/extremes.hpp>
#include <samebits/algorithm/layer_norm.hpp>
#include <samebits/algorithm/softmax.hpp>
#include <samebits/algorithm/statistics.hpp>

#include "figures.hpp"
#include "scaling.hpp"
#include "statistics_peers.hpp"

namespace bench {
namespace statistics {

using peers::row_arguments;
using floats = std::span<const float>;

template <class Ours, class Peer>
void add_range(const std::string& column, Ours call, Peer peer) {
  for (const std::size_t size : {two_to(16), two_to(26)}) {
    add("statistics", count_name(size), plain(column), [=](trial& t) {
      const input<float> in = values<float>(fit(size));
      t.compare(ours([&] { benchmark::DoNotOptimize(call(1, in.x)); }),
                {timed(column, [&] { benchmark::DoNotOptimize(peer(in.x)); })});
    });
  }
}

template <class T>
sb::matrix_view<T> matrix_of(const row_arguments& given, T* data) {
  return given.column_major ? sb::matrix_view{data, given.columns, given.rows}.transposed()
                            : sb::matrix_view{data, given.rows, given.columns};
}

void softmax(const row_arguments& given, int threads) {
  sb::softmax(context_for(threads), matrix_of(given, given.x), matrix_of(given, given.out));
}

template <class Reduction>
void layer_norm(const row_arguments& given, int threads) {
  sb::layer_norm(context_for<Reduction>(threads), matrix_of(given, given.x),
                 floats{given.weight, given.columns}, floats{given.bias, given.columns},
                 matrix_of(given, given.out));
}

void row_norms(const row_arguments& given, int threads) {
  sb::row_norms(context_for(threads), matrix_of(given, given.x), std::span{given.out, given.rows});
}

using row_call = void (*)(const row_arguments&, int threads);

void add_rows(std::size_t rows, std::size_t columns, bool column_major) {
  add("rows", count_name(rows) + " × " + count_name(columns),
      column_major ? "column-major" : "row-major", [=](trial& t) {
        const std::size_t height = fit(rows, 16);
        const std::size_t width = fit(columns, 100);
        const std::vector<float> x = uniform_values<float>(height * width, -8, 8);
        const std::vector<float> weight = uniform_values<float>(width, -8, 8, 1);
        const std::vector<float> bias = uniform_values<float>(width, -8, 8, 2);
        std::vector<float> out(x.size());
        const row_arguments given{x.data(), weight.data(), bias.data(), out.data(),
                                  height,   width,         column_major};
        const auto time = [&](const char* column, row_call call, auto* peer) {
          t.compare(ours([&] { call(given, 1); }), {timed(column, [&] { peer(given); })});
        };
        time("`softmax`", softmax, peers::eigen_softmax);
        time("`layer_norm`", layer_norm<sb::fixed_tree>, peers::eigen_layer_norm);
        time("Under `exact`", layer_norm<sb::exact>, peers::eigen_layer_norm);
        time("`row_norms`", row_norms, peers::eigen_row_norms);
      });
}

call_maker on_rows_of_1024(row_call call) {
  return array_to_array([call](int threads, floats x, std::span<float> out) {
    call({x.data(), x.data(), x.data(), out.data(), x.size() / 1024, 1024, false}, threads);
  });
}

}  // namespace statistics

void add_statistics() {
  using namespace statistics;
  const auto variance = [](int n, floats x) { return sb::variance(context_for(n), x); };
  add_range("`variance`", variance, peers::eigen_variance);
  add_range(
      "`norm`", [](int n, floats x) { return sb::norm(context_for(n), x); }, peers::eigen_norm);
  add_range("`max`", [](int n, floats x) { return sb::max(context_for(n), x); }, peers::eigen_max);
  add_range(
      "`argmax`", [](int n, floats x) { return sb::argmax(context_for(n), x); },
      peers::eigen_argmax);
  for (const bool column_major : {false, true}) {
    add_rows(4000, 10, column_major);
    add_rows(1024, 64, column_major);
    add_rows(96, 768, column_major);
    add_rows(4000, 768, column_major);
    add_rows(4, 50'257, column_major);
  }
  add_scaling("`variance`", array_to_number(variance), two_to(21), two_to(25));
  add_scaling("`softmax`", on_rows_of_1024(softmax));
  add_scaling("`layer_norm`", on_rows_of_1024(layer_norm<sb::fixed_tree>));
}

}  // namespace bench
