// The row-wise functions have the reference's bits, whatever surrounds a row.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <samebits/schedule/shuffled.hpp>

#include "statistics/cases.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"

namespace statistics_test {

/// A copy that ends where a page that faults begins.
template <class T>
class guarded_copy {
 public:
  explicit guarded_copy(const std::vector<T>& values)
      : pages_(values.size() * sizeof(T)), values_(pages_.place_last(values)) {}

  [[nodiscard]] std::span<T> span() const { return values_; }
  [[nodiscard]] std::span<const T> read() const { return values_; }

 private:
  test::guarded_pages pages_;
  std::span<T> values_;
};

template <class T>
class plain_copy {
 public:
  explicit plain_copy(std::vector<T> values) : values_(std::move(values)) {}

  [[nodiscard]] std::span<T> span() { return values_; }
  [[nodiscard]] std::span<const T> read() const { return values_; }

 private:
  std::vector<T> values_;
};

template <class Reduction = sb::fixed_tree>
using team = sb::context<sb::philox4x32, Reduction, sb::threads>;

template <class T, class Context>
runner<T> on_host(const Context& ctx) {
  return [ctx](const row_call<T>& call) { call.run(ctx); };
}

template <class T, class Reduction>
void check_shapes() {
  const runner<T> run = on_host<T>(team<Reduction>{0, sb::threads{1}});
  test::dice roll{1};
  for (const std::size_t columns : std::array<std::size_t, 19>{
           0, 1, 2, 3, 8, 10, 15, 16, 17, 33, 64, 65, 128, 129, 256, 257, 1025, 2049, 4099}) {
    const std::size_t rows = columns > 1000 ? 6 : columns > 20 ? 37 : 70;
    const row_case<T> given{rows, columns, std::same_as<Reduction, sb::exact>, columns};
    test::for_each_isa([&] {
      for (std::size_t k = 0; k < 5; ++k) {
        const auto from = static_cast<layout>(k);
        const auto to = roll.below(2) == 0 ? from : static_cast<layout>(roll.below(5));
        check_rows<plain_copy>(run, given, k < 2 ? rows - roll.below(2) : roll.below(rows), from,
                               to);
      }
      if (columns < 300) {
        const auto order = static_cast<layout>(columns % 2);
        check_rows<guarded_copy>(run, given, rows - 1, order, order);
      }
    });
  }
}

TEST_CASE("each row has the reference's bits, in every layout and in place") {
  check_shapes<float, sb::fixed_tree>();
  check_shapes<double, sb::fixed_tree>();
  check_shapes<float, sb::exact>();
}

TEST_CASE("a row is the same alone and in batches, row-major or column-major") {
  const runner<float> run = on_host<float>(team<>{0, sb::threads{3}});
  for (const std::size_t columns : std::array<std::size_t, 2>{10, 131}) {
    constexpr std::size_t many = 512 + 3584 / test::thrift;
    const row_case<float> given{many, columns, false};
    for (const std::size_t rows : std::array<std::size_t, 5>{1, 3, 255, 256, many}) {
      for (const layout order : {layout::row_major, layout::column_major}) {
        check_rows<plain_copy>(run, given, rows, order, order);
      }
    }
  }
}

TEST_CASE("threads share out a few long rows") {
  const row_case<float> tree{3, 70'001, false, 6};
  const row_case<float> exact{3, 70'001, true, 1};
  const runner<float> run_tree = on_host<float>(team<>{0, sb::threads{5}});
  const runner<float> run_exact = on_host<float>(team<sb::exact>{0, sb::threads{5}});
  for (const layout order : {layout::row_major, layout::column_major, layout::spread}) {
    check_rows<plain_copy>(run_tree, tree, 3, order, order);
    check_rows<plain_copy>(run_exact, exact, 3, order, layout::row_major);
  }
  check_rows<plain_copy>(run_tree, tree, 1, layout::row_major, layout::row_major);
}

TEST_CASE("a hostile order, and fast_atomic, leave the rows' bits alone") {
  const runner<float> run = on_host<float>(
      sb::context<sb::philox4x32, sb::fast_atomic, sb::shuffled>{0, sb::shuffled{1}});
  for (const auto& [rows, columns] : {std::pair{101U, 10U}, {40U, 200U}, {3U, 5000U}}) {
    const row_case<float> given{rows, columns, false};
    check_rows<plain_copy>(run, given, rows, layout::row_major, layout::row_major);
    check_rows<plain_copy>(run, given, rows, layout::column_major, layout::padded_rows);
  }
}

TEST_CASE("columns are the rows of the transpose, and a stride of 0 repeats a row") {
  const row_case<float> given{5, 21, false};
  const sb::matrix_view columns = sb::matrix_view{given.x.data(), 5, 21}.transposed();
  std::vector<float> out(5);
  sb::column_means(team<>{}, columns, out);
  CHECK(test::difference(out, given.expected[0]) == "");
  sb::column_variances(team<>{}, columns, out, 1);
  CHECK(test::difference(out, given.expected[1]) == "");
  sb::column_norms(team<>{}, columns, out);
  CHECK(test::difference(out, given.expected[2]) == "");
  sb::row_norms(team<>{}, sb::matrix_view{given.x.data(), 5, 21, 0, 1}, out);
  CHECK(test::difference(out, std::vector<float>(5, given.expected[2][0])) == "");
}

TEST_CASE("a range is one row, and weight, bias and epsilon are optional") {
  const team<> ctx;
  const reference::statistics<float> of;
  const std::vector<float> x = test::with_exponents<float>(50, 1, 112, 118);  // near the epsilons
  const std::vector<float> w = test::order_sensitive<float>(50, 2);
  std::vector<float> out(50);
  sb::layer_norm(ctx, x, out);
  CHECK(test::difference(out, of.layer_norm(x, {}, {}, 1e-5F)) == "");
  sb::layer_norm(ctx, x, w, out, 0);
  CHECK(test::difference(out, of.layer_norm(x, w, {}, 0)) == "");
  sb::rms_norm(ctx, x, out);
  CHECK(test::difference(out, of.rms_norm(x, {}, 0x1p-23F)) == "");

  std::vector<sb::strict<float>> logits(x.begin(), x.end());
  sb::softmax(ctx, logits, logits);
  CHECK(test::difference(logits, of.softmax(x)) == "");
}

TEST_CASE("the normalizations give the textbook values") {
  using row = std::vector<float>;
  row out(4);
  sb::layer_norm(team<>{}, row{7, 13, 13, 7}, row{1, 2, 3, 4}, row{0, 0, 1, 1}, out, 7);
  CHECK(test::difference(out, row{-0.75, 1.5, 3.25, -2}) == "");
  sb::rms_norm(team<>{}, row{-6, 0, 2, 4}, row{1, 2, 3, 4}, out, 2);
  CHECK(test::difference(out, row{-1.5, 0, 1.5, 4}) == "");
}

TEST_CASE("minus infinity masks an element") {
  using s = test::special<float>;
  const float inf = test::from_bits<float>(s::infinity);
  const float nan = test::from_bits<float>(s::nan);
  const std::vector<float> x{1000, -inf, 1000, -inf, -inf, -inf, 0, inf, 0, -inf, -5, -inf};
  const sb::matrix_view rows{x.data(), 4, 3};
  const float ln2 = 0.693147182F;
  std::vector<float> out(12);
  sb::softmax(team<>{}, rows, rows.over(out.data()));
  CHECK(test::difference(
            out, std::vector<float>{0.5, 0, 0.5, nan, nan, nan, nan, nan, nan, 0, 1, 0}) == "");
  sb::log_softmax(team<>{}, rows, rows.over(out.data()));
  CHECK(test::difference(out, std::vector<float>{-ln2, -inf, -ln2, nan, nan, nan, nan, nan, nan,
                                                 -inf, 0, -inf}) == "");
  out.resize(4);
  sb::logsumexp(team<>{}, rows, out);
  CHECK(test::difference(out, std::vector<float>{1000 + ln2, -inf, inf, -5}) == "");
}

}  // namespace statistics_test
