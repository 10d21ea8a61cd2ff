// Pinned answers of the activations, entropy and rotary embeddings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/activations.hpp>
#include <samebits/algorithm/entropy.hpp>
#include <samebits/algorithm/rotary.hpp>

#include "activations/inputs.hpp"
#include "golden/harness.hpp"
#include "reference/activations.hpp"

namespace golden::activations {

namespace sb = samebits;
namespace defined = reference::activations;
using defined::curve;
using floats = std::vector<float>;

template <class Platform>
void curves(Platform& on) {
  const auto ctx = on.context();
  const floats x = activations_test::arguments<float>(500);
  const floats dy = test::order_sensitive<float>(x.size());
  const auto input = on.array(x);
  const auto factor = on.array(dy);
  auto out = on.array(x);
  const auto check = [&](const char* name, std::uint64_t pinned, curve shape, bool is_slope,
                         bool has_factor) {
    on.check(name, pinned, out, [&] {
      floats all = x;
      for (std::size_t i = 0; i < x.size(); ++i) {
        const float y = is_slope ? defined::slope(shape, x[i]) : defined::value(shape, x[i]);
        all[i] = has_factor ? reference::canonical(y * dy[i]) : y;
      }
      return all;
    });
  };
  sb::gelu(ctx, input, out);
  check("gelu", 0x65192b55c105599a, curve::gelu, false, false);
  sb::gelu_tanh(ctx, input, out);
  check("gelu_tanh", 0x489da4cd55989788, curve::gelu_tanh, false, false);
  sb::gated_silu(ctx, input, factor, out);
  check("gated_silu", 0x9285db5b019267c, curve::silu, false, true);
  sb::gelu_gradient(ctx, factor, input, out);
  check("gelu_gradient", 0x5bc5eb771686e5d9, curve::gelu, true, true);
  sb::gelu_tanh_gradient(ctx, factor, input, out);
  check("gelu_tanh_gradient", 0xe171ae73603b330f, curve::gelu_tanh, true, true);
  sb::silu_gradient(ctx, factor, input, out);
  check("silu_gradient", 0x233156fea20e1df7, curve::silu, true, true);
}

/// The gradient is that of the entropies' squares, halved.
template <class Platform>
void entropy(Platform& on) {
  constexpr std::size_t rows = activations_test::logit_rows;
  constexpr std::size_t columns = 141;
  const floats x = activations_test::logits<float>(columns);
  auto logits = on.array(x);
  auto values = on.template zeros<float>(rows);
  const sb::matrix_view all{logits.data(), rows, columns};
  sb::entropy(on.context(), all, values);
  sb::entropy_gradient(on.context(), values, all, all);
  const auto each = [&](bool is_gradient) {
    floats results;
    for (const float* first = x.data(); first != x.data() + x.size(); first += columns) {
      const defined::entropy<float> row{{first, first + columns}};
      const floats some = is_gradient ? row.gradient(row.value()) : floats{row.value()};
      results.insert(results.end(), some.begin(), some.end());
    }
    return results;
  };
  on.check("entropy", 0x0e4b88a49117b096, values, [&] { return each(false); });
  on.check("entropy_gradient", 0x83cd55bdb8a49592, logits, [&] { return each(true); });
}

template <class Platform>
void rotary(Platform& on) {
  constexpr std::size_t tokens = 9;
  constexpr std::size_t pairs = 19;
  constexpr std::size_t width = 2 * pairs + 3;
  constexpr std::size_t first = 99'995;
  const floats x = activations_test::arguments<float>(tokens * width);
  auto table = on.template zeros<float>(2 * tokens * pairs);
  auto out = on.array(x);
  const sb::tensor_view both{table, {2, tokens, pairs}};
  const sb::tensor_view rows{out.data(), {tokens, width}};
  sb::rotary_table(on.context(), first, 500'000, both.select(0, 0), both.select(0, 1));
  sb::rotary(on.context(), rows, both.select(0, 0), both.select(0, 1), rows);
  on.check("rotary", 0x6547b924f63787bd, out, [&] {
    const defined::rotary_table how;
    floats all = x;
    for (std::size_t i = 0; i < tokens; ++i) {
      for (std::size_t j = 0; j < pairs; ++j) {
        const auto [c, s] =
            how.at<float>(static_cast<double>(first + i), how.frequency(500'000, j, pairs));
        float* const pair = &all[i * width + j];
        const auto [a, b] = defined::turned(pair[0], pair[pairs], c, s);
        pair[0] = a;
        pair[pairs] = b;
      }
    }
    return all;
  });
}

template <class Platform>
void run(Platform& on) {
  curves(on);
  entropy(on);
  rotary(on);
}

}  // namespace golden::activations
