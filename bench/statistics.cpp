// The statistics on one thread, beside Eigen.
#include <benchmark/benchmark.h>

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <samebits/algorithm/extremes.hpp>
#include <samebits/algorithm/generate.hpp>
#include <samebits/algorithm/layer_norm.hpp>
#include <samebits/algorithm/softmax.hpp>
#include <samebits/algorithm/statistics.hpp>
#include <samebits/random/uniform.hpp>
#include <samebits/schedule/sequential.hpp>

#include "compare.hpp"
#include "statistics_peers.hpp"

namespace bench {
namespace statistics {

namespace sb = samebits;

using peers::row_arguments;
using floats = std::span<const float>;

template <class Reduction = sb::fixed_tree>
constexpr sb::context<sb::philox4x32, Reduction, sb::sequential> alone{1};

std::vector<float> logits(std::size_t count) {
  std::vector<float> x(count);
  sb::generate(alone<>, alone<>.rng(count), sb::uniform<float>{-8, 8}, x);
  return x;
}

template <class Ours, class Peer>
void add_range(const std::string& name, Ours ours, Peer peer) {
  for (const std::size_t bytes : {256 * kib, 256 * mib}) {
    add("statistics/" + name + "/" + size_name(bytes), [=](benchmark::State& state) {
      const std::vector<float> x = logits(bytes / sizeof(float));
      compare(
          state, bytes, [&] { benchmark::DoNotOptimize(ours(x)); },
          [&] { benchmark::DoNotOptimize(peer(x)); });
    });
  }
}

template <class T>
sb::matrix_view<T> matrix_of(const row_arguments& given, T* data) {
  return given.column_major ? sb::matrix_view{data, given.columns, given.rows}.transposed()
                            : sb::matrix_view{data, given.rows, given.columns};
}

template <class Reduction>
void softmax(const row_arguments& given) {
  sb::softmax(alone<Reduction>, matrix_of(given, given.x), matrix_of(given, given.out));
}

template <class Reduction>
void layer_norm(const row_arguments& given) {
  sb::layer_norm(alone<Reduction>, matrix_of(given, given.x), floats{given.weight, given.columns},
                 floats{given.bias, given.columns}, matrix_of(given, given.out));
}

void row_norms(const row_arguments& given) {
  sb::row_norms(alone<>, matrix_of(given, given.x), std::span{given.out, given.rows});
}

using row_function = void (*)(const row_arguments&);

void add_rows(const std::string& name, row_function ours, row_function peer) {
  for (const std::pair<std::size_t, std::size_t>& size :
       {std::pair<std::size_t, std::size_t>{4096, 10},
        {1024, 64},
        {96, 768},
        {4096, 768},
        {4, 50'257}}) {
    for (const bool column_major : {false, true}) {
      add("statistics/" + name + "/" + std::to_string(size.first) + "x" +
              std::to_string(size.second) + (column_major ? "/column_major" : "/row_major"),
          [=](benchmark::State& state) {
            const std::vector<float> x = logits(size.first * size.second);
            const std::vector<float> weight = logits(size.second);
            const std::vector<float> bias = logits(size.second + 1);
            std::vector<float> out(x.size());
            const row_arguments given{x.data(),   weight.data(), bias.data(), out.data(),
                                      size.first, size.second,   column_major};
            compare(state, x.size() * sizeof(float), [&] { ours(given); }, [&] { peer(given); });
          });
    }
  }
}

}  // namespace statistics

void add_statistics() {
  using namespace statistics;
  add_range("variance", [](floats x) { return sb::variance(alone<>, x); }, peers::eigen_variance);
  add_range("norm", [](floats x) { return sb::norm(alone<>, x); }, peers::eigen_norm);
  add_range("max", [](floats x) { return sb::max(alone<>, x); }, peers::eigen_max);
  add_range("argmax", [](floats x) { return sb::argmax(alone<>, x); }, peers::eigen_argmax);
  add_rows("softmax", softmax<sb::fixed_tree>, peers::eigen_softmax);
  add_rows("layer_norm", layer_norm<sb::fixed_tree>, peers::eigen_layer_norm);
  add_rows("row_norms", row_norms, peers::eigen_row_norms);
  add_rows("exact_layer_norm", layer_norm<sb::exact>, peers::eigen_layer_norm);
}

}  // namespace bench
