#include "activations_peers.hpp"

#include <Eigen/Core>
#include <cmath>
#include <cstddef>
#include <unsupported/Eigen/SpecialFunctions>

namespace bench::peers {
namespace {

/// The rows are Eigen's columns.
template <class Array = const Eigen::ArrayXXf, class T>
Eigen::Map<Array> layer_rows(const layer_arguments& given, T* data) {
  return {data, static_cast<Eigen::Index>(given.columns), static_cast<Eigen::Index>(given.rows)};
}

auto layer_output(const layer_arguments& given) {
  return layer_rows<Eigen::ArrayXXf>(given, given.out);
}

}  // namespace

void eigen_gelu(const layer_arguments& given) {
  const auto x = layer_rows(given, given.x);
  layer_output(given) = 0.5F * x * (1 + (0.70710678F * x).erf());
}

void eigen_gelu_tanh(const layer_arguments& given) {
  const auto x = layer_rows(given, given.x);
  layer_output(given) = 0.5F * x * (1 + (0.79788456F * (x + 0.044715F * x.cube())).tanh());
}

void eigen_silu(const layer_arguments& given) {
  const auto x = layer_rows(given, given.x);
  layer_output(given) = x / (1 + (-x).exp());
}

void eigen_gated_silu(const layer_arguments& given) {
  const auto x = layer_rows(given, given.x);
  layer_output(given) = x / (1 + (-x).exp()) * layer_rows(given, given.other);
}

void eigen_gelu_gradient(const layer_arguments& given) {
  const auto x = layer_rows(given, given.x);
  layer_output(given) =
      layer_rows(given, given.other) *
      (0.5F * (1 + (0.70710678F * x).erf()) + 0.39894228F * x * (-0.5F * x.square()).exp());
}

void eigen_silu_gradient(const layer_arguments& given) {
  const auto x = layer_rows(given, given.x);
  auto out = layer_output(given);
  out = (1 + (-x).exp()).inverse();
  out = layer_rows(given, given.other) * out * (1 + x * (1 - out));
}

void eigen_add(const layer_arguments& given) {
  layer_output(given) = layer_rows(given, given.x) + layer_rows(given, given.other);
}

void eigen_rms_norm(const layer_arguments& given) {
  const auto x = layer_rows(given, given.x);
  const auto weight = layer_rows(given, given.other).col(0);
  auto out = layer_output(given);
  for (Eigen::Index i = 0; i < x.cols(); ++i) {
    out.col(i) = x.col(i) * (1 / std::sqrt(x.col(i).square().mean() + 1e-5F)) * weight;
  }
}

void eigen_entropy(const layer_arguments& given) {
  const auto x = layer_rows(given, given.x);
  auto e = layer_output(given).col(x.cols() - 1);  // as scratch, until the last result is known
  for (Eigen::Index i = 0; i < x.cols(); ++i) {
    const float peak = x.col(i).maxCoeff();
    e = (x.col(i) - peak).exp();
    const float total = e.sum();
    given.out[i] = std::log(total) - (e * (x.col(i) - peak)).sum() / total;
  }
}

void loop_rotary(const layer_arguments& given) {
  constexpr std::size_t pairs = head_width / 2;
  for (std::size_t row = 0; row < given.rows; ++row) {
    const float* const table = given.other + row * head_width;
    for (std::size_t head = 0; head < given.columns; head += head_width) {
      const float* const x = given.x + row * given.columns + head;
      float* const out = given.out + row * given.columns + head;
#pragma omp simd
      for (std::size_t j = 0; j < pairs; ++j) {
        const float a = x[j];
        const float b = x[pairs + j];
        const float c = table[j];
        const float s = table[pairs + j];
        out[j] = a * c - b * s;
        out[pairs + j] = b * c + a * s;
      }
    }
  }
}

}  // namespace bench::peers
