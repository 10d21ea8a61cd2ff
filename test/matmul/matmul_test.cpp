#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include <samebits/algorithm/matmul.hpp>

#include "matmul/guarded.hpp"
#include "matmul/products.hpp"
#include "support/allocations.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/fp_modes.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"

namespace matmul_test {
namespace {

namespace sb = samebits;
using test::difference;
using test::message_of;
using test::product_sizes;

using floats = test::product<float, float, float>;

/// Each array ends at a page that faults.
template <class A, class B, class C>
void check_product(const test::product<A, B, C>& p) {
  const std::string sizes = p.sizes.text();
  CAPTURE(sizes);
  test::guarded_product arrays{p};
  const auto a = arrays.a;
  const auto b = arrays.b;
  const auto check = [&](const auto& ctx) {
    const std::span<C> c = arrays.blank_c();
    sb::matmul(ctx, a, b, p.c.over(c.data(), p.sizes.batches));
    CHECK(difference(c, p.c.memory) == "");
  };
  const auto on_threads = [](int count) { return sb::context<>{0, sb::threads{count}}; };
  test::for_each_isa([&] { check(on_threads(1)); });
  check(on_threads(5));
  check(sb::context<sb::philox4x32, sb::fixed_tree, sb::shuffled>{
      0, sb::shuffled{p.sizes.m + p.sizes.k}});
}

/// A size on each side of every choice that the host makes.
template <class A, class B, class C>
void check_each_method() {
  for (const product_sizes& s : std::vector<product_sizes>{{1, 1, 1},
                                                           {3, 0, 5, "NNt"},
                                                           {70, 300, 131},
                                                           {53, 530, 67, "TTT"},
                                                           {1063, 20, 33, "TNn"},
                                                           {14, 270, 530, "nNs"},
                                                           {13, 1800, 70, "NTN"},
                                                           {9, 300, 260, "ssN"},
                                                           {5, 530, 300, "NnN"},
                                                           {1, 530, 4112, "sNN"},
                                                           {1, 1100, 77, "NnN"},
                                                           {1, 1040, 70, "NTN"},
                                                           {1, 777, 35, "sts"},
                                                           {1, 4900, 21, "stN"},
                                                           {1, 4400, 8, "NTN"},
                                                           {1, 1290, 5, "NTN"},
                                                           {2, 63, 270, "NTN"},
                                                           {2, 64, 270, "NTN"},
                                                           {2, 1040, 70, "NTN"},
                                                           {2, 777, 35, "sts"},
                                                           {2, 4900, 21, "ntT"},
                                                           {2, 4400, 8, "NTN"},
                                                           {2, 1290, 5, "NTN"},
                                                           {2, 2048, 16, "TTn"},
                                                           {90, 600, 2, "NNN"},
                                                           {90, 600, 1, "NNN"},
                                                           {90, 600, 1, "TNN"},
                                                           {1, 70'001, 1, "Nss"},
                                                           {2, 9000, 2, "NTN"},
                                                           {3, 33'000, 5},
                                                           {4, 9, 6, "NNN", 300, true},
                                                           {1, 300, 40, "NTN", 9, true}}) {
    check_product(test::product<A, B, C>{s});
  }
}

template <class A, class B, class C>
void check_random(int cases) {
  test::dice roll{sizeof(A) + sizeof(C)};
  for (int i = 0; i < cases; ++i)
    check_product(test::product<A, B, C>{test::random_sizes(roll, 150'000)});
}

/// The product's memory, after a plain call.
template <class Context>
std::vector<float> computed(const Context& ctx, floats& p, std::vector<float> c) {
  const std::size_t count = p.sizes.batches;
  sb::matmul(ctx, p.a.over(p.a.memory.data(), count), p.b.over(p.b.memory.data(), count),
             p.c.over(c.data(), count));
  return c;
}

}  // namespace

TEST_CASE("matmul has the reference's bits by every method") {
  check_each_method<float, float, float>();
  check_each_method<double, double, double>();
  check_each_method<sb::half, sb::bfloat16, sb::half>();
}

TEST_CASE("matmul has the reference's bits in any shape and layout") {
  check_random<float, float, float>(300);
  check_random<double, double, double>(150);
  check_random<sb::half, sb::bfloat16, sb::half>(100);
  check_random<sb::bfloat16, sb::half, sb::bfloat16>(100);
}

TEST_CASE_TEMPLATE("matmul keeps subnormals and signed zeros, and has one NaN", T, float, double) {
  for (const product_sizes& s : std::vector<product_sizes>{{7, 261, 70},
                                                           {9, 5, 30, "TTT"},
                                                           {1, 300, 200},
                                                           {1, 300, 30, "NTN"},
                                                           {2, 300, 30, "NTN"},
                                                           {1, 4100, 1}}) {
    for (const auto& p : test::edge_products<T>(s)) check_product(p);
  }
}

TEST_CASE("matmul rounds a result of any size to 16 bits") {
  // Ties of either format and their neighbours, across all exponents.
  constexpr std::uint64_t endings[] = {0, 0xfff, 0x1000, 0x1001, 0x3000, 0x7fff, 0x8000, 0x8001};
  std::vector<float> row;
  test::dice roll{1};
  for (std::uint64_t top = 0; top <= 0xffff; top += 3)
    row.push_back(test::from_bits<float>(top << 16 | endings[roll.below(8)]));
  check_product(test::product<float, float, sb::half>{{1, 1, row.size()}, {1}, row});
  check_product(test::product<float, float, sb::bfloat16>{{1, 1, row.size()}, {1}, row});
}

TEST_CASE("matmul ignores the caller's floating-point mode, and fast_atomic changes nothing") {
  for (floats& p : test::edge_products<float>({3, 1100, 30})) {
    for (const test::fp_mode& mode : test::fp_modes) {
      const test::in_mode scope{mode};
      const sb::context<sb::philox4x32, sb::fast_atomic, sb::shuffled> ctx{0, sb::shuffled{1}};
      CHECK(difference(computed(ctx, p, p.blank()), p.c.memory) == "");
      CHECK((test::current_mode() == mode));
    }
  }
}

TEST_CASE("a row's product is the same alone and in any batch") {
  constexpr std::size_t k = 600;
  constexpr std::size_t n = 70;
  const std::vector<float> row = test::order_sensitive<float>(k, 1);
  const std::vector<float> b = test::order_sensitive<float>(k * n, 2);
  const std::vector<float> expected = reference::matmul(row, b, 1, k, n);
  constexpr unsigned many = 256 + 3840 / test::thrift;
  std::vector<float> rows = test::order_sensitive<float>(many * k, 3);
  for (const std::size_t m : {1U, 3U, 255U, 256U, many}) {
    for (const bool by_columns : {false, true}) {
      CAPTURE(m);
      const auto a = by_columns ? sb::matrix_view{rows.data(), k, m}.transposed()
                                : sb::matrix_view{rows.data(), m, k};
      for (std::size_t p = 0; p < k; ++p) a(m * 2 / 3, p) = row[p];
      std::vector<float> c(m * n);
      sb::matmul(a, sb::matrix_view{b.data(), k, n}, sb::matrix_view{c.data(), m, n});
      CHECK(difference(std::span{c}.subspan(m * 2 / 3 * n, n), expected) == "");
    }
  }
}

TEST_CASE("one matrix serves a whole batch, and a stride of 0 repeats a row") {
  const std::vector<float> a{1, 2};
  const std::vector<float> b{1, 2, 3, 4, 5, 6, 7, 8};
  std::vector<float> c(8);
  sb::matmul(sb::matrix_view{a.data(), 2, 2, 0, 1},
             sb::matrix_batch{sb::matrix_view{b.data(), 2, 2}, 2}.transposed(),
             sb::matrix_batch{sb::matrix_view{c.data(), 2, 2}, 2});
  CHECK(c == std::vector<float>{5, 11, 5, 11, 17, 23, 17, 23});
}

TEST_CASE("ranges count as columns, and strict values as plain ones") {
  const std::vector<float> a = test::order_sensitive<float>(3 * std::size_t{600}, 1);
  const std::vector<float> b = test::order_sensitive<float>(600, 2);
  std::vector<float> expected(3);
  sb::matmul(sb::matrix_view{a.data(), 3, 600}, sb::matrix_view{b.data(), 600, 1},
             sb::matrix_view{expected.data(), 3, 1});

  const std::vector<sb::strict<float>> strict_a(a.begin(), a.end());
  const sb::matrix_view matrix{strict_a.data(), 3, 600};
  std::vector<sb::strict<float>> c(3);
  sb::matmul(matrix, b, c);
  for (std::size_t i = 0; i < 3; ++i) CHECK(test::bits_of(c[i]) == test::bits_of(expected[i]));
  CHECK(message_of([&] { sb::matmul(matrix, expected, c); }) ==
        "samebits::matmul: a is 3 x 600 and b is 3 x 1; a needs a column for each row of b");
}

TEST_CASE("matmul allocates only until its scratch memory is large enough") {
  std::vector<floats> step;
  for (const char* orders : {"NNN", "NTN", "TNN"}) {
    step.emplace_back(product_sizes{64, 8, 256, orders});
    step.emplace_back(product_sizes{64, 300, 200, orders});
  }
  const sb::context<> ctx{0, sb::threads{3}};
  std::thread{[&] {
    std::vector<float> c = step[1].blank();
    const test::failing_allocation failure{1};
    CHECK_THROWS_AS(
        sb::matmul(ctx, step[1].a.over(step[1].a.memory.data(), 1),
                   step[1].b.over(step[1].b.memory.data(), 1), step[1].c.over(c.data(), 1)),
        std::bad_alloc);
    CHECK(difference(c, step[1].blank()) == "");
    for (int round = 0; round < 4; ++round) {
      const std::size_t before = test::heap_used().aligned_calls;
      for (floats& p : step) CHECK(difference(computed(ctx, p, p.blank()), p.c.memory) == "");
      CHECK((test::heap_used().aligned_calls != before) == (round == 0));
    }
  }}.join();
}

TEST_CASE("matmul may be called from a task of another matmul's schedule") {
  struct nesting {
    floats* inner;
    void for_each(std::size_t tasks, const std::function<void(std::size_t)>& body) const {
      for (std::size_t i = 0; i < tasks; ++i) {
        body(i);
        CHECK(difference(computed(sb::context<>{}, *inner, inner->blank()), inner->c.memory) == "");
      }
    }
    static std::size_t concurrency() { return 4; }
  };
  floats inner{{30, 600, 70, "NTN"}};
  floats outer{{4, 40'000, 4}};
  const sb::context<sb::philox4x32, sb::fixed_tree, nesting> ctx{0, nesting{&inner}};
  CHECK(difference(computed(ctx, outer, outer.blank()), outer.c.memory) == "");
}

TEST_CASE("matmul refuses bad arguments, and writes nothing") {
  std::vector<float> memory(200, 1.0F);
  const auto at = [&](int first, auto... sizes) {
    return sb::matrix_view{memory.data() + first, sizes...};
  };
  const auto refusal = [](const auto& a, const auto& b, const auto& c) {
    return message_of([&] { sb::matmul(a, b, c); });
  };
  const auto a = at(0, 2, 3);
  const auto b = at(50, 3, 4);
  const auto c = at(100, 2, 4);
  CHECK(refusal(a, at(50, 4, 4), c) ==
        "samebits::matmul: a is 2 x 3 and b is 4 x 4; a needs a column for each row of b");
  CHECK(refusal(a, b, c.transposed()) == "samebits::matmul: c is 4 x 2 but must be 2 x 4");
  CHECK(refusal(a, b, at(5, 2, 4)) ==
        "samebits::matmul: c overlaps a at a distance of 20 bytes; they must be apart");
  CHECK(refusal(a, b, at(43, 2, 4)) ==
        "samebits::matmul: c overlaps b at a distance of -28 bytes; they must be apart");
  CHECK(refusal(a, b, at(100, 2, 4, 3, 1)) ==
        "samebits::matmul: elements of c share memory: it is 2 x 4 with strides 3 and 1");
  const auto batch = [](auto first, int count, int stride) {
    return sb::matrix_batch{first, count, stride};
  };
  CHECK(refusal(batch(a, 3, 6), batch(b, 2, 0), batch(c, 2, 8)) ==
        "samebits::matmul: a has 3 matrices but c has 2");
  CHECK(refusal(batch(a, 2, 6), batch(b, 2, 50), batch(c, 2, 8)) ==
        "samebits::matmul: c overlaps b at a distance of 200 bytes; they must be apart");
  CHECK(refusal(batch(a, 2, 6), batch(b, 2, 0), batch(c, 2, 7)) ==
        "samebits::matmul: elements of c share memory: it is 2 x 2 x 4 with strides 7, 4 and 1");
  CHECK(memory == std::vector<float>(200, 1.0F));

  // Empty products touch nothing, and columns of one array are apart.
  sb::matmul(at(0, 0, 3), b, sb::matrix_view<float>{nullptr, 0, 4});
  sb::matmul(batch(a, 0, 6), batch(b, 0, 0), batch(c, 0, 8));
  CHECK(memory == std::vector<float>(200, 1.0F));
  sb::matmul(at(0, 2, 7).column_slice(0, 3), b, at(0, 2, 7).column_slice(3, 4));
  CHECK(difference(std::span{memory}.first(15),
                   std::vector<float>{1, 1, 1, 3, 3, 3, 3, 1, 1, 1, 3, 3, 3, 3, 1}) == "");
}

TEST_CASE("views refuse sizes that are negative or overflow") {
  float x = 0;
  const auto view = [&](auto... sizes) {
    return message_of([&] { return sb::matrix_view{&x, sizes...}; });
  };
  constexpr std::uint64_t huge = std::uint64_t{1} << 32;
  CHECK(view(-1, 2) == "samebits::matrix_view: the number of rows is negative: -1");
  CHECK(view(1, short{-2}) == "samebits::matrix_view: the number of columns is negative: -2");
  CHECK(view(1, 2, -3L, 1) == "samebits::matrix_view: the row stride is negative: -3");
  CHECK(view(1, 2, 2, -1) == "samebits::matrix_view: the column stride is negative: -1");
  CHECK(view(huge, huge, 0, 0) ==
        "samebits::matrix_view: the size overflows: 4294967296 x 4294967296 with strides 0 and 0");
  CHECK(view(3, 1, huge << 28, 1) ==
        "samebits::matrix_view: the size overflows: 3 x 1 with strides 1152921504606846976 and 1");
  CHECK(message_of([] { return sb::matrix_view<float>{nullptr, 2, 3}; }) ==
        "samebits::matrix_view: the pointer is null for 2 x 3 elements");
  const sb::matrix_view one{&x, 1, 1};
  CHECK(message_of([&] { return one.row_slice(1, 1); }) ==
        "samebits::matrix_view::row_slice: the slice passes the end: 1 from 1 of 1");
  CHECK(message_of([&] { return sb::matrix_batch{one, -4}; }) ==
        "samebits::matrix_batch: the count is negative: -4");
  CHECK(message_of([&] { return sb::matrix_batch{one, huge, huge}; }) ==
        "samebits::matrix_batch: the size overflows: 4294967296 matrices of 1 x 1 with stride "
        "4294967296");
}

TEST_CASE("two views overlap exactly if they share a byte") {
  std::vector<double> memory(200);
  test::dice roll{5};
  const auto any = [&]<class T>(T* data) {
    return sb::matrix_batch{sb::matrix_view{data + roll.below(30), roll.below(5), roll.below(5),
                                            roll.below(14), roll.below(14)},
                            roll.below(3) + 1, roll.below(40)};
  };
  // Counts the elements on each pair of bytes.
  const auto marks = [&](const auto& batch) {
    std::vector<int> marked(4 * memory.size());
    const std::size_t size = batch.first().size();
    for (std::size_t i = 0; i < batch.count() * size; ++i) {
      const auto& element =
          batch[i / size](i % size / batch.first().columns(), i % batch.first().columns());
      const auto first = static_cast<std::size_t>(reinterpret_cast<const char*>(&element) -
                                                  reinterpret_cast<char*>(memory.data()));
      for (std::size_t at = 0; at < sizeof element; at += 2) ++marked[(first + at) / 2];
    }
    return marked;
  };
  for (int i = 0; i < 5000; ++i) {
    const auto wide = any(reinterpret_cast<float*>(memory.data()));
    const auto narrow = any(reinterpret_cast<sb::half*>(memory.data()));
    const std::vector<int> x = marks(wide);
    const std::vector<int> y = marks(narrow);
    bool shared = false;
    bool repeated = false;
    for (std::size_t at = 0; at < x.size(); ++at) {
      shared = shared || x[at] * y[at] != 0;
      repeated = repeated || x[at] > 1;
    }
    CHECK(sb::detail::overlap(sb::detail::footprint_of(wide), sb::detail::footprint_of(narrow)) ==
          shared);
    CHECK(sb::detail::overlaps_itself(sb::detail::footprint_of(wide)) == repeated);
  }
}

}  // namespace matmul_test
