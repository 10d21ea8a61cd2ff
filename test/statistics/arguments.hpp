// Bad arguments are refused by name, before anything is written.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <samebits/algorithm/extremes.hpp>

#include "statistics/rows.hpp"
#include "support/errors.hpp"

namespace statistics_test {

TEST_CASE("the extremes refuse an empty range, and a position that out cannot hold") {
  using test::message_of;
  const std::vector<float> none;
  std::array<std::uint8_t, 1> position{9};
  CHECK(message_of([&] { return sb::min(none); }) == "samebits::min: x is empty");
  CHECK(message_of([&] { return sb::max(none); }) == "samebits::max: x is empty");
  CHECK(message_of([&] { return sb::argmin(none); }) == "samebits::argmin: x is empty");
  CHECK(message_of([&] { return sb::argmax(none); }) == "samebits::argmax: x is empty");
  CHECK(message_of([&] { sb::argmin_into(team<>{}, none, position); }) ==
        "samebits::argmin_into: x is empty");
  CHECK(message_of([&] { sb::argmax_into(team<>{}, std::vector<float>(257), position); }) ==
        "samebits::argmax_into: x has 257 elements, but out holds positions only up to 255");
  CHECK(position[0] == 9);
}

TEST_CASE("wrong shapes, overlaps and parameters leave the output untouched") {
  using test::message_of;
  const team<> ctx;
  const std::vector<float> before = test::order_sensitive<float>(40);
  std::vector<float> memory = before;
  const auto part = [&](std::size_t first, std::size_t count) {
    return std::span<float>{&memory[first], count};
  };
  const sb::matrix_view x{memory.data(), 3, 3};
  const sb::matrix_view out{&memory[20], 3, 3};

  CHECK(message_of([&] { sb::softmax(ctx, x, out.row_slice(0, 2)); }) ==
        "samebits::softmax: out is 2 x 3 but must be 3 x 3");
  CHECK(message_of([&] { sb::log_softmax(ctx, x, x.transposed()); }) ==
        "samebits::log_softmax: out overlaps x at a distance of 0 bytes; it must be the same "
        "elements or apart");
  CHECK(message_of([&] { sb::rms_norm(ctx, x, x.over(&memory[3])); }) ==
        "samebits::rms_norm: out overlaps x at a distance of 12 bytes; it must be the same "
        "elements or apart");
  CHECK(message_of([&] { sb::softmax(ctx, x, sb::matrix_view{&memory[20], 3, 3, 2, 1}); }) ==
        "samebits::softmax: elements of out share memory: it is 3 x 3 with strides 2 and 1");
  CHECK(message_of([&] { sb::logsumexp(ctx, x, part(20, 2)); }) ==
        "samebits::logsumexp: x has 3 rows but out has 2 elements");
  CHECK(message_of([&] { sb::column_norms(ctx, x, part(20, 4)); }) ==
        "samebits::column_norms: x has 3 columns but out has 4 elements");
  CHECK(message_of([&] { sb::row_means(ctx, x, part(8, 3)); }) ==
        "samebits::row_means: out overlaps x at a distance of 32 bytes; they must be apart");
  CHECK(message_of([&] { sb::mean_into(ctx, before, part(20, 2)); }) ==
        "samebits::mean_into: out has 2 elements; it must have 1");
  CHECK(message_of([&] { sb::row_variances(ctx, x, part(20, 3), -1); }) ==
        "samebits::row_variances: the correction is negative: -1");
  CHECK(message_of([&] { sb::layer_norm(ctx, x, part(10, 2), out); }) ==
        "samebits::layer_norm: x has 3 columns but weight has 2 elements");
  CHECK(message_of([&] { sb::layer_norm(ctx, x, part(10, 3), part(13, 0), out); }) ==
        "samebits::layer_norm: x has 3 columns but bias has 0 elements");
  CHECK(message_of([&] { sb::layer_norm(ctx, x, part(10, 3), part(18, 3), out); }) ==
        "samebits::layer_norm: out overlaps bias at a distance of 8 bytes; they must be apart");
  CHECK(message_of([&] { sb::layer_norm(ctx, x, out, -0.5); }) ==
        "samebits::layer_norm: epsilon is -0.5; it must be finite in the type of x, and not "
        "negative");
  CHECK(message_of([&] {
          sb::rms_norm(ctx, x, out, 0x1p200);
        }).starts_with("samebits::rms_norm: epsilon is 1.6"));
  CHECK(message_of([&] {
          sb::rms_norm(ctx, x, out, test::from_bits<double>(test::special<double>::nan));
        }).starts_with("samebits::rms_norm: epsilon is nan"));
  CHECK(test::difference(memory, before) == "");
}

}  // namespace statistics_test
