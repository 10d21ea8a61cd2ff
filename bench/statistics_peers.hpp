// The statistics as an Eigen user writes them, in whatever order Eigen chooses.
#pragma once

#include <cstddef>
#include <span>

namespace bench::peers {

float eigen_variance(std::span<const float> x);
float eigen_norm(std::span<const float> x);
float eigen_max(std::span<const float> x);
std::size_t eigen_argmax(std::span<const float> x);

/// `out` has x's shape and order, or starts with one result for each row.
struct row_arguments {
  const float* x;
  const float* weight;
  const float* bias;
  float* out;
  std::size_t rows;
  std::size_t columns;
  bool column_major;
};

void eigen_softmax(const row_arguments& given);
void eigen_layer_norm(const row_arguments& given);
void eigen_row_norms(const row_arguments& given);

}  // namespace bench::peers
