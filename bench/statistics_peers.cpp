#include "statistics_peers.hpp"

#include <Eigen/Core>
#include <cmath>
#include <cstddef>
#include <span>

namespace bench::peers {
namespace {

using float_input = Eigen::Map<const Eigen::ArrayXf>;

float_input input_of(const float* x, std::size_t count) {
  return {x, static_cast<Eigen::Index>(count)};
}

/// The rows of a row-major matrix are these columns.
template <class Array, class T>
Eigen::Map<Array> stored_columns(const row_arguments& given, T* data) {
  return {data, static_cast<Eigen::Index>(given.column_major ? given.rows : given.columns),
          static_cast<Eigen::Index>(given.column_major ? given.columns : given.rows)};
}

}  // namespace

float eigen_variance(std::span<const float> x) {
  const float_input a = input_of(x.data(), x.size());
  return (a - a.mean()).square().mean();
}

float eigen_norm(std::span<const float> x) { return input_of(x.data(), x.size()).matrix().norm(); }

float eigen_max(std::span<const float> x) { return input_of(x.data(), x.size()).maxCoeff(); }

std::size_t eigen_argmax(std::span<const float> x) {
  Eigen::Index position = 0;
  input_of(x.data(), x.size()).maxCoeff(&position);
  return static_cast<std::size_t>(position);
}

// A row-major matrix goes a row at a time, and a column-major one a column at a time, so that both
// are read in order and vectorised.

void eigen_softmax(const row_arguments& given) {
  const auto x = stored_columns<const Eigen::ArrayXXf>(given, given.x);
  auto out = stored_columns<Eigen::ArrayXXf>(given, given.out);
  if (!given.column_major) {
    for (Eigen::Index i = 0; i < x.cols(); ++i) {
      out.col(i) = (x.col(i) - x.col(i).maxCoeff()).exp();
      out.col(i) /= out.col(i).sum();
    }
    return;
  }
  Eigen::ArrayXf peak = x.col(0);
  Eigen::ArrayXf total = Eigen::ArrayXf::Zero(x.rows());
  for (Eigen::Index j = 1; j < x.cols(); ++j) peak = peak.max(x.col(j));
  for (Eigen::Index j = 0; j < x.cols(); ++j) total += out.col(j) = (x.col(j) - peak).exp();
  out.colwise() /= total;
}

void eigen_layer_norm(const row_arguments& given) {
  const auto x = stored_columns<const Eigen::ArrayXXf>(given, given.x);
  auto out = stored_columns<Eigen::ArrayXXf>(given, given.out);
  const float_input weight = input_of(given.weight, given.columns);
  const float_input bias = input_of(given.bias, given.columns);
  if (!given.column_major) {
    for (Eigen::Index i = 0; i < x.cols(); ++i) {
      const float mean = x.col(i).mean();
      const float scale = 1 / std::sqrt((x.col(i) - mean).square().mean() + 1e-5F);
      out.col(i) = (x.col(i) - mean) * scale * weight + bias;
    }
    return;
  }
  const auto count = static_cast<float>(x.cols());
  Eigen::ArrayXf mean = Eigen::ArrayXf::Zero(x.rows());
  Eigen::ArrayXf scale = mean;
  for (Eigen::Index j = 0; j < x.cols(); ++j) mean += x.col(j);
  mean /= count;
  for (Eigen::Index j = 0; j < x.cols(); ++j) scale += (x.col(j) - mean).square();
  scale = (scale / count + 1e-5F).rsqrt();
  for (Eigen::Index j = 0; j < x.cols(); ++j) {
    out.col(j) = (x.col(j) - mean) * scale * weight[j] + bias[j];
  }
}

void eigen_row_norms(const row_arguments& given) {
  const auto x = stored_columns<const Eigen::ArrayXXf>(given, given.x);
  Eigen::Map<Eigen::ArrayXf> out{given.out, static_cast<Eigen::Index>(given.rows)};
  if (given.column_major) {
    out.setZero();
    for (Eigen::Index j = 0; j < x.cols(); ++j) out += x.col(j).square();
  } else {
    for (Eigen::Index i = 0; i < x.cols(); ++i) out[i] = x.col(i).square().sum();
  }
  out = out.sqrt();
}

}  // namespace bench::peers
