// Each 64-bit integer type as an element, an index, a seed and a count. Which of them is
// std::uint64_t, and whether std::size_t is that one too, differs between platforms.
#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/nn.hpp>
#include <samebits/samebits.hpp>

namespace interop_integer_types_test {

namespace sb = samebits;

namespace {

const sb::context<> ctx{7};

template <class T>
void check_elements() {
  using values = std::vector<T>;
  constexpr T large = T{1} << 40;
  const values x{3, large, 1, 2};
  CHECK(sb::sum(ctx, x) == large + 6);
  CHECK(sb::dot(ctx, x, values{1, 2, 3, 4}) == 2 * large + 14);
  CHECK(sb::reduce(ctx, x, T{5}, sb::multiplies{}) == 30 * large);
  CHECK(sb::max(ctx, x) == large);
  CHECK(sb::digest(ctx, x) == sb::digest(ctx, std::vector<std::int64_t>(x.begin(), x.end())));

  values one(1);
  sb::sum_into(ctx, x, one);
  CHECK(one == values{large + 6});
  sb::argmin_into(ctx, x, one);
  CHECK(one == values{2});

  values out(4);
  sb::exclusive_scan(ctx, x, out);
  CHECK(out == values{0, 3, large + 3, large + 4});

  values two(2);
  sb::column_sums(ctx, sb::matrix_view{x.data(), T{2}, T{2}}, two);
  CHECK(two == values{4, large + 2});

  sb::tree_accumulator<T> tree;
  sb::exact_accumulator<T> exact;
  sb::accumulate(ctx, x, tree, T{0});
  sb::accumulate(ctx, x, exact);
  CHECK(sb::tree_accumulator<T>::from_bytes(tree.to_bytes()).result() == large + 6);
  CHECK(exact.result() == large + 6);
}

template <class T>
void check_indices() {
  using values = std::vector<T>;
  const values x{3, 9, 1, 2};
  const values index{1, 0, 1, 1};
  values two(2);
  sb::scatter_add(ctx, index, x, two);
  CHECK(two == values{9, 6});
  sb::scatter(ctx, index, x, two);
  CHECK(two == values{9, 2});
  sb::segment_sum(ctx, values{0, 1, 4}, x, two);
  CHECK(two == values{3, 12});
  sb::histogram(ctx, x, values{0, 4, 10}, two);
  CHECK(two == values{3, 1});

  sb::nn::tape<float> tape{ctx};
  const auto rows = tape.constant(std::vector<float>{1, 10}, {T{2}, T{1}});
  CHECK(sb::nn::sum(sb::nn::gather(rows, index)).item() == 31);
}

/// Five draws from an offset, with `T` for every integer.
template <class T, class Distribution>
std::vector<std::uint64_t> draws(const Distribution& distribution) {
  std::vector<T> out(5);
  sb::generate(ctx, sb::context<>{T{7}}.rng(T{3}).child(T{4}), distribution, out, T{9});
  return {out.begin(), out.end()};
}

template <class T>
void check_seeds_and_counts() {
  using usual = std::uint64_t;
  CHECK(draws<T>(sb::bits<T>{}) == draws<usual>(sb::bits<usual>{}));
  CHECK(draws<T>(sb::uniform_int<T>{2, T{1} << 40}) ==
        draws<usual>(sb::uniform_int<usual>{2, usual{1} << 40}));
  CHECK(draws<T>(sb::poisson<T>{50}) == draws<usual>(sb::poisson<usual>{50}));

  const sb::permutation order{sb::rng<>{T{7}}, T{4}};
  std::vector<T> permuted(4);
  sb::generate(ctx, order, permuted, T{0});
  std::vector<T> shuffled{0, 1, 2, 3};
  sb::shuffle(ctx, ctx.rng(), shuffled);
  CHECK(shuffled == permuted);

  std::vector<T> visits(4);
  const sb::context two_threads{T{7}, sb::threads{T{2}}};
  sb::for_each(two_threads, T{1}, T{3}, [&](std::size_t i) { ++visits[i]; }, T{1});
  CHECK(visits == std::vector<T>{0, 1, 1, 0});

  const std::vector<float> x{1, 2, 3};
  CHECK(sb::variance(ctx, x, T{1}) == 1);
  std::vector<float> dropped(3);
  std::vector<float> expected(3);
  sb::dropout(ctx, ctx.rng(), 0.5, x, dropped, T{9});
  sb::dropout(ctx, ctx.rng(), 0.5, x, expected, 9);
  CHECK(dropped == expected);
}

}  // namespace

TEST_CASE_TEMPLATE("every 64-bit integer type serves alike", T, long, long long, unsigned long,
                   unsigned long long) {
  check_elements<T>();
  check_indices<T>();
  check_seeds_and_counts<T>();
}

}  // namespace interop_integer_types_test
