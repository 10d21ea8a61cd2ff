// Scattering on one thread, beside a plain serial loop. Indices are 32-bit, and values float.
#include <benchmark/benchmark.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <samebits/samebits.hpp>

#include "compare.hpp"
#include "scatter_peers.hpp"

namespace bench {
namespace scattering {
namespace {

namespace sb = samebits;

template <class Reduction>
using one_thread = sb::context<sb::philox4x32, Reduction, sb::sequential>;

/// `count` rows of `width` go to `cells` rows. Under Zipf's law, cell j has a share of about 1 / j.
struct shape {
  std::size_t count;
  std::size_t width;
  std::size_t cells;
  bool zipf = false;

  [[nodiscard]] std::string name() const {
    return std::to_string(count) + (width == 1 ? "" : "x" + std::to_string(width)) + "_into_" +
           std::to_string(cells) + (zipf ? "/zipf" : "/uniform");
  }
};

std::vector<float> draws(const char* name, std::size_t count, float low) {
  const sb::context<> ctx{1};
  std::vector<float> x(count);
  sb::generate(ctx, ctx.rng(name), sb::uniform<float>{low, 1}, x);
  return x;
}

struct problem {
  explicit problem(const shape& size)
      : values(draws("values", size.count * size.width, -1)), out(size.cells * size.width) {
    const auto cells = static_cast<double>(size.cells);
    for (const double u : draws("index", size.count, 0)) {
      index.push_back(
          static_cast<std::int32_t>(size.zipf ? std::pow(cells + 1, u) - 1 : u * cells));
    }
  }

  [[nodiscard]] std::size_t bytes() const { return values.size() * sizeof(float); }

  std::vector<std::int32_t> index;
  std::vector<float> values;
  std::vector<float> out;
};

template <class Reduction>
void add_values(const std::string& policy, const shape& size) {
  add("scatter_add/" + policy + "/" + size.name() + "/vs_loop", [size](benchmark::State& state) {
    problem p{size};
    compare(
        state, p.bytes(),
        [&] { sb::scatter_add(one_thread<Reduction>{}, p.index, p.values, p.out); },
        [&] { peers::add_values(p.index, p.values.data(), p.out.data()); });
  });
}

template <class Reduction>
void add_rows(const std::string& policy, const shape& size) {
  add("scatter_add/" + policy + "/" + size.name() + "/vs_loop", [size](benchmark::State& state) {
    problem p{size};
    const sb::matrix_view values{p.values.data(), size.count, size.width};
    const sb::matrix_view out{p.out.data(), size.cells, size.width};
    compare(
        state, p.bytes(), [&] { sb::scatter_add(one_thread<Reduction>{}, p.index, values, out); },
        [&] { peers::add_rows(p.index, p.values.data(), size.width, p.out.data()); });
  });
}

template <class Cells, class... Resolution>
void add_cells(const std::string& kind, const shape& size, Resolution... resolution) {
  add(kind + "/" + size.name() + "/vs_atomic_float", [=](benchmark::State& state) {
    problem p{size};
    std::vector<std::uint64_t> words(Cells::words_for(size.cells));
    const Cells cells{words, resolution...};
    compare(
        state, p.bytes(),
        [&] {
          for (std::size_t i = 0; i < size.count; ++i) cells.add(p.index[i], p.values[i]);
        },
        [&] { peers::add_atomically(p.index, p.values.data(), p.out.data()); });
  });
}

void add_histogram(const shape& size) {
  add("histogram/fixed_tree/" + size.name() + "/vs_loop", [size](benchmark::State& state) {
    problem p{size};
    const std::vector<float> x = draws("x", size.count, 0);
    compare(
        state, p.bytes(),
        [&] {
          sb::histogram(one_thread<sb::fixed_tree>{}, x, sb::even_bins{0, 1}, p.values, p.out);
        },
        [&] { peers::histogram(x, p.values.data(), p.out); });
  });
}

}  // namespace
}  // namespace scattering

void add_scatter() {
  using scattering::shape;
  namespace sb = samebits;
  constexpr std::size_t million = 1'000'000;
  for (const shape& size :
       {shape{million, 1, 1}, shape{million, 1, 30}, shape{million, 1, 1000},
        shape{million, 1, 1000, true}, shape{million, 1, 5000}, shape{million, 1, 30'000},
        shape{million, 1, 200'000}, shape{million, 1, million}, shape{million, 1, million, true},
        shape{million, 1, 30 * million}}) {
    scattering::add_values<sb::fixed_tree>("fixed_tree", size);
    scattering::add_values<sb::exact>("exact", size);
    scattering::add_values<sb::fast_atomic>("fast_atomic", size);
  }
  for (const shape& size :
       {shape{2048, 64, 399}, shape{40'960, 64, 1}, shape{40'960, 64, 399},
        shape{40'960, 64, 50'000}, shape{40'960, 64, 50'000, true}, shape{million, 64, 399},
        shape{million, 64, 50'000}, shape{40'960, 128, 399}, shape{8192, 1024, 50'000, true}}) {
    scattering::add_rows<sb::fixed_tree>("fixed_tree", size);
    scattering::add_rows<sb::exact>("exact", size);
  }
  scattering::add_histogram({million, 1, 256});
  scattering::add_cells<sb::atomic_exact<float>>("atomic_exact", {million, 1, 262'144});
  scattering::add_cells<sb::atomic_fixed<float>>("atomic_fixed", {million, 1, 262'144}, 0x1p-32F);
}

}  // namespace bench
