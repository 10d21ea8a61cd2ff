// The calls between a language model's products, at the sizes of SmolLM2-135M and on one thread.
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/activations.hpp>
#include <samebits/algorithm/arithmetic.hpp>
#include <samebits/algorithm/entropy.hpp>
#include <samebits/algorithm/layer_norm.hpp>
#include <samebits/algorithm/rotary.hpp>

#include "activations_peers.hpp"
#include "compare.hpp"
#include "data.hpp"

namespace bench {
namespace activations {

using peers::layer_arguments;
using layer_call = void (*)(const layer_arguments&);

template <class T>
sb::matrix_view<T> rows_at(const layer_arguments& given, T* data) {
  return {data, given.rows, given.columns};
}

#define SAMEBITS_OF_ONE(name)                                                    \
  [](const layer_arguments& given) {                                             \
    sb::name(context_for(), rows_at(given, given.x), rows_at(given, given.out)); \
  }
#define SAMEBITS_OF_TWO(name, first, second)                                           \
  [](const layer_arguments& given) {                                                   \
    sb::name(context_for(), rows_at(given, given.first), rows_at(given, given.second), \
             rows_at(given, given.out));                                               \
  }

void rms_norm(const layer_arguments& given) {
  sb::rms_norm(context_for(), rows_at(given, given.x), std::span{given.other, given.columns},
               rows_at(given, given.out), 1e-5);
}

void entropy(const layer_arguments& given) {
  sb::entropy(context_for(), rows_at(given, given.x), std::span{given.out, given.rows});
}

void rotary(const layer_arguments& given) {
  constexpr std::size_t width = peers::head_width;
  const sb::per_axis<> shape{given.rows, given.columns / width, width};
  const auto table = [&](std::size_t first) {
    return sb::tensor_view{given.other + first, {given.rows, 1, width / 2}, {width, 0, 1}};
  };
  sb::rotary(context_for(), sb::tensor_view{given.x, shape}, table(0), table(width / 2),
             sb::tensor_view{given.out, shape});
}

void add_layer(const std::string& name, std::size_t columns, layer_call call, layer_call peer) {
  for (const std::size_t rows : {1U, 128U}) {
    const std::string column = rows == 1 ? "1 row" : "128 rows";
    add("activations", name + ", " + count_name(columns), column, [=](trial& t) {
      const std::size_t height = fit(rows, 2);
      const std::size_t width = fit(columns, 128);
      const std::vector<float> x = uniform_values<float>(height * width, -8, 8);
      const std::vector<float> other = uniform_values<float>(x.size(), -1, 1, 1);
      std::vector<float> out(x.size());
      const layer_arguments given{x.data(), other.data(), out.data(), height, width};
      const double seconds =
          t.compare(ours([&] { call(given); }), {timed(column, [&] { peer(given); })});
      t.note("µs for " + column, 1e6 * seconds);
    });
  }
}

}  // namespace activations

void add_activations() {
  using namespace activations;
  add_layer("`gelu`", 1536, SAMEBITS_OF_ONE(gelu), peers::eigen_gelu);
  add_layer("`gelu_tanh`", 1536, SAMEBITS_OF_ONE(gelu_tanh), peers::eigen_gelu_tanh);
  add_layer("`silu`", 1536, SAMEBITS_OF_ONE(silu), peers::eigen_silu);
  add_layer("`gated_silu`", 1536, SAMEBITS_OF_TWO(gated_silu, x, other), peers::eigen_gated_silu);
  add_layer("`gelu_gradient`", 1536, SAMEBITS_OF_TWO(gelu_gradient, other, x),
            peers::eigen_gelu_gradient);
  add_layer("`silu_gradient`", 1536, SAMEBITS_OF_TWO(silu_gradient, other, x),
            peers::eigen_silu_gradient);
  add_layer("`rotary`", 576, rotary, peers::loop_rotary);
  add_layer("`add`", 576, SAMEBITS_OF_TWO(add, x, other), peers::eigen_add);
  add_layer("`rms_norm`", 576, rms_norm, peers::eigen_rms_norm);
  add_layer("`entropy`", 49'152, entropy, peers::eigen_entropy);
}

#undef SAMEBITS_OF_TWO
#undef SAMEBITS_OF_ONE

}  // namespace bench
