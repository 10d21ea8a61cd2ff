// Element-wise calls beside plain loops and PyTorch.
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <samebits/algorithm/arithmetic.hpp>

#include "compare.hpp"
#include "data.hpp"
#include "elementwise_peers.hpp"
#include "torch_side.hpp"

namespace bench {
namespace {

using peers::plane_sizes;
using peers::second_input;

/// As bench/pytorch/elementwise.py numbers them.
enum class element_call : std::uint8_t { subtract, narrow_subtract, relu, where };

struct element_case {
  plane_sizes n;
  second_input how = second_input::flat;
  element_call call = element_call::subtract;
};

sb::tensor_view<const float> second_view(const element_case& c, const float* b) {
  switch (c.how) {
    case second_input::column:
      return {b, {c.n.rows, 1}};
    case second_input::transposed:
      return {b, {c.n.rows, c.n.columns}, {1, c.n.rows}};
    default:
      return {b, {c.n.columns}, {c.how == second_input::every_second ? 2 : 1}};
  }
}

void compare_elements(trial& t, element_case c, int threads) {
  c.n = {fit(c.n.planes, 2), fit(c.n.rows, 16), fit(c.n.columns, 64)};
  const std::size_t count = c.n.planes * c.n.rows * c.n.columns;
  const auto ctx = context_for(threads);
  const std::vector<float> a = uniform_values<float>(count, -1, 1);
  const std::vector<float> b =
      uniform_values<float>(c.how == second_input::every_second ? 2 * count : count, -1, 1, 1);
  std::vector<float> out(count);
  const sb::tensor_view x{a, {c.n.planes, c.n.rows, c.n.columns}};
  const sb::tensor_view y = second_view(c, b.data());
  const sb::tensor_view to{out, x.shape()};
  const auto compare = [&](const side& our_side, const side& plain) {
    std::vector<side> others =
        torch_sides("elementwise.step", threads,
                    {static_cast<std::size_t>(c.call), static_cast<std::size_t>(c.how), c.n.planes,
                     c.n.rows, c.n.columns});
    if (threads == 1) others.insert(others.begin(), plain);
    t.note("µs", 1e6 * t.compare(our_side, others, threads));
  };
  const std::string loop = "Plain loop";
  if (c.call == element_call::subtract) {
    compare(
        c.how == second_input::number ? ours([&] { sb::subtract(ctx, x, b[0], to); })
                                      : ours([&] { sb::subtract(ctx, x, y, to); }),
        timed(loop, [&] { peers::plain_subtract(c.how, c.n, a.data(), b.data(), out.data()); }));
  } else if (c.call == element_call::narrow_subtract) {
    std::vector<std::uint16_t> bits(3 * count);
    for (std::size_t i = 0; i < 2 * count; ++i) bits[i] = sb::bfloat16{a[i / 2]}.bits();
    const sb::tensor_view all{reinterpret_cast<sb::bfloat16*>(bits.data()), {3, count}};
    const sb::tensor_view<sb::bfloat16> parts[] = {all.select(0, 0), all.select(0, 1),
                                                   all.select(0, 2)};
    compare(ours([&] { sb::subtract(ctx, parts[0], parts[1], parts[2]); }), timed(loop, [&] {
              peers::plain_subtract(count, bits.data(), &bits[count], &bits[2 * count]);
            }));
  } else if (c.call == element_call::relu) {
    compare(ours([&] { sb::relu(ctx, x, to); }),
            timed(loop, [&] { peers::plain_relu(count, a.data(), out.data()); }));
  } else {
    std::vector<std::uint8_t> flags(count);
    sb::is_less(ctx, a, b, flags);
    compare(ours([&] { sb::where(ctx, flags, x, y, to); }), timed(loop, [&] {
              peers::plain_where(count, flags.data(), a.data(), b.data(), out.data());
            }));
  }
}

void add_case(const std::string& row, const element_case& c, bool is_large) {
  for (const bool all : {false, true}) {
    if (all && !is_large) continue;
    add(on_threads("elementwise", all), row, "float",
        [=](trial& t) { compare_elements(t, c, thread_count(all)); });
  }
}

}  // namespace

void add_elementwise() {
  add_case("Flat, 64", {{1, 1, 64}}, false);
  add_case("Flat, 2^11", {{1, 1, 2048}}, false);
  for (const bool large : {false, true}) {
    const std::size_t n = two_to(large ? 23 : 15);
    const std::size_t side = large ? 2900 : 180;
    const auto row = [&](const std::string& name, const element_case& c) {
      add_case(name + ", " + count_name(n), c, large);
    };
    row("Flat", {{1, 1, n}});
    row("A number", {{1, 1, n}, second_input::number});
    row("A row of 512", {{1, n / 512, 512}, second_input::row});
    row("A row of 3", {{1, n / 3, 3}, second_input::row});
    row("A column, rows of 512", {{1, n / 512, 512}, second_input::column});
    row("64 channels of 7 × 7, first", {{n / 49 / 64, 64, 49}, second_input::column});
    row("64 channels of 7 × 7, last", {{n / 49 / 64, 49, 64}, second_input::row});
    row("Transposed", {{1, side, side}, second_input::transposed});
    row("Every second", {{1, 1, n}, second_input::every_second});
    row("bfloat16", {{1, 1, n}, second_input::flat, element_call::narrow_subtract});
    row("`relu`", {{1, 1, n}, second_input::flat, element_call::relu});
    row("`where`", {{1, 1, n}, second_input::flat, element_call::where});
  }
}

}  // namespace bench
