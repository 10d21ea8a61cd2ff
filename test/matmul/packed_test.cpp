#include <doctest/doctest.h>

#include <cstddef>
#include <new>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/algorithm/packed_matrix.hpp>
#include <samebits/schedule/shuffled.hpp>

#include "matmul/guarded.hpp"
#include "matmul/packed_cases.hpp"
#include "matmul/products.hpp"
#include "support/allocations.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/fp_modes.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"

namespace packed_test {
namespace {

namespace sb = samebits;
using test::difference;
using test::message_of;
using test::product_sizes;

sb::context<> on_threads(int count) { return sb::context<>{0, sb::threads{count}}; }

/// Each array ends at a page that faults. What one instruction set packs, the next multiplies by.
template <class A, class B, class C>
void check_product(const test::product<A, B, C>& p) {
  const std::string sizes = p.sizes.text();
  CAPTURE(sizes);
  test::guarded_product arrays{p};
  const auto a = arrays.a;
  const auto b = arrays.b.first();
  sb::packed_matrix w{on_threads(3), b};
  const auto check = [&](const auto& ctx) {
    const std::span<C> c = arrays.blank_c();
    sb::matmul(ctx, a, w, p.c.over(c.data(), p.sizes.batches));
    CHECK(difference(c, p.c.memory) == "");
    w = {ctx, b};
  };
  test::for_each_isa([&] { check(on_threads(1)); });
  check(sb::context<sb::philox4x32, sb::fixed_tree, sb::shuffled>{0, sb::shuffled{p.sizes.k}});
  check(on_threads(5));
}

/// Sizes for each tile, for several slabs of k and blocks of rows, and then random ones.
template <class A, class B, class C>
void check_products(int random_cases) {
  for (const product_sizes& s : std::vector<product_sizes>{{1, 1, 1},
                                                           {3, 0, 5, "NNt"},
                                                           {1, 577, 300, "nTn"},
                                                           {1, 3333, 70, "sTs"},
                                                           {2, 1800, 150, "NtN"},
                                                           {3, 35, 600, "NNT"},
                                                           {7, 1793, 37, "TTN"},
                                                           {11, 256, 81, "nsn"},
                                                           {26, 531, 83, "NTN"},
                                                           {700, 19, 20, "tTs"},
                                                           {3, 40, 33, "ntn", 4},
                                                           {1, 40, 33, "NTN", 9}}) {
    check_product(test::product<A, B, C>{test::with_one_b(s)});
  }
  test::dice roll{sizeof(A) + sizeof(B)};
  for (int i = 0; i < random_cases; ++i)
    check_product(test::product<A, B, C>{test::with_one_b(test::random_sizes(roll, 60'000))});
}

template <class B, class Out>
void check_lookup() {
  for (const char* orders : {"Nn", "nT", "Ts"}) {
    CAPTURE(orders);
    test::picked_rows<B, Out> p{37, 75, orders[0], orders[1]};
    test::for_each_isa([&] {
      const sb::context<sb::philox4x32, sb::fixed_tree, sb::shuffled> ctx{0, sb::shuffled{1}};
      const sb::packed_matrix w{ctx, p.weight.over(p.weight.memory.data(), 1).first().transposed()};
      std::vector<Out> out = p.blank();
      sb::gather_columns(ctx, p.index, w, p.out.over(out.data(), 1).first());
      CHECK(difference(out, p.out.memory) == "");
    });
  }
}

}  // namespace

TEST_CASE("a packed_matrix gives the bits of matmul") {
  check_products<float, sb::bfloat16, float>(60);
  check_products<sb::bfloat16, sb::half, float>(30);
  check_product(test::product<sb::half, sb::bfloat16, sb::half>{{5, 300, 600, "NTN"}});
  check_products<float, float, float>(30);
  check_products<double, double, double>(30);
}

TEST_CASE("a packed_matrix keeps subnormals and signed zeros, and has one NaN") {
  for (const product_sizes& s : std::vector<product_sizes>{{7, 261, 40}, {1, 299, 70, "NTN"}}) {
    for (const auto& p : test::edge_products<float>(s)) check_product(p);
    for (const auto& p : test::edge_products<double>(s)) check_product(p);
  }
  // Each product underflows to -0, which is also their sum, unless an odd k is padded with +0.
  constexpr std::size_t m = 26;
  const std::vector<float> a(m * 3, -0x1p-100F);
  const std::vector<sb::bfloat16> b(3, test::with_bits<sb::bfloat16>(1));
  check_product(test::product<float, sb::bfloat16, float>{{m, 3, 1}, a, b});
}

TEST_CASE("a packed product ignores the caller's floating-point mode") {
  for (auto& p : test::edge_products<float>({3, 300, 30})) {
    for (const test::fp_mode& mode : test::fp_modes) {
      std::vector<float> c = p.blank();
      const test::in_mode scope{mode};
      const sb::packed_matrix w{on_threads(2), p.b.over(p.b.memory.data(), 1).first()};
      sb::matmul(p.a.over(p.a.memory.data(), 1), w, p.c.over(c.data(), 1));
      CHECK(difference(c, p.c.memory) == "");
    }
  }
}

TEST_CASE("gather_columns gives the rows of the weight, with every bit") {
  check_lookup<sb::bfloat16, sb::bfloat16>();
  check_lookup<sb::bfloat16, float>();
  check_lookup<sb::half, sb::half>();
  check_lookup<double, double>();
}

TEST_CASE("a packed_matrix takes the memory of its elements and no more, and moves") {
  const sb::context<> ctx = on_threads(1);
  std::vector<sb::bfloat16> weight(std::size_t{48} * 64, sb::bfloat16{2});
  const test::heap_use before = test::heap_used();
  sb::packed_matrix w{ctx, sb::matrix_view{weight.data(), 48, 64}.transposed()};
  CHECK(test::heap_used().bytes - before.bytes == 2 * weight.size());
  CHECK(w.size_bytes() == 2 * weight.size());
  static_assert(std::is_nothrow_move_constructible_v<decltype(w)> &&
                !std::is_copy_constructible_v<decltype(w)>);

  weight.assign(weight.size(), sb::bfloat16{0});
  const sb::packed_matrix<sb::bfloat16> moved = std::move(w);
  CHECK(w.rows() + w.columns() + w.size_bytes() == 0);  // NOLINT(*-use-after-move,*.Move)
  CHECK(moved.rows() == 64);
  CHECK(moved.columns() == 48);

  const std::vector<float> a(64, 1.0F);
  std::vector<float> c(48);
  const auto multiply = [&] {
    sb::matmul(ctx, sb::matrix_view{a.data(), 1, 64}, moved, sb::matrix_view{c.data(), 1, 48});
  };
  {
    const test::failing_allocation failure{1};
    CHECK_THROWS_AS(multiply(), std::bad_alloc);
  }
  CHECK(c == std::vector<float>(48));
  multiply();
  CHECK(c == std::vector<float>(48, 128.0F));
  CHECK(test::allocations_in(multiply) == 0);
}

TEST_CASE("calls with a packed_matrix refuse bad arguments, and write nothing") {
  const sb::context<> ctx;
  std::vector<float> memory(100, 1.0F);
  const auto at = [&](int first, auto... sizes) {
    return sb::matrix_view{memory.data() + first, sizes...};
  };
  const sb::packed_matrix w{ctx, at(0, 3, 4)};
  const auto product = [&](const auto& a, const auto& c) {
    return message_of([&] { sb::matmul(a, w, c); });
  };
  CHECK(product(at(0, 2, 4), at(50, 2, 3)) ==
        "samebits::matmul: a is 2 x 4 and b is 3 x 4; a needs a column for each row of b");
  CHECK(product(at(0, 2, 3), at(50, 2, 3)) == "samebits::matmul: c is 2 x 3 but must be 2 x 4");
  CHECK(product(at(0, 2, 3), at(5, 2, 4)) ==
        "samebits::matmul: c overlaps a at a distance of 20 bytes; they must be apart");

  const auto lookup = [&](const std::vector<int>& index, const auto& out) {
    return message_of([&] { sb::gather_columns(ctx, index, w, out); });
  };
  CHECK(lookup({0, 4}, at(0, 2, 3)) ==
        "samebits::gather_columns: index[1] is 4, but there are 4 columns");
  CHECK(lookup({-1}, at(0, 1, 3)) ==
        "samebits::gather_columns: index[0] is -1, but there are 4 columns");
  CHECK(lookup({0, 1}, at(0, 2, 4)) == "samebits::gather_columns: out is 2 x 4 but must be 2 x 3");
  CHECK(lookup({0, 1}, at(0, 2, 3, 2, 1)) ==
        "samebits::gather_columns: elements of out share memory: it is 2 x 3 with strides 2 and 1");
  CHECK(message_of([&] { return sb::packed_matrix{ctx, at(0, std::size_t{1} << 60, 1, 0, 0)}; }) ==
        "samebits::packed_matrix: b is too large: 1152921504606846976 x 1");

  // Empty results touch nothing.
  sb::matmul(at(0, 0, 3), w, at(0, 0, 4));
  sb::matmul(at(0, 2, 0), sb::packed_matrix<float>{}, at(0, 2, 0));
  sb::gather_columns(ctx, std::vector<int>{}, w, at(0, 0, 3));
  sb::gather_columns(ctx, std::vector<int>{1}, sb::packed_matrix{ctx, at(0, 0, 2)}, at(0, 1, 0));
  CHECK(memory == std::vector<float>(100, 1.0F));
}

}  // namespace packed_test
