#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <new>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <samebits/schedule/shuffled.hpp>
#include <samebits/schedule/threads.hpp>

#include "scatter/cases.hpp"
#include "support/allocations.hpp"
#include "support/environment.hpp"
#include "support/fp_modes.hpp"
#include "support/isas.hpp"

namespace scatter_test {
namespace {

using test::message_of;

const golden::platform<sb::threads, std::vector> alone{sb::threads{1}};
const golden::platform<sb::threads, std::vector> team{sb::threads{9}};
const golden::platform<sb::shuffled, std::vector> hostile{sb::shuffled{1}};

/// One thread under each instruction set, and then the hostile order.
template <class Check>
void everywhere(const Check& check) {
  test::for_each_isa([&] { check(alone); });
  check(hostile);
}

TEST_CASE("a million values go into one, a thousand or a million cells") {
  for (const std::size_t cells : {1U, 1000U, 1'000'000U}) {
    for (const law kind : {law::uniform, law::zipf}) {
      if (cells == 1 && kind == law::zipf) continue;
      CAPTURE(cells);
      check_floats(problem_of<float>(indices(1'000'000 / test::thrift, cells, kind), cells), alone,
                   team);
    }
  }
}

TEST_CASE("40,960 rows of 128 go into 399 rows, and then all into row 0") {
  check_floats(problem_of<float>(indices(40'960 / test::thrift, 399), 399, 128), alone, team);
  check_floats(problem_of<float>(indices(40'960 / test::thrift, 1), 399, 128), alone, team);
}

TEST_CASE("groups of every size have their own trees, in rows of any width") {
  const std::vector<std::size_t> sizes = test::boundary_sizes(256);
  for (const std::size_t width : {1U, 2U, 15U, 16U, 33U, 259U}) {
    CAPTURE(width);
    const auto p = problem_of<float>(groups_of(sizes), sizes.size(), width);
    everywhere([&](const auto& on) { check_floats(p, on); });
    if (width > 16) continue;
    const auto q = problem_of<double>(p.index, sizes.size(), width);
    const std::vector<double> tree = expected<sb::fixed_tree>(q);
    const std::vector<double> exact = expected<sb::exact>(q);
    test::for_each_isa([&] {
      CHECK(difference(added<sb::fixed_tree>(alone, q), tree) == "");
      CHECK(difference(added<sb::exact>(alone, q), exact) == "");
    });
  }
}

TEST_CASE("any number of values goes into any number of cells") {
  test::dice roll{11};
  for (std::uint64_t round = 0; round < 60; ++round) {
    const std::size_t count = 1 + roll.size(16);
    const std::size_t cells = 1 + roll.size(19);
    const std::size_t unused = roll.below(100);
    CAPTURE(count);
    CAPTURE(cells);
    auto index = indices(count, cells, round % 2 == 0 ? law::uniform : law::zipf, round);
    for (std::int32_t& cell : index) cell += static_cast<std::int32_t>(unused);
    const auto p = problem_of<float>(index, cells + unused, round % 5 == 0 ? 2 : 1);
    const std::vector<float> tree = expected<sb::fixed_tree>(p);
    CHECK(difference(added<sb::fixed_tree>(alone, p), tree) == "");
    CHECK(difference(added<sb::fixed_tree>(decltype(hostile){sb::shuffled{round}}, p), tree) == "");
  }
}

TEST_CASE("few values for each cell have their trees, up to and past the depth of the layers") {
  for (const std::size_t usual : {1U, 3U, 9U}) {
    for (const std::size_t most : {4U, 5U, 8U, 9U, 16U, 17U, 25U, 32U, 33U}) {
      CAPTURE(usual);
      CAPTURE(most);
      std::vector<std::size_t> sizes(203, usual);
      sizes[5] = sizes[201] = 0;
      sizes[40] = most - 1;
      sizes[41] = sizes[202] = most;
      const auto p = problem_of<float>(groups_of(sizes), sizes.size());
      const auto q = problem_of<double>(p.index, sizes.size());
      test::for_each_isa([&] {
        CHECK(difference(added<sb::fixed_tree>(alone, p), expected<sb::fixed_tree>(p)) == "");
        CHECK(difference(added<sb::fixed_tree>(alone, q), expected<sb::fixed_tree>(q)) == "");
      });
    }
  }
}

/// The trees of floats and of doubles, some of which are special, in cells from 3 on.
void check_trees_of(std::vector<std::int32_t> index, std::size_t cells) {
  for (std::int32_t& cell : index) cell += 3;
  const auto check = [&]<class T>(T /*type*/) {
    auto p = problem_of<T>(index, cells + 5);
    const std::vector<T> edges = test::edge_values<T>();
    for (std::size_t k = 0; cells > 200 && k < edges.size(); ++k) {
      p.values[k * 37 % index.size()] = p.out[k * 41 % cells] = edges[k];
    }
    const std::vector<T> trees = expected<sb::fixed_tree>(p);
    everywhere(
        [&](const auto& on) { CHECK(difference(added<sb::fixed_tree>(on, p), trees) == ""); });
  };
  check(0.0F);
  check(0.0);
}

TEST_CASE("cells that fill their slots, once or many times, have their trees") {
  const std::vector<std::size_t> some{0, 7, 8, 9, 15, 16, 17, 31, 32, 33, 64, 65, 513, 1024, 1057};
  check_trees_of(groups_of(some), some.size());
  check_trees_of(groups_of({1, 40'000, 0, 1024}), 4);
  // Layers of each depth, and rows on both sides of the spans at which they get shorter.
  for (const auto& [cells, usual] :
       {std::pair{4000U, 1U}, {4000U, 3U}, {2000U, 9U}, {2048U, 16U}, {2049U, 16U}, {4097U, 16U}}) {
    CAPTURE(cells);
    CAPTURE(usual);
    std::vector<std::size_t> sizes(cells - some.size(), usual);
    sizes.insert(sizes.begin() + 100, some.begin(), some.end());
    check_trees_of(groups_of(sizes), cells);
  }
}

TEST_CASE("indices that roughly ascend have their trees, also with a gap or a stray") {
  constexpr std::size_t count = 20'001;
  std::vector<std::int32_t> index = indices(count, 300);
  for (std::size_t i = 0; i < count; ++i) {
    index[i] += static_cast<std::int32_t>(i / 300 * 300 + (i < 9000 ? 0 : 9000));
  }
  check_trees_of(index, 30'000);
  check_floats(problem_of<float>(index, 30'000), alone, hostile);
  index[count / 4] = 0;
  check_trees_of(index, 30'000);
  index.front() = 29'999;
  index.back() = 0;
  check_trees_of(index, 30'000);
}

TEST_CASE("rows of floats are exact on both sides of the range that a double holds") {
  // With the 31 large values the speck is just within 53 bits, or just past them. They then cancel.
  constexpr std::size_t width = 16;
  for (const float speck : {0x1.000002p-23F, 0x1.000002p-24F, 0x1.000002p-25F, 0x1.000002p-26F}) {
    problem<std::int32_t, float> p{std::vector<std::int32_t>(63), std::vector<float>(width, speck),
                                   std::vector<float>(width), width};
    p.values.insert(p.values.end(), 31 * width, 0x1.fffffep0F);
    p.values.insert(p.values.end(), 31 * width, -0x1.fffffep0F);
    everywhere([&](const auto& on) {
      CHECK(difference(added<sb::exact>(on, p), std::vector<float>(width, speck)) == "");
    });
  }
  test::for_each_isa([] {
    check_edge_values<sb::exact, float>(alone, width + 1);
    check_cancellation<float>(alone, width);
  });
}

TEST_CASE("rows wider than the kernel's memory are added in strips") {
  const auto p = problem_of<float>(groups_of({1, 40, 0, 3}), 4, 4099);
  everywhere([&](const auto& on) { check_floats(p, on); });
}

TEST_CASE("integers are added in out's type, which may be wider") {
  const std::vector<std::int32_t> index(300, 1);
  const std::vector<std::int8_t> values(2 * index.size(), -100);
  const std::span<const std::int8_t> column{values.data(), index.size()};
  everywhere([&](const auto& on) {
    const auto ctx = context_of<sb::fixed_tree>(on);
    std::vector<std::int32_t> out(4, 7);
    sb::scatter_add(ctx, index, column, out);
    CHECK(out == std::vector{7, -29'993, 7, 7});
    sb::scatter_add(ctx, index, sb::matrix_view{values.data(), index.size(), 2},
                    sb::matrix_view{out.data(), 2, 2});
    CHECK(out == std::vector{7, -29'993, -29'993, -29'993});
    sb::scatter_add(ctx, index, sb::matrix_view{values.data(), 2, index.size()}.transposed(),
                    sb::matrix_view{out.data(), 2, 2});
    CHECK(out == std::vector{7, -29'993, -59'993, -59'993});
    sb::histogram(ctx, index, sb::even_bins{0, 4}, column, out);
    CHECK(out == std::vector{0, -30'000, 0, 0});
  });
}

/// Lets each of the allocations of `call(out)` fail in turn. Returns `out` after the call that
/// ends.
template <class Call>
std::vector<float> despite_lack_of_memory(const std::vector<float>& before, const Call& call) {
  for (int nth = 1;; ++nth) {
    std::vector<float> out = before;
    try {
      const test::failing_allocation failure{nth};
      call(out);
      return out;
    } catch (const std::bad_alloc&) {
      REQUIRE(difference(out, before) == "");
    }
  }
}

template <class Reduction, class Platform>
void check_lack_of_memory(const Platform& on) {
  const auto ctx = context_of<Reduction>(on);
  for (const std::size_t cells : {3U, 20'000U, 80'000U}) {
    CAPTURE(cells);
    auto index = indices(9000, cells, cells == 20'000 ? law::uniform : law::zipf);
    // Later buckets are the larger ones.
    for (std::int32_t& cell : index) cell = static_cast<std::int32_t>(cells) - 1 - cell;
    for (const std::size_t width : {1U, 2U}) {
      const auto p = problem_of<float>(index, cells, width);
      const auto call = [&](std::vector<float>& out) {
        if (width == 1) return sb::scatter_add(ctx, index, p.values, out);
        sb::scatter_add(ctx, index, sb::matrix_view{p.values.data(), index.size(), width},
                        sb::matrix_view{out.data(), cells, width});
      };
      CHECK(difference(despite_lack_of_memory(p.out, call), added<Reduction>(on, p)) == "");
    }
  }
}

TEST_CASE("a lack of memory leaves the cells as they were") {
  check_lack_of_memory<sb::fixed_tree>(alone);
  check_lack_of_memory<sb::fixed_tree>(hostile);
  check_lack_of_memory<sb::exact>(hostile);

  const std::vector<float> x(3000, 0.75F);
  const auto bin = [&](std::vector<float>& out) {
    sb::histogram(hostile.context(), x, sb::even_bins{0, 1}, x, out);
  };
  CHECK(despite_lack_of_memory({7, 7}, bin) == std::vector<float>{0, 2250});
}

TEST_CASE("rows of an earlier shape allocate nothing, whatever their indices") {
  constexpr std::size_t count = 5000;
  constexpr std::size_t cells = 90'000;
  const std::vector<float> values(16 * count, 1);
  std::vector<float> out(16 * cells);
  const auto check = [&](const auto& ctx) {
    sb::detail::keep_scratch(0);
    sb::detail::trim_workspace(0);
    for (const std::size_t used : {1U, 700U, 30'000U, 90'000U}) {
      for (const law kind : {law::uniform, law::zipf}) {
        const auto index = indices(count, used, kind);
        const std::size_t allocations = test::allocations_in([&] {
          sb::scatter_add(ctx, index, sb::matrix_view{values.data(), count, 16},
                          sb::matrix_view{out.data(), cells, 16});
        });
        CHECK((allocations != 0) == (used == 1 && kind == law::uniform));
      }
    }
  };
  check(alone.context());
  check(team.context());
  check(context_of<sb::exact>(hostile));
}

TEST_CASE("a schedule may run more tasks at once than it said") {
  struct understating : sb::threads {
    static std::size_t concurrency() { return 2; }
  };
  const auto p = problem_of<float>(indices(400'000, 400'000, law::zipf), 400'000);
  const sb::context<sb::philox4x32, sb::fixed_tree, understating> ctx{0, {sb::threads{8}}};
  std::vector<float> out = p.out;
  sb::scatter_add(ctx, p.index, p.values, out);
  CHECK(difference(out, added<sb::fixed_tree>(alone, p)) == "");
}

TEST_CASE("strided groups may be longer than a tile") {
  const auto p = problem_of<float>(groups_of({1, 1023, 1024, 0, 1025, 2, 5000}), 7);
  const auto by_columns = [&](const auto& ctx) {
    std::vector<float> out = p.out;
    sb::scatter_add(ctx, p.index, sb::matrix_view{p.values.data(), p.index.size(), 1},
                    sb::matrix_view{out.data(), out.size(), 1});
    return out;
  };
  CHECK(difference(by_columns(alone.context()), expected<sb::fixed_tree>(p)) == "");
  CHECK(difference(by_columns(hostile.context()), expected<sb::fixed_tree>(p)) == "");
  CHECK(difference(by_columns(context_of<sb::exact>(hostile)), expected<sb::exact>(p)) == "");
}

TEST_CASE("cells past 2^32 are told apart, without a table of that size") {
  constexpr std::uint64_t far = std::uint64_t{1} << 32;
  const std::vector<std::uint64_t> index{far << 9, 5, far + 5, far - 1, 5, far + 5, far << 9};
  const sb::detail::executor on;
  const sb::detail::index_limit limit{sb::range_view{index.data(), far << 10}};
  std::vector<std::uint64_t> winners;
  group_by_cell(on, sb::detail::checked_indices{on, index.data(), index.size(), limit},
                sb::detail::source_positions{},
                sb::detail::last_item_sink{1, [&](std::size_t i, std::size_t cell) {
                                             winners.insert(winners.end(), {cell, i});
                                           }});
  CHECK(winners == std::vector<std::uint64_t>{5, 4, far - 1, 3, far + 5, 5, far << 9, 6});
}

TEST_CASE("zeros, subnormals, infinities and NaN follow the definitions") {
  for (const std::size_t width : {1U, 2U}) {
    test::for_each_isa([&] {
      check_edge_values<sb::fixed_tree, float>(alone, width);
      check_edge_values<sb::exact, float>(alone, width);
      check_edge_values<sb::exact, double>(alone, width);
      check_edge_values<sb::fast_atomic, float>(alone, width);
    });
    check_cancellation<float>(hostile, width);
    check_cancellation<float>(alone, width);
    check_cancellation<double>(alone, width);
  }
}

TEST_CASE("a sum that a double holds and a float does not is rounded once to 16 bits") {
  const problem<std::int32_t, sb::bfloat16> p{
      {0, 0},
      converted<sb::bfloat16>(std::vector<float>{0x1p-8F, 0x1p-8F, 0x1p-40F, 0}),
      converted<sb::bfloat16>(std::vector<float>{1, 1}),
      2};
  test::for_each_isa([&] {
    CHECK(converted<float>(added<sb::exact>(alone, p)) == std::vector<float>{1 + 0x1p-7F, 1});
  });
}

TEST_CASE("fast_atomic adds every value, and takes the tree on request") {
  for (const std::size_t cells : {1U, 50U, 100'000U}) {
    check_fast_atomic(alone, 100'000, cells, 1);
    check_fast_atomic(team, 100'000, cells, 1);
  }
  check_fast_atomic(team, 5000, 50, 20);
  check_fast_atomic(alone, 1003, 600'000, 1);
  everywhere([](const auto& on) {
    for (const std::size_t count : {3U, 799U, 800U, 13'001U}) check_fast_atomic(on, count, 50, 1);
    for (const std::size_t width : {2U, 32U, 75U}) check_fast_atomic(on, 300, 9000, width);
  });
  test::for_each_isa([] { check_edge_values<sb::fast_atomic, float>(alone, 75); });
  sb::enable_determinism();
  for (const std::size_t width : {1U, 3U}) {
    const auto p = problem_of<float>(indices(5000, 7), 7, width);
    CHECK(difference(added<sb::fast_atomic>(alone, p), expected<sb::fixed_tree>(p)) == "");
  }
  sb::enable_determinism(false);
}

TEST_CASE("a bad index is found wherever it lies, and nothing is written") {
  const auto check = [](const auto& ctx, std::size_t count, std::size_t at, std::int32_t bad) {
    std::vector<std::int32_t> index = indices(count, 4);
    index[at] = bad;
    std::vector<float> out(4, 7);
    const std::string message =
        message_of([&] { sb::scatter_add(ctx, index, std::vector<float>(count, 1), out); });
    CHECK(message.starts_with("samebits::scatter_add: index[" + std::to_string(at) + "] is "));
    CHECK(out == std::vector<float>(4, 7));
  };
  everywhere([&](const auto& on) {
    for (const std::int32_t bad : {-1, 4}) {
      for (std::size_t at = 0; at < 70; ++at) check(on.context(), 70, at, bad);
      for (const std::size_t at : {0U, 1023U, 1024U, 2999U}) {
        check(context_of<sb::fast_atomic>(on), 3000, at, bad);
      }
    }
  });
}

TEST_CASE("16-bit floats are added as float, and rounded once") {
  for (const std::size_t width : {1U, 21U}) {
    test::for_each_isa([&] {
      check_16_bits<sb::fixed_tree, sb::half, sb::half>(alone, width);
      check_16_bits<sb::fast_atomic, sb::half, sb::half>(alone, width);
      check_16_bits<sb::exact, sb::bfloat16, sb::bfloat16>(alone, width);
    });
    check_16_bits<sb::fixed_tree, sb::half, sb::half>(hostile, width);
    check_16_bits<sb::fixed_tree, sb::half, float>(alone, width);
    check_bfloat16_rounds_once<sb::bfloat16>(alone, width);
  }
}

TEST_CASE("integers wrap, and an index may be of any integer type") {
  for (const std::size_t width : {1U, 37U}) {
    for (const std::size_t count : {150U, 9000U}) {
      const problem<std::uint8_t, std::int16_t> p{indices<std::uint8_t>(count, 256, law::zipf),
                                                  order_sensitive<std::int16_t>(count * width),
                                                  order_sensitive<std::int16_t>(256 * width, 2),
                                                  width};
      everywhere([&](const auto& on) {
        CHECK(difference(added<sb::exact>(on, p), expected<sb::exact>(p)) == "");
      });
    }
  }
}

TEST_CASE("matrices may have any strides") {
  check_strides<sb::fixed_tree>(alone);
  check_strides<sb::fixed_tree>(hostile);
  check_strides<sb::exact>(alone);

  const std::vector<float> row{1, 2};
  std::vector<float> out(4);
  sb::scatter_add(alone.context(), std::vector<std::int32_t>{1, 0, 1},
                  sb::matrix_view{row.data(), 3, 2, 0, 1}, sb::matrix_view{out.data(), 2, 2});
  CHECK(out == std::vector<float>{1, 2, 2, 4});
}

TEST_CASE("ranges need not be contiguous, and may hold strict numbers") {
  const auto p = problem_of<float>(indices(3000, 40), 40);
  const std::deque<std::uint64_t> index(p.index.begin(), p.index.end());
  const std::vector<sb::strict<float>> values(p.values.begin(), p.values.end());
  std::deque<sb::strict<float>> out(p.out.begin(), p.out.end());
  sb::scatter_add(alone.context(), index, values, out);
  CHECK(difference(out, expected<sb::fixed_tree>(p)) == "");
}

/// Adds from left to right.
struct in_order {
  static constexpr bool reproducible = true;

  template <class T>
  struct accumulator {
    T total = 0;

    void add(std::span<const T> values, std::uint64_t /*offset*/) {
      for (const T value : values) total += value;
    }
    void merge(const accumulator& other) { total += other.total; }
    [[nodiscard]] T result() const { return total; }
  };
};

TEST_CASE("a user's reduction sums each cell's values") {
  for (const std::size_t width : {1U, 3U}) {
    const auto p = problem_of<float>(indices(500, 20, law::zipf), 20, width);
    const auto add = [](float cell, const std::vector<float>& addends) {
      in_order::accumulator<float> sum;
      sum.add(addends, 0);
      return cell + sum.total;
    };
    CHECK(difference(added<in_order>(alone, p),
                     reference::scatter_with(p.index, p.values, p.out, width, add)) == "");
  }
}

TEST_CASE("under a user's reduction too, a lack of memory leaves the cells as they were") {
  const auto ctx = context_of<in_order>(alone);
  const std::vector<std::int32_t> index{2, 0, 2, 1};
  const std::vector<float> values(4, 1);
  const auto add_values = [&](std::vector<float>& out) {
    sb::scatter_add(ctx, index, values, out);
  };
  CHECK(despite_lack_of_memory({7, 7, 7}, add_values) == std::vector<float>{8, 8, 9});
  const auto add_rows = [&](std::vector<float>& out) {
    sb::scatter_add(ctx, index, sb::matrix_view{values.data(), 4, 1},
                    sb::matrix_view{out.data(), 3, 1});
  };
  CHECK(despite_lack_of_memory({7, 7, 7}, add_rows) == std::vector<float>{8, 8, 9});
}

TEST_CASE("in scatter the last value wins, whatever its type") {
  for (const std::size_t cells : {1U, 100U, 200'000U}) {
    check_scatter(alone, 70'000, cells);
    check_scatter(team, 70'000, cells);
    check_scatter(hostile, 300, cells);
  }
  std::vector<std::string> names{"x", "y", "z"};
  sb::scatter(hostile.context(), std::vector<std::int32_t>{2, 0, 2, 2},
              std::vector<std::string>{"a", "b", "c", "d"}, names);
  CHECK(names == std::vector<std::string>{"b", "y", "d"});
}

/// Element i is (i + 1) / 3, computed when it is read.
struct thirds {
  using value_type = float;
  using difference_type = std::int64_t;

  std::int64_t position = 0;

  float operator*() const { return (sb::strict<float>{position + 1} / 3).value(); }
  float operator[](std::int64_t i) const { return *(*this + i); }
  thirds operator+(std::int64_t i) const { return {position + i}; }
};

TEST_CASE("scatter reads computed values in the default mode") {
  for (const test::fp_mode& mode : test::fp_modes) {
    const test::in_mode scope{mode};
    everywhere([](const auto& on) {
      std::vector<float> out(2);
      sb::scatter(on.context(), std::vector<std::int32_t>{1, 0}, sb::range_view{thirds{}, 2}, out);
      CHECK(difference(out, std::vector<float>{0x1.555556p-1F, 0x1.555556p-2F}) == "");
    });
  }
}

void check_histogram_refuses(const std::string& setting) {
  const std::vector<float> x(100'000, 0.5F);
  std::vector<float> out{7, 7};
  const sb::context<sb::philox4x32, sb::fast_atomic> ctx;
  const std::string message =
      message_of([&] { sb::histogram(ctx, x, sb::even_bins{0, 1}, x, out); });
  CHECK(message.find(setting) != std::string::npos);
  CHECK(difference(out, std::vector<float>{7, 7}) == "");
}

TEST_CASE_WITH_ENVIRONMENT("SAMEBITS_DETERMINISTIC=true") {
  check_histogram_refuses("SAMEBITS_DETERMINISTIC");
}
TEST_CASE_WITH_ENVIRONMENT("SAMEBITS_ISA=sse") { check_histogram_refuses("SAMEBITS_ISA"); }
TEST_CASE_WITH_ENVIRONMENT("SAMEBITS_THREADS=all") { check_histogram_refuses("SAMEBITS_THREADS"); }

TEST_CASE("a histogram adds the weights of each bin") {
  test::for_each_isa([] { check_histograms<sb::fixed_tree>(alone, 3000); });
  check_histograms<sb::fixed_tree>(hostile, 300);
  check_histograms<sb::exact>(alone, 300);

  const std::vector<float> x = order_sensitive<float>(1001, 5, 2);
  std::vector<float> out(7);
  test::for_each_isa([&] {
    sb::histogram(alone.context(), x, sb::even_bins{-3, 0.7}, x, out);
    CHECK(difference(out, reference::histogram(x, reference::even_edges(-3, 0.7, 7), x)) == "");
  });
}

TEST_CASE("a histogram counts, and compares integers of one type exactly") {
  constexpr std::int64_t big = std::int64_t{1} << 60;
  std::vector<std::int64_t> x{big - 1, big + 4, big + 1};
  for (int i = 0; i < 100; ++i) x.insert(x.end(), {big, big + 3});
  std::vector<std::int16_t> counts{9, 9};
  sb::histogram(hostile.context(), x, std::vector<std::int64_t>{big, big + 1, big + 3}, counts);
  CHECK(counts == std::vector<std::int16_t>{100, 101});
}

TEST_CASE("empty input changes nothing") { check_empty_input(alone); }

TEST_CASE("the first bad index or edge is named, and nothing is written") {
  check_bad_indices<sb::fixed_tree>(hostile);
  check_bad_indices<sb::fast_atomic>(alone);
  check_bad_edges(alone);

  std::vector<float> out(2);
  CHECK(message_of([&] {
          sb::scatter(alone.context(), std::vector<std::uint64_t>{0, ~std::uint64_t{0}},
                      std::vector<float>(2), out);
        }) == "samebits::scatter: index[1] is 18446744073709551615, but out has 2 elements");
}

TEST_CASE("mismatched and overlapping arguments are refused") {
  const auto ctx = alone.context();
  const std::vector<std::int32_t> index(4);
  std::vector<float> memory(16, 1);
  const std::span<float> all{memory};
  const auto rows = [&](std::size_t first, std::size_t columns, std::size_t stride) {
    return sb::matrix_view{&memory[first], 4, columns, stride, 1};
  };
  CHECK(message_of([&] { sb::scatter_add(ctx, index, all.first(3), all.last(2)); }) ==
        "samebits::scatter_add: index has 4 elements but values has 3");
  CHECK(message_of([&] { sb::scatter_add(ctx, index, all.first(4), all.subspan(3)); }) ==
        "samebits::scatter_add: out overlaps values at a distance of 12 bytes; they must be apart");
  CHECK(message_of([&] { sb::scatter_add(ctx, index, rows(0, 2, 2), rows(8, 1, 1)); }) ==
        "samebits::scatter_add: values has 2 columns but out has 1");
  CHECK(message_of([&] { sb::scatter_add(ctx, index, rows(0, 2, 2), rows(8, 2, 1)); }) ==
        "samebits::scatter_add: elements of out share memory: it is 4 x 2 with strides 1 and 1");
  CHECK(message_of([&] { sb::scatter(ctx, index, rows(0, 2, 4), rows(1, 2, 4)); }) ==
        "samebits::scatter: out overlaps values at a distance of 4 bytes; they must be apart");
  std::vector<std::int32_t> cells(4);
  CHECK(message_of([&] { sb::scatter(ctx, cells, index, cells); }) ==
        "samebits::scatter: out overlaps index at a distance of 0 bytes; they must be apart");

  const std::vector<double> x(4);
  const sb::even_bins bins{0, 1};
  CHECK(message_of([&] { sb::histogram(ctx, x, bins, all.first(3), all.last(2)); }) ==
        "samebits::histogram: x has 4 elements but weights has 3");
  CHECK(message_of([&] { sb::histogram(ctx, x, bins, all.first(4), all.last(0)); }) ==
        "samebits::histogram: out is empty; a histogram has at least one bin");
  CHECK(message_of([&] { sb::histogram(ctx, x, bins, all.first(4), all.first(2)); }) ==
        "samebits::histogram: out overlaps weights at a distance of 0 bytes; they must be apart");
  CHECK(message_of([] { return sb::even_bins{2, 2}; }) ==
        "samebits::even_bins: low is 2 and high is 2; low must be below high, by a finite amount");
  CHECK(message_of([] { return sb::even_bins{-1e308, 1e308}; }).starts_with("samebits::even_bins"));
  CHECK(memory == std::vector<float>(16, 1));

  sb::scatter_add(ctx, index, rows(0, 2, 4), rows(2, 2, 4));  // side by side is apart
  CHECK(memory[2] == 5);
}

}  // namespace
}  // namespace scatter_test
