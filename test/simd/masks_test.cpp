// The vector layer's masks and partial accesses, lane by lane against the language's operators.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include "simd/probes.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"

namespace masks_test {
namespace {

namespace probe = samebits::detail::probe;

template <class T>
bool same_bits(const T* a, const T* b, std::size_t count) {
  return std::memcmp(static_cast<const void*>(a), b, count * sizeof(T)) == 0;
}

/// Values that a comparison of the wrong kind, sign or width would put in another order.
template <class T>
std::vector<T> hard_values() {
  using limits = std::numeric_limits<T>;
  std::vector<T> values{0, 1, limits::lowest(), limits::max(), limits::max() / 2 + 1};
  if constexpr (samebits::real<T>) {
    values.insert(values.end(), {-T{0}, -1, limits::denorm_min(), limits::infinity(),
                                 limits::quiet_NaN(), -limits::quiet_NaN()});
  } else {
    values.insert(values.end(), {static_cast<T>(-1), static_cast<T>(T{1} << 4 * sizeof(T))});
  }
  return values;
}

template <class T>
bool expected_lane(std::size_t kind, const T* a, const T* b, std::size_t n, std::size_t i) {
  const bool less = a[i] < b[i];
  const bool first = i < n;
  const bool lanes[probe::kinds] = {less,
                                    a[i] <= b[i],
                                    a[i] == b[i],
                                    a[i] >= b[i],
                                    a[i] > b[i],
                                    a[i] < b[0],
                                    std::isnan(a[i]) || std::isnan(b[i]),
                                    first,
                                    (n * 0x9e3779b97f4a7c15U >> i & 1) != 0,
                                    less && first,
                                    less || first,
                                    less != first,
                                    !less};
  return lanes[kind];
}

template <class T>
void check_masks(const T* a, const T* b, std::size_t n) {
  const std::size_t width = probe::width<T>();
  probe::seen_mask<T> seen[probe::kinds];
  probe::masks(a, b, n, seen);
  for (std::size_t kind = 0; kind < probe::kinds; ++kind) {
    CAPTURE(kind);
    probe::seen_mask<T> wanted{};
    wanted.first = width;
    for (std::size_t i = width; i-- != 0;) {
      wanted.lanes[i] = expected_lane(kind, a, b, n, i);
      wanted.selected[i] = wanted.lanes[i] ? a[i] : b[i];
      wanted.count += wanted.lanes[i] ? 1U : 0U;
      if (wanted.lanes[i]) wanted.first = i;
    }
    CHECK(same_bits(seen[kind].lanes, wanted.lanes, width));
    CHECK(same_bits(seen[kind].selected, wanted.selected, width));
    CHECK(seen[kind].any == (wanted.count != 0));
    CHECK(seen[kind].all == (wanted.count == width));
    CHECK(seen[kind].count == wanted.count);
    CHECK(seen[kind].first == wanted.first);
  }
}

template <class T>
std::vector<T> counting(std::size_t count, int first) {
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(first++);
  return values;
}

}  // namespace

TEST_CASE_TEMPLATE("masks hold what the language's comparisons give", T, std::int8_t, std::uint8_t,
                   std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t,
                   std::uint64_t, float, double) {
  const std::vector<T> values = hard_values<T>();
  const std::size_t pairs = values.size() * values.size();
  std::vector<T> a;
  std::vector<T> b;
  for (std::size_t i = 0; i < pairs + 2 * probe::most_lanes; ++i) {
    a.push_back(values[i % values.size()]);
    b.push_back(values[i / values.size() % values.size()]);
  }
  test::for_each_isa([&] {
    // Each pair comes to each lane, and n takes each value.
    for (std::size_t start = 0; start <= std::max(pairs, probe::most_lanes); ++start) {
      CAPTURE(start);
      check_masks(&a[start], &b[start], start % (probe::width<T>() + 1));
    }
  });
}

TEST_CASE_TEMPLATE("partial loads and stores touch only their lanes", T, std::uint8_t, std::int16_t,
                   std::uint32_t, std::int64_t, float, double) {
  test::guarded_pages pages{probe::most_lanes * sizeof(T)};
  const std::vector<T> other = counting<T>(probe::most_lanes, 100);
  test::for_each_isa([&] {
    const std::size_t width = probe::width<T>();
    for (std::size_t n = 0; n <= width; ++n) {
      CAPTURE(n);
      const std::vector<T> own = counting<T>(n, 1);
      probe::moved_lanes<T> seen{};
      probe::loads(pages.place_last(own).data(), other.data(), n, &seen);
      for (std::size_t i = 0; i < width; ++i) {
        CHECK(seen.filled[i] == (i < n ? own[i] : other[i]));
        CHECK(seen.zeroed[i] == (i < n ? own[i] : T{0}));
        CHECK(seen.loaded[i] == (i < n && i % 2 == 1 ? own[i] : T{0}));
      }
      for (const bool only_odd : {false, true}) {
        const std::span<T> to = pages.place_last(own);
        probe::stores(other.data(), n, only_odd, to.data());
        for (std::size_t i = 0; i < n; ++i) {
          CHECK(to[i] == (only_odd && i % 2 == 0 ? own[i] : other[i]));
        }
      }
    }
  });
}

TEST_CASE("pick takes words from two vectors, and add_where leaves the other lanes") {
  const std::vector<float> both = counting<float>(32, 1);
  test::for_each_isa([&] {
    const std::size_t width = probe::width<float>();
    for (std::size_t start = 0; start < 2 * width; ++start) {
      std::vector<std::uint32_t> order(width);
      for (std::size_t i = 0; i < width; ++i) {
        order[i] = static_cast<std::uint32_t>((start + 5 * i) % (2 * width));
      }
      std::vector<float> picked(width);
      std::vector<float> added(width);
      probe::picks(both.data(), order.data(), picked.data(), added.data());
      for (std::size_t i = 0; i < width; ++i) {
        CHECK(picked[i] == both[order[i]]);
        CHECK(added[i] == (i % 2 == 1 ? both[i] + both[width + i] : both[i]));
      }
    }
  });
}

}  // namespace masks_test
