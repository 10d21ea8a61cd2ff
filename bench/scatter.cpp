// Scattering by 32-bit indices, beside a plain serial loop and our own fast_atomic.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <samebits/samebits.hpp>

#include "scaling.hpp"
#include "scatter_peers.hpp"

namespace bench {
namespace scattering {
namespace {

constexpr std::size_t million = 1'000'000;

/// `count` rows of `width` go to `cells` rows. Under Zipf's law, cell j has a share of about 1 / j.
struct shape {
  std::size_t count;
  std::size_t width;
  std::size_t cells;
  bool zipf = false;

  [[nodiscard]] std::string name() const {
    return count_name(count) + " into " + count_name(cells) + (zipf ? ", Zipf" : "");
  }
};

template <class T>
struct problem {
  explicit problem(const shape& full)
      : size{fit(full.count, 256), full.width, fit(full.cells, 256), full.zipf},
        in{values<T>(size.count * size.width)},
        out(size.cells * size.width) {
    const auto cells = static_cast<double>(size.cells);
    index.reserve(size.count);
    for (const double u : uniform_values<double>(size.count, 0, 1)) {
      index.push_back(
          static_cast<std::int32_t>(size.zipf ? std::pow(cells + 1, u) - 1 : u * cells));
    }
  }

  template <class Reduction>
  void scatter(int threads) {
    const auto ctx = context_for<Reduction>(threads);
    if (size.width == 1) {
      sb::scatter_add(ctx, index, in.x, out);
    } else {
      sb::scatter_add(ctx, index, sb::matrix_view{in.x.data(), size.count, size.width},
                      sb::matrix_view{out.data(), size.cells, size.width});
    }
  }

  template <class Reduction>
  side library(const std::string& column, int threads) {
    return timed(column, [this, threads] { this->template scatter<Reduction>(threads); });
  }

  side loop(const std::string& column) {
    return timed(column, [this] {
      if (size.width == 1) {
        peers::scatters<T>::add_values(index, in.x.data(), out.data());
      } else {
        peers::scatters<T>::add_rows(index, in.x.data(), size.width, out.data());
      }
    });
  }

  shape size;
  input<T> in;
  std::vector<std::int32_t> index;
  std::vector<T> out;
};

template <class T>
void add_shape(const shape& size, bool all) {
  const std::string table = on_threads(size.width == 1 ? "scatter" : "scatter_rows", all);
  add(table, size.name(), type_name<T>, [size, threads = thread_count(all)](trial& t) {
    problem<T> p{size};
    std::vector<side> sides{p.loop("Loop"),
                            p.template library<sb::fast_atomic>("`fast_atomic`", 1)};
    if (threads > 1) sides.push_back(p.template library<sb::fast_atomic>("`fast_atomic`", threads));
    t.note_time(t.compare(p.template library<sb::fixed_tree>("", threads), sides, threads),
                p.in.x.size());
    t.compare(p.template library<sb::exact>("", threads), {p.loop("`exact`, beside the loop")},
              threads);
  });
}

template <class T>
void add_shapes() {
  for (const shape& size :
       {shape{100, 1, 16}, shape{million, 1, 1}, shape{million, 1, 1000}, shape{million, 1, 30'000},
        shape{million, 1, million}, shape{million, 1, million, true},
        shape{million, 1, 30 * million}, shape{2000, 64, 399}, shape{40'960, 64, 1},
        shape{40'960, 64, 399}, shape{40'960, 64, 50'000}, shape{40'960, 64, 50'000, true},
        shape{million, 64, 50'000}}) {
    add_shape<T>(size, false);
  }
  for (const shape& size :
       {shape{million, 1, 1}, shape{million, 1, 1000}, shape{million, 1, 30 * million},
        shape{40'960, 64, 1}, shape{40'960, 64, 399}, shape{40'960, 64, 50'000}}) {
    add_shape<T>(size, true);
  }
}

template <class Cells, class... Resolution>
void add_cells(const std::string& row, Resolution... resolution) {
  add("cells", row, "float", [=](trial& t) {
    problem<float> p{{million, 1, two_to(18)}};
    std::vector<std::uint64_t> words(Cells::words_for(p.size.cells));
    const Cells cells{words, resolution...};
    const auto add_all = [&] {
      for (std::size_t i = 0; i < p.size.count; ++i) cells.add(p.index[i], p.in.x[i]);
    };
    t.compare(
        ours(add_all),
        {timed("Ratio", [&] { peers::add_atomically(p.index, p.in.x.data(), p.out.data()); })});
  });
}

void add_histogram() {
  add("cells", "Weighted `histogram` of 256 bins, beside a loop", "float", [](trial& t) {
    problem<float> p{{million, 1, 256}};
    const std::vector<float> x = uniform_values<float>(p.size.count, 0, 1);
    t.compare(ours([&] { sb::histogram(context_for(), x, sb::even_bins{0, 1}, p.in.x, p.out); }),
              {timed("Ratio", [&] { peers::histogram(x, p.in.x.data(), p.out); })});
  });
}

call_maker into_1000(std::size_t width) {
  return [width](std::size_t count, int threads) {
    return [threads, p = std::make_shared<problem<float>>(shape{count / width, width, 1000})] {
      p->scatter<sb::fixed_tree>(threads);
    };
  };
}

}  // namespace
}  // namespace scattering

void add_scatter() {
  using namespace scattering;
  add_shapes<float>();
  add_shapes<double>();
  add_histogram();
  add_cells<sb::atomic_exact<float>>("`atomic_exact`, beside an atomic `float`");
  add_cells<sb::atomic_fixed<float>>("`atomic_fixed`, beside an atomic `float`", 0x1p-32F);
  add_scaling("`scatter_add`, scalars into 1,000", into_1000(1), two_to(20), two_to(23));
  add_scaling("`scatter_add`, rows of 64 into 1,000", into_1000(64), two_to(21));
}

}  // namespace bench
