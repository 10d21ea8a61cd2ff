// The activations, rotary embeddings and entropy on the device, beside the host. The golden cases
// have contiguous floats.
#include <doctest/doctest.h>
#include <thrust/device_vector.h>

#include <concepts>
#include <cstddef>
#include <span>
#include <vector>

#include <samebits/algorithm/activations.hpp>
#include <samebits/algorithm/entropy.hpp>
#include <samebits/algorithm/rotary.hpp>

#include "activations/inputs.hpp"
#include "support/device.cuh"
#include "support/schedules.hpp"

namespace activations_test {

namespace sb = samebits;

/// Runs `work(ctx, elements)` in place on both sides.
template <class S, class Work>
void check_both_sides(std::vector<S> values, const Work& work) {
  thrust::device_vector<S> copy(values);
  work(test::gpu<>, copy.data().get());
  work(test::alone<>, values.data());
  CHECK(test::difference(test::read(copy), values) == "");
}

TEST_CASE_TEMPLATE("the device's activations have the host's bits", S, double, sb::half) {
  for (int call = 0; call < 6; ++call) {
    CAPTURE(call);
    check_both_sides(stored_arguments<S>(700), [call](const auto& ctx, S* data) {
      const sb::tensor_view x{data, {5, 70}, {140, 1}};
      const sb::tensor_view factor{data + 70, {5, 70}, {140, 1}};
      if (call == 0) sb::gelu(ctx, x, x);
      if (call == 1) sb::gelu_tanh(ctx, x, x);
      if (call == 2) sb::gated_silu(ctx, x, factor, x);
      if (call == 3) sb::gelu_gradient(ctx, factor, x, x);
      if (call == 4) sb::gelu_tanh_gradient(ctx, factor, x, x);
      if (call == 5) sb::silu_gradient(ctx, factor.select(0, 1), x, x);
    });
  }
}

TEST_CASE("the device turns strided, partly rotated 16-bit heads as the host does") {
  const std::vector<int> positions{0, 0, 1, 70'000, 70'001, -2};
  const thrust::device_vector<int> on_device(positions);
  const sb::per_axis<> shape{2, 1, 3, 5};
  const sb::rotary_table_options options{.scale = 1.5, .float_angles = true};
  std::vector<float> table(60);
  thrust::device_vector<float> device_table(table);
  const auto part = [&](float* first, std::size_t which) {
    return sb::tensor_view{first + 30 * which, shape};
  };
  float* const angles[] = {table.data(), device_table.data().get()};
  sb::rotary_table(test::alone<>, positions, 1e4, part(angles[0], 0), part(angles[0], 1), options);
  sb::rotary_table(test::gpu<>, on_device, 1e4, part(angles[1], 0), part(angles[1], 1), options);
  CHECK(test::difference(test::read(device_table), table) == "");
  check_both_sides(stored_arguments<sb::bfloat16>(700),
                   [&]<class Context>(const Context& ctx, auto* data) {
                     float* const own = angles[std::same_as<Context, test::gpu_context<>> ? 1 : 0];
                     const auto x = sb::tensor_view{data, {2, 3, 4, 13}}.transposed(1, 2);
                     const sb::tensor_view out{data + 350, x.shape()};
                     sb::rotary(ctx, x, part(own, 0), part(own, 1), out, {.interleaved = true});
                     sb::rotary_gradient(ctx, x, part(own, 0), part(own, 1), x);
                   });
}

TEST_CASE("the device's entropy has the host's bits, in one kernel and in several") {
  struct layout {
    std::size_t columns;
    bool column_major;
  };
  for (const layout each : {layout{0, false}, {3, false}, {70, true}, {600, true}, {4100, false}}) {
    CAPTURE(each.columns);
    const std::size_t rows = each.columns > 4096 ? 7 : logit_rows;
    const std::vector<float> x = logits<float>(each.columns);
    std::vector<float> all = test::order_sensitive<float>(rows * (2 + each.columns));
    const auto matrix = [&](float* data) {
      return sb::matrix_view{data + 2 * rows, rows, each.columns,
                             each.column_major ? 1 : each.columns, each.column_major ? rows : 1};
    };
    for (std::size_t i = 0; i < rows * each.columns; ++i) {
      matrix(all.data())(i / each.columns, i % each.columns) = x[i];
    }
    check_both_sides(all, [&](const auto& ctx, float* data) {
      sb::entropy(ctx, matrix(data), std::span{data, rows});
      sb::entropy_gradient(ctx, std::span{data + rows, rows}, matrix(data), matrix(data));
    });
  }
}

}  // namespace activations_test
