// Times samebits beside CUB, atomics, cuRAND and cuBLAS. bench/gpu/run builds and runs it.
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/cuda.cuh>

#include "device.hpp"
#include "host.hpp"
#include "peers.hpp"
#include "table.hpp"

namespace gpu_bench {
namespace {

namespace sb = samebits;

template <class Reduction = sb::fixed_tree>
using gpu = sb::context<sb::philox4x32, Reduction, sb::cuda_grid>;

/// `run(ctx)` without a workspace, as by default, and with one.
template <class Reduction = sb::fixed_tree, class Run>
contender our_side(const std::string& name, sb::cuda_workspace& workspace, Run run,
                   const std::function<bool()>& is_right) {
  return {name, [=] { run(gpu<Reduction>{host::seed}); }, is_right,
          [=, &workspace] { run(gpu<Reduction>{host::seed, sb::cuda_grid{workspace}}); }};
}

/// What `prepare()` gives, unless that binary library cannot run here.
template <class Prepare>
call library_call(const table& results, const Prepare& prepare) {
  try {
    if (results.how() == mode::timed) return prepare();
  } catch (const std::runtime_error& failure) {
    std::cout << "no peer: " << failure.what() << '\n';
  }
  return {};
}

template <class T>
std::span<T> span_of(const device_array<T>& array) {
  return {array.data(), array.size()};
}

std::string power(std::size_t count) { return "2^" + std::to_string(__builtin_ctzll(count)); }

template <class T>
std::string amount(const std::vector<T>& x) {
  return power(x.size()) + (sizeof(T) == 4 ? " floats" : " doubles");
}

/// A hundredth of the usual size of a sum of `terms` values like those of `x`.
template <class T>
double tolerance(const std::vector<T>& x, std::size_t terms) {
  double squares = 0;
  for (const double value : x) squares += value * value;
  return 0.01 * std::sqrt(squares / static_cast<double>(x.size()) * static_cast<double>(terms));
}

template <class Reduction, class T>
void sums(table& results, const std::vector<T>& values, const char* kind, double goal) {
  constexpr bool exact = std::same_as<Reduction, sb::exact>;
  const std::vector<T> expected = host::sum(values, exact);
  const double slack = tolerance(values, values.size());
  const int count = static_cast<int>(values.size());
  const device_array<T> x{values};
  sb::cuda_workspace workspace;
  const auto against = [&](const char* name, auto prepare, double wanted) {
    const device_array<T> ours{1};
    const device_array<T> theirs{1};
    results.compare(our_side<Reduction>(
                        (exact ? "exact sum, " : "tree sum, ") + amount(values) + kind, workspace,
                        [&](const auto& ctx) { sb::sum_into(ctx, span_of(x), span_of(ours)); },
                        [&] { return same_bits(ours.read(), expected); }),
                    {name, prepare(x.data(), count, theirs.data()),
                     [&] { return within(slack, theirs.read(), expected); }},
                    wanted);
  };
  against("cub::DeviceReduce", cub_sum<T>, goal);
  if (exact) against("CUB gpu_to_gpu", cub_gpu_to_gpu_sum<T>, 0);
}

template <class T>
void sums_and_scan(table& results, std::size_t count) {
  const std::vector<T> values = host::normals<T>("x", count);
  sums<sb::fixed_tree>(results, values, "", 1);
  sums<sb::exact>(results, values, "", 0.85);

  const std::vector<T> expected = host::scan(values);
  const device_array<T> x{values};
  const device_array<T> ours{count};
  const device_array<T> theirs{count};
  sb::cuda_workspace workspace{4 << 20};
  results.compare(our_side(
                      "scan, " + amount(values), workspace,
                      [&](const auto& ctx) { sb::inclusive_scan(ctx, span_of(x), span_of(ours)); },
                      [&] { return same_bits(ours.read(), expected); }),
                  {"cub::DeviceScan", cub_scan(x.data(), static_cast<int>(count), theirs.data()),
                   [&] { return within(tolerance(values, count), theirs.read(), expected); }},
                  0.9);
}

/// Each call waits, after which a pool may give its memory back.
void sum_to_host(table& results, std::size_t count) {
  const std::vector<float> values = host::normals<float>("x", count);
  const std::vector<float> expected = host::sum(values, false);
  const device_array<float> x{values};
  const device_array<float> slot{1};
  std::vector<float> ours(1);
  std::vector<float> theirs(1);
  sb::cuda_workspace workspace;
  const call enqueue = cub_sum(x.data(), static_cast<int>(count), slot.data());
  results.compare(our_side(
                      "sum to the host, " + amount(values), workspace,
                      [&](const auto& ctx) { ours[0] = sb::sum(ctx, span_of(x)); },
                      [&] { return same_bits(ours, expected); }),
                  {"cub::DeviceReduce",
                   [&] {
                     enqueue();
                     theirs = slot.read();
                   },
                   [&] { return within(tolerance(values, count), theirs, expected); }},
                  0);
}

/// Whether the mean and the variance are within five standard errors of 0 and 1.
bool look_normal(const std::vector<float>& x) {
  double sum = 0;
  double squares = 0;
  for (const double value : x) {
    sum += value;
    squares += value * value;
  }
  const auto n = static_cast<double>(x.size());
  return std::abs(sum) < 5 * std::sqrt(n) && std::abs(squares - n) < 5 * std::sqrt(2 * n);
}

void normals(table& results, std::size_t count) {
  const std::vector<float> expected = host::normals<float>("x", count);
  sb::cuda_workspace workspace;
  const auto against = [&](const char* name, auto prepare, bool is_binary) {
    const device_array<float> ours{count};
    const device_array<float> theirs{count};
    const auto prepared = [&] { return prepare(theirs.data(), static_cast<int>(count)); };
    results.compare(our_side(
                        "normals, " + amount(expected), workspace,
                        [&](const auto& ctx) {
                          sb::generate(ctx, ctx.rng("x"), sb::normal<float>{}, span_of(ours));
                        },
                        [&] { return same_bits(ours.read(), expected); }),
                    {name, is_binary ? library_call(results, prepared) : prepared(),
                     [&] { return look_normal(theirs.read()); }},
                    1);
  };
  against("cuRAND library", curand_library_normals, true);
  against("cuRAND in a kernel", curand_kernel_normals, false);
}

void product(table& results, int side) {
  const auto count = static_cast<std::size_t>(side * side);
  const std::vector<float> left = host::normals<float>("a", count);
  const std::vector<float> right = host::normals<float>("b", count);
  const std::vector<float> expected = host::product(left, right, side);
  const device_array<float> a{left};
  const device_array<float> b{right};
  const device_array<float> ours{count};
  const device_array<float> theirs{count};
  sb::cuda_workspace workspace{16 << 20};
  const auto square = [&](const device_array<float>& x) {
    return sb::matrix_view{x.data(), side, side};
  };
  // The errors of TF32 are over ten times this bound, and those of FP32 under a tenth of it.
  const double slack = 1e-4 * std::sqrt(side);
  results.compare(
      our_side(
          "matmul, " + std::to_string(side) + "^3 floats", workspace,
          [&](const auto& ctx) { sb::matmul(ctx, square(a), square(b), square(ours)); },
          [&] { return same_bits(ours.read(), expected); }),
      {"cuBLAS FP32",
       library_call(results,
                    [&] { return cublas_product(a.data(), b.data(), side, theirs.data()); }),
       [&] { return within(slack, theirs.read(), expected); }},
      0.7);
}

/// Both sides get values that bfloat16 holds.
void packed_products(table& results, int side) {
  const auto rounded = [](std::vector<float>& values) {
    std::vector<sb::bfloat16> narrow;
    for (float& value : values) value = static_cast<float>(narrow.emplace_back(value));
    return device_array<sb::bfloat16>{narrow};
  };
  std::vector<float> weights = host::normals<float>("b", static_cast<std::size_t>(side * side));
  const device_array<sb::bfloat16> weight = rounded(weights);
  sb::cuda_workspace workspace{64 << 20};
  const sb::packed_matrix packed{gpu<>{host::seed},
                                 sb::matrix_view{weight.data(), side, side}.transposed()};
  for (const int rows : {1, 128}) {
    std::vector<float> values = host::normals<float>("a", static_cast<std::size_t>(rows * side));
    const device_array<sb::bfloat16> narrow_x = rounded(values);
    const std::vector<float> expected = host::linear(values, weights, side);
    const device_array<float> x{values};
    const device_array<float> ours{values.size()};
    const device_array<float> theirs{values.size()};
    results.compare(
        our_side(
            "packed matmul, " + std::to_string(rows) + " x " + std::to_string(side) + "^2 bfloat16",
            workspace,
            [&](const auto& ctx) {
              sb::matmul(ctx, sb::matrix_view{x.data(), rows, side}, packed,
                         sb::matrix_view{ours.data(), rows, side});
            },
            [&] { return same_bits(ours.read(), expected); }),
        {"cuBLAS BF16",
         library_call(results,
                      [&] {
                        return cublas_linear(narrow_x.data(), weight.data(), rows, side,
                                             theirs.data());
                      }),
         [&] { return within(tolerance(values, std::size_t(side)), theirs.read(), expected); }},
        0);
  }
}

void attention(table& results, const attention_shape& shape) {
  const sb::per_axis<> by_query{shape.batches, shape.heads, shape.queries, shape.width};
  const sb::per_axis<> by_key{shape.batches, shape.key_heads, shape.keys, shape.width};
  const auto draw = [](const char* name, const sb::per_axis<>& axes) {
    return host::normals<float>(name, axes[0] * axes[1] * axes[2] * axes[3]);
  };
  const std::vector<float> queries = draw("q", by_query);
  const std::vector<float> keys = draw("k", by_key);
  const std::vector<float> values = draw("v", by_key);
  const std::vector<float> expected = host::attention(shape, queries, keys, values);
  const device_array<float> q{queries};
  const device_array<float> k{keys};
  const device_array<float> v{values};
  const device_array<float> ours{queries.size()};
  const device_array<float> theirs{queries.size()};
  sb::cuda_workspace workspace{16 << 20};
  const char* const kind = shape.queries == 1 ? "decoding" : shape.causal ? "causal" : "unmasked";
  results.compare(
      our_side(
          std::string{"attention, "} + kind + ", " + std::to_string(shape.batches * shape.heads) +
              " heads, " + std::to_string(shape.keys) + " keys",
          workspace,
          [&](const auto& ctx) {
            sb::attention(ctx, sb::tensor_view{q.data(), by_query},
                          sb::tensor_view{k.data(), by_key}, sb::tensor_view{v.data(), by_key},
                          sb::tensor_view{ours.data(), by_query}, {.causal = shape.causal});
          },
          [&] { return same_bits(ours.read(), expected); }),
      {"cuBLAS and softmax",
       library_call(
           results,
           [&] { return cublas_attention(shape, q.data(), k.data(), v.data(), theirs.data()); }),
       [&] { return within(1e-4, theirs.read(), expected); }},
      0);
}

void scatter_add(table& results, std::size_t count, int cells, int columns, double goal) {
  const std::vector<int> targets = host::indices(count, cells);
  const std::vector<float> values = host::normals<float>("x", count * std::size_t(columns));
  const std::vector<float> expected = host::scatter_add(targets, values, cells, columns);
  const device_array<int> index{targets};
  const device_array<float> x{values};
  const device_array<float> ours{expected.size()};
  const device_array<float> theirs{expected.size()};
  sb::cuda_workspace workspace{8192 + 18 * count + 4 * (count + 16) * std::size_t(columns)};
  const std::string items = columns == 1 ? " floats" : " rows of " + std::to_string(columns);
  results.compare(
      our_side(
          "scatter-add, " + power(count) + items + " into " + power(std::size_t(cells)), workspace,
          [&](const auto& ctx) {
            sb::scatter_add(ctx, span_of(index), sb::matrix_view{x.data(), count, columns},
                            sb::matrix_view{ours.data(), cells, columns});
          },
          [&] { return same_bits(ours.read(), expected); }),
      {"atomicAdd",
       atomic_scatter_add(index.data(), x.data(), static_cast<int>(count), columns, theirs.data()),
       [&] {
         return within(tolerance(values, count / std::size_t(cells)), theirs.read(), expected);
       }},
      goal);
}

/// CUB's gpu_to_gpu allocates from the default pool, which should not return memory to the system.
void keep_pooled_memory() {
  cudaMemPool_t pool = nullptr;
  std::uint64_t threshold = UINT64_MAX;
  check(cudaDeviceGetDefaultMemPool(&pool, 0));
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
}

bool run(mode how) {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  if (how == mode::timed && std::string_view{device.name} == "ptxsim") how = mode::untimed;
  std::cout << device.name << ", " << device.multiProcessorCount << " multiprocessors: "
            << (how == mode::timed ? "a ratio is the peer's time over ours\n"
                                   : "results only, nothing is timed\n");
  if (how == mode::timed) keep_pooled_memory();

  const auto size = [&](int timed, int counted, int untimed) {
    if (how == mode::timed) return 1 << timed;
    return 1 << (how == mode::counted ? counted : untimed);
  };
  const auto count = static_cast<std::size_t>(size(28, 22, 14));
  table results{how};
  results.attempt("sums", [&] {
    sums_and_scan<float>(results, count);
    sums_and_scan<double>(results, count / 2);
    sums<sb::exact>(results, host::spread<float>(count / 4), ", 200 binades", 0);
    if (how == mode::timed) sums_and_scan<float>(results, 1 << 20);
    if (how != mode::counted) sum_to_host(results, std::size_t(size(20, 0, 14)));
  });
  results.attempt("normals", [&] { normals(results, count); });
  results.attempt("matmul", [&] {
    product(results, size(12, 9, 6));
    product(results, size(10, 7, 5));
  });
  results.attempt("packed matmul", [&] { packed_products(results, size(13, 9, 6)); });
  results.attempt("attention", [&] {
    const int key_heads = size(3, 0, 0);
    const int positions = size(11, 8, 4);
    for (const bool causal : {false, true}) {
      attention(results, {1, 4 * key_heads, key_heads, positions, positions, 128, causal});
    }
    attention(results, {size(3, 0, 0), 4 * key_heads, key_heads, 1, size(13, 11, 9), 128, true});
  });
  results.attempt("scatter-add", [&] {
    const int items = size(24, 20, 12);
    scatter_add(results, std::size_t(items), items, 1, 0.2);
    scatter_add(results, std::size_t(items), 1, 1, 1);
    scatter_add(results, std::size_t(items / 32), items / 32, 128, 0.2);
    scatter_add(results, std::size_t(items / 32), 1, 128, 1);
  });
  return results.all_right();
}

}  // namespace
}  // namespace gpu_bench

int main(int argc, char** argv) try {
  using gpu_bench::mode;
  const std::string_view option = argc > 1 ? argv[1] : "";
  if (argc > 2 || (argc == 2 && option != "--untimed" && option != "--counted")) {
    std::cerr << "usage: " << argv[0] << " [--untimed | --counted]\n";
    return 2;
  }
  const mode untimed = option == "--counted" ? mode::counted : mode::untimed;
  return gpu_bench::run(argc == 1 ? mode::timed : untimed) ? 0 : 1;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
