#include "host.hpp"

#include <cmath>
#include <cstddef>
#include <vector>

#include <samebits/samebits.hpp>

namespace gpu_bench::host {
namespace {

namespace sb = samebits;

const sb::context<> ctx{seed};

}  // namespace

template <class T>
std::vector<T> normals(const char* name, std::size_t count) {
  std::vector<T> x(count);
  sb::generate(ctx, ctx.rng(name), sb::normal<T>{}, x);
  return x;
}

template <class T>
std::vector<T> spread(std::size_t count) {
  std::vector<T> x = normals<T>("x", count);
  const std::vector<int> exponents = indices(count, 200);
  for (std::size_t i = 0; i < count; ++i) x[i] = std::ldexp(x[i], exponents[i] - 100);
  return x;
}

std::vector<int> indices(std::size_t count, int cells) {
  std::vector<int> index(count);
  sb::generate(ctx, ctx.rng("index"), sb::uniform_int<int>{0, cells - 1}, index);
  return index;
}

template <class T>
std::vector<T> sum(const std::vector<T>& x, bool exact) {
  return {exact ? sb::sum(sb::context<sb::philox4x32, sb::exact>{}, x) : sb::sum(ctx, x)};
}

template <class T>
std::vector<T> scan(const std::vector<T>& x) {
  std::vector<T> out(x.size());
  sb::inclusive_scan(ctx, x, out);
  return out;
}

std::vector<float> product(const std::vector<float>& a, const std::vector<float>& b, int side) {
  std::vector<float> c(a.size());
  sb::matmul(ctx, sb::matrix_view{a.data(), side, side}, sb::matrix_view{b.data(), side, side},
             sb::matrix_view{c.data(), side, side});
  return c;
}

std::vector<float> linear(const std::vector<float>& x, const std::vector<float>& weight, int side) {
  std::vector<float> y(x.size());
  const std::size_t rows = x.size() / static_cast<std::size_t>(side);
  sb::matmul(ctx, sb::matrix_view{x.data(), rows, side},
             sb::matrix_view{weight.data(), side, side}.transposed(),
             sb::matrix_view{y.data(), rows, side});
  return y;
}

std::vector<float> attention(const attention_shape& shape, const std::vector<float>& q,
                             const std::vector<float>& k, const std::vector<float>& v) {
  std::vector<float> out(q.size());
  const sb::per_axis<> by_query{shape.batches, shape.heads, shape.queries, shape.width};
  const sb::per_axis<> by_key{shape.batches, shape.key_heads, shape.keys, shape.width};
  sb::attention(ctx, sb::tensor_view{q, by_query}, sb::tensor_view{k, by_key},
                sb::tensor_view{v, by_key}, sb::tensor_view{out, by_query},
                {.causal = shape.causal});
  return out;
}

std::vector<float> scatter_add(const std::vector<int>& index, const std::vector<float>& values,
                               int cells, int columns) {
  std::vector<float> out(static_cast<std::size_t>(cells * columns));
  sb::scatter_add(ctx, index, sb::matrix_view{values.data(), index.size(), columns},
                  sb::matrix_view{out.data(), cells, columns});
  return out;
}

template std::vector<float> normals(const char*, std::size_t);
template std::vector<double> normals(const char*, std::size_t);
template std::vector<float> spread(std::size_t);
template std::vector<float> sum(const std::vector<float>&, bool);
template std::vector<double> sum(const std::vector<double>&, bool);
template std::vector<float> scan(const std::vector<float>&);
template std::vector<double> scan(const std::vector<double>&);

}  // namespace gpu_bench::host
