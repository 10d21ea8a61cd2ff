#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <samebits/algorithm/transform.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/prim/walk.hpp>

#include "reference/tensor.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/layouts.hpp"
#include "support/schedules.hpp"

namespace tensor_view_test {

namespace sb = samebits;
using reference::layout;
using reference::sizes;
using test::message_of;

namespace {

std::array<float, test::layout_room> room;

sb::tensor_view<float> view_of(const layout& given, float* data = room.data()) {
  return {data, given.shape, given.strides};
}

sizes list_of(const sb::per_axis<>& values) { return {values.begin(), values.end()}; }

/// Where in `room` the elements lie, in row-major order.
sizes places_of(const sb::tensor_view<const float>& view) {
  const layout own{list_of(view.shape()), list_of(view.strides())};
  sizes places = own.places(own.shape);
  for (std::size_t& place : places) place += static_cast<std::size_t>(view.data() - room.data());
  return places;
}

/// Checks that `view` has the shape, and at each index the element of `old` at `old_index(index)`.
template <class OldIndex>
void check_maps(const sb::tensor_view<float>& view, const sizes& shape, const layout& old,
                const OldIndex& old_index) {
  REQUIRE(list_of(view.shape()) == shape);
  sizes expected;
  for (const sizes& index : reference::indices_of(shape)) {
    expected.push_back(old.place(old_index(index)));
  }
  CHECK(places_of(view) == expected);
}

/// The axis, counted from either end.
int either_end(test::dice& roll, std::size_t axis, std::size_t rank) {
  return static_cast<int>(axis) - (roll.below(2) == 0 ? 0 : static_cast<int>(rank));
}

/// Whether any strides put the elements of `shape` at `places`.
bool has_strides(const sizes& shape, const sizes& places) {
  layout found{shape, shape};
  std::size_t neighbour = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; neighbour *= shape[axis]) {
    found.strides[axis] = neighbour < places.size() ? places[neighbour] : 0;
  }
  return found.places(shape) == places;
}

bool throws(const auto& call) { return message_of(call) != "nothing was thrown"; }

}  // namespace

TEST_CASE("a tensor_view is made from pointers, ranges and matrices") {
  std::vector<float> x(24);
  const sb::tensor_view cube{x.data(), {2, 3U, std::int8_t{4}}};
  static_assert(std::same_as<decltype(cube), const sb::tensor_view<float>>);
  CHECK(list_of(cube.strides()) == sizes{12, 4, 1});
  CHECK(&cube(1, 2, 3) == &x[23]);
  CHECK(cube.extent(-1) == 4);
  CHECK(cube.size() == 24);
  CHECK(sb::tensor_view{x, {2, 3, 4}}.strides() == cube.strides());
  CHECK(sb::tensor_view{x.data(), std::array{2, 3, 4}}.shape() == cube.shape());
  CHECK(&sb::tensor_view{x.data(), {}}() == x.data());
  CHECK(sb::tensor_view{x.data(), {}}.size() == 1);
  CHECK(sb::tensor_view<float>{}.empty());

  const sb::tensor_view line{std::span{std::as_const(x)}.subspan(4)};
  static_assert(std::same_as<decltype(line), const sb::tensor_view<const float>>);
  CHECK(list_of(line.shape()) == sizes{20});
  CHECK(&line(1) == &x[5]);

  const sb::tensor_view columns{sb::matrix_view{x.data(), 4, 6}.transposed()};
  CHECK(&columns(5, 1) == &x[11]);
  CHECK(&columns.as_matrix()(5, 1) == &x[11]);
  static_assert(sb::any_tensor<std::vector<float>&> && sb::any_tensor<decltype(cube)>);
  static_assert(!sb::any_tensor<std::vector<bool>> && !sb::any_tensor<float*>);
  // A matrix_view's arguments are not taken for a shape and strides.
  static_assert(!std::constructible_from<sb::tensor_view<float>, float*, int, int>);
}

TEST_CASE("views of a tensor have the elements that their indices say") {
  test::dice roll{1};
  for (int trial = 0; trial < 2000 / test::thrift; ++trial) {
    CAPTURE(trial);
    const layout old = test::some_layout(roll, test::some_shape(roll));
    const sb::tensor_view view = view_of(old);
    const std::size_t rank = old.shape.size();
    const sizes places = old.places(old.shape);
    CHECK(view.size() == places.size());
    CHECK(view.is_contiguous() ==
          (places.empty() ||
           (places.back() + 1 == places.size() && std::is_sorted(places.begin(), places.end()))));

    const layout part = test::some_part(roll, old.shape);
    CHECK(places_of(view_of(part).broadcast_to(old.shape)) == part.places(old.shape));
    CHECK(sb::broadcast_shape(view_of(part), view) == view.shape());
    CHECK(sb::broadcast_shape(view, view_of(part)) == view.shape());
    if (rank == 0) continue;

    sizes order;
    for (std::size_t i = 0; i < rank; ++i) {
      order.push_back(i);
      std::swap(order.back(), order[roll.below(i + 1)]);
    }
    sizes shape;
    std::vector<int> axes;
    for (const std::size_t from : order) {
      shape.push_back(old.shape[from]);
      axes.push_back(either_end(roll, from, rank));
    }
    check_maps(view.permuted(axes), shape, old, [&](const sizes& index) {
      sizes from(rank);
      for (std::size_t i = 0; i < rank; ++i) from[order[i]] = index[i];
      return from;
    });

    const std::size_t axis = order[0];
    const auto exchanged = [&](sizes values) {
      std::swap(values[axis], values[order.back()]);
      return values;
    };
    check_maps(view.transposed(axes[0], axes.back()), exchanged(old.shape), old, exchanged);

    const std::size_t first = roll.below(old.shape[axis] + 1);
    const std::size_t step = 1 + roll.below(3);
    const std::size_t most = (old.shape[axis] - first + step - 1) / step;
    shape = old.shape;
    shape[axis] = roll.below(most + 1);
    check_maps(view.slice(axes[0], first, shape[axis], step), shape, old, [&](sizes index) {
      index[axis] = first + index[axis] * step;
      return index;
    });
    CHECK(throws([&] { return view.slice(axes[0], first, most + 1, step); }));

    if (first == old.shape[axis]) continue;
    shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
    check_maps(view.select(axes[0], first), shape, old, [&](sizes index) {
      index.insert(index.begin() + static_cast<std::ptrdiff_t>(axis), first);
      return index;
    });
  }
}

TEST_CASE("a tensor is reshaped exactly where strides can do it") {
  test::dice roll{2};
  std::array<int, 2> outcomes{};
  for (int trial = 0; trial < 4000 / test::thrift; ++trial) {
    CAPTURE(trial);
    const sizes whole = test::some_shape(roll);
    const sb::tensor_view view = view_of(test::some_part(roll, whole)).broadcast_to(whole);
    const sizes places = places_of(view);
    sizes shape(1 + roll.below(5), 1);
    std::size_t rest = places.size();
    for (std::size_t factor = 2; rest > 1; ++factor) {
      for (; rest % factor == 0; rest /= factor) shape[roll.below(shape.size())] *= factor;
    }
    shape[0] *= rest;
    const bool possible = has_strides(shape, places);
    ++outcomes[possible ? 1 : 0];
    if (possible) {
      CHECK(list_of(view.reshaped(shape).shape()) == shape);
      CHECK(places_of(view.reshaped(shape)) == places);
    } else {
      CHECK(message_of([&] {
              return view.reshaped(shape);
            }).starts_with("samebits::tensor_view::reshaped: that needs a copy"));
    }
  }
  CHECK(std::min(outcomes[0], outcomes[1]) > 400 / test::thrift);
}

TEST_CASE("a walk meets every element once, in any parts") {
  using sb::detail::walk_order;
  using pair = std::pair<std::size_t, std::size_t>;
  test::dice roll{3};
  for (int trial = 0; trial < 2000 / test::thrift; ++trial) {
    CAPTURE(trial);
    const sizes shape = test::some_shape(roll);
    const layout a = test::some_layout(roll, shape);
    const layout b = test::some_part(roll, shape);
    std::vector<pair> expected;
    for (const sizes& index : reference::indices_of(shape)) {
      expected.emplace_back(a.place(index), b.place(index));
    }
    for (const walk_order order : {walk_order::indices, walk_order::memory}) {
      if (order == walk_order::memory) std::sort(expected.begin(), expected.end());
      const sb::detail::walk both{order, shape, a.strides,
                                  view_of(b).broadcast_to(shape).strides()};
      std::vector<pair> singly;
      singly.reserve(both.size());
      for (std::size_t i = 0; i < both.size(); ++i) {
        singly.emplace_back(both.at(i).of[0], both.at(i).of[1]);
      }
      CHECK(singly == expected);

      std::vector<pair> in_lines;
      do {
        const std::size_t count = roll.below(both.size() - in_lines.size() + 1);
        for (auto line = both.lines(in_lines.size(), count); line.length() != 0;) {
          const std::size_t lines = 1 + roll.below(line.stacked_lines());
          for (std::size_t i = 0; i < lines * line.length(); ++i) {
            const auto offset = [&](std::size_t view) {
              return line.start(view) + i / line.length() * both[1].strides.of[view] +
                     i % line.length() * both.step(view);
            };
            in_lines.emplace_back(offset(0), offset(1));
          }
          line.next(lines);
        }
      } while (in_lines.size() < both.size());
      CHECK(in_lines == expected);
    }
  }
}

TEST_CASE("a walk's lines are as long as the strides allow") {
  using sb::detail::walk_order;
  const auto length = [](walk_order order, const auto& view, const auto&... others) {
    return sb::detail::walk{order, view.shape(), view.strides(), others.strides()...}[0].size;
  };
  const sb::tensor_view x{room.data(), {2, 3, 1, 4, 5}};
  const auto bias = sb::tensor_view{room.data(), {3, 1, 1, 1}}.broadcast_to(x.shape());
  CHECK(length(walk_order::indices, x, x) == 120);
  CHECK(length(walk_order::indices, x, bias) == 20);
  CHECK(length(walk_order::indices, x.transposed()) == 4);
  CHECK(length(walk_order::memory, x.transposed()) == 120);
}

TEST_CASE("transform broadcasts tensors of any strides") {
  const std::vector<float> x = test::order_sensitive<float>(test::layout_room, 1);
  const std::vector<double> y = test::order_sensitive<double>(test::layout_room, 2);
  const auto f = [](float a, double b) { return sb::strict<double>(a) - b; };
  test::dice roll{4};
  for (int trial = 0; trial < 640 / test::thrift; ++trial) {
    CAPTURE(trial);
    const layout to = test::some_layout(roll, test::some_shape(roll));
    const layout left = test::some_part(roll, to.shape);
    const layout right = test::some_part(roll, to.shape);
    std::vector<double> differences(test::layout_room, 7.0);
    std::vector<double> copies = differences;
    for (const sizes& index : reference::indices_of(to.shape)) {
      copies[to.place(index)] = static_cast<double>(x[left.place(index)]);
      differences[to.place(index)] = copies[to.place(index)] - y[right.place(index)];
    }
    test::for_each_schedule([&](const auto& ctx) {
      std::vector<double> out(test::layout_room, 7.0);
      const sb::tensor_view a{x.data(), left.shape, left.strides};
      const sb::tensor_view b{y.data(), right.shape, right.strides};
      const sb::tensor_view c{out.data(), to.shape, to.strides};
      sb::transform(ctx, a, b, c, f);
      CHECK(test::difference(out, differences) == "");
      sb::transform(ctx, a, c, [](float value) { return value; });
      CHECK(test::difference(out, copies) == "");
      sb::transform(ctx, c, b, c, [](double p, double q) { return sb::strict<double>(p) - q; });
      CHECK(test::difference(out, differences) == "");
    });
  }
}

TEST_CASE("transform of a large tensor is shared among threads") {
  const layout bias{{7, 1}, {1, 1}};
  const layout to{{33, 7, 101}, {707, 101, 1}};
  const std::vector<int> x = test::order_sensitive<int>(33 * 707);
  std::vector<int> expected;
  for (const sizes& i : reference::indices_of(to.shape)) {
    expected.push_back(x[to.place(i)] ^ x[bias.place(i)]);
  }
  test::for_each_schedule([&](const auto& ctx) {
    std::vector<int> out(x.size());
    sb::transform(ctx, sb::tensor_view{x, to.shape}, sb::tensor_view{x.data(), bias.shape},
                  sb::tensor_view{out, to.shape}, [](int a, int b) { return a ^ b; });
    CHECK(out == expected);
  });
}

TEST_CASE("transform refuses exactly the tensors whose elements collide") {
  test::dice roll{5};
  std::array<int, 3> outcomes{};
  for (int trial = 0; trial < 4000 / test::thrift; ++trial) {
    CAPTURE(trial);
    const sizes shape = test::some_shape(roll);
    layout to = test::some_layout(roll, shape);
    if (!shape.empty() && roll.below(3) == 0) to.strides[roll.below(shape.size())] = roll.below(9);
    const sb::tensor_view out = view_of(to, &room[roll.below(9)]);
    const sb::tensor_view in = view_of(test::some_part(roll, shape), &room[roll.below(9)]);
    const sizes written = places_of(out);
    const sizes read = places_of(in.broadcast_to(shape));
    const std::set<std::size_t> distinct(written.begin(), written.end());
    const bool meets = std::any_of(read.begin(), read.end(),
                                   [&](std::size_t place) { return distinct.contains(place); });
    const std::size_t kind = distinct.size() < written.size() ? 0
                             : meets && read != written       ? 1
                                                              : 2;
    ++outcomes[kind];
    const std::array<std::string, 3> starts{"samebits::transform: elements of out share memory",
                                            "samebits::transform: out overlaps x", "nothing"};
    CHECK(message_of([&] {
            sb::transform(test::alone<>, in, out, [](float value) { return value; });
          }).starts_with(starts[kind]));
  }
  CHECK(*std::min_element(outcomes.begin(), outcomes.end()) > 200 / test::thrift);
}

TEST_CASE("mistakes with tensors name their cause") {
  using view = sb::tensor_view<float>;
  float* const p = room.data();
  constexpr std::size_t huge = std::size_t{1} << 61;
  const view x{p, {2, 3, 4}};
#define CHECK_SAYS(call, text) CHECK(message_of([&] { return call; }) == "samebits::" text)
  CHECK_SAYS(view(p, {2, -3}), "tensor_view: a size or stride is negative: -3");
  CHECK_SAYS(view(p, {2}, {-1}), "tensor_view: a size or stride is negative: -1");
  CHECK_SAYS(view(p, sizes(9, 1)), "tensor_view: there are more than 8 axes");
  CHECK_SAYS(view(p, {1, 1, 1, 1, 1, 1, 1, 1, 1}), "tensor_view: there are more than 8 axes");
  CHECK_SAYS(view(p, {2, 3}, {1}),
             "tensor_view: each axis needs one stride: (2, 3) with strides (1)");
  CHECK_SAYS(view(p, {0, 1U << 31, 1U << 30}),
             "tensor_view: the size overflows: (0, 2147483648, 1073741824)");
  CHECK_SAYS(view(p, {2}, {huge}),
             "tensor_view: the size overflows: (2) with strides (2305843009213693952)");
  CHECK_SAYS(view(nullptr, {2}), "tensor_view: the pointer is null for the shape (2)");
  CHECK_SAYS(view(room, {2, 3}),
             "tensor_view::reshaped: the numbers of elements differ: from (16384) to (2, 3)");
  CHECK_SAYS(x.extent(3), "tensor_view::extent: there is no such axis: 3 in rank 3");
  CHECK_SAYS(x.transposed(0, -4), "tensor_view::transposed: there is no such axis: -4 in rank 3");
  CHECK_SAYS(x.permuted({0, 2, -1}),
             "tensor_view::permuted: each axis must come once: (0, 2, -1) in rank 3");
  CHECK_SAYS(x.permuted({0, 1, 2, 2}),
             "tensor_view::permuted: each axis must come once: (0, 1, 2, 2) in rank 3");
  CHECK_SAYS(x.permuted({0, 1, ~std::size_t{0}}),
             "tensor_view: an axis is too large: 18446744073709551615");
  CHECK_SAYS(
      x.slice(1, 1, 2, 2),
      "tensor_view::slice: it passes the end: 2 from 1 in steps of 2, on axis 1 of (2, 3, 4)");
  CHECK_SAYS(x.slice(1, 0, 1, 0), "tensor_view::slice: the step is 0");
  CHECK_SAYS(x.select(0, -1), "tensor_view::select: the index is negative: -1");
  CHECK_SAYS(
      x.select(0, 2),
      "tensor_view::select: it passes the end: 1 from 2 in steps of 1, on axis 0 of (2, 3, 4)");
  CHECK_SAYS(
      x.transposed().reshaped({24}),
      "tensor_view::reshaped: that needs a copy: from (2, 4, 3) with strides (12, 1, 4) to (24)");
  CHECK_SAYS(x.broadcast_to({3, 4}),
             "tensor_view::broadcast_to: the shapes do not match: from (2, 3, 4) to (3, 4)");
  CHECK_SAYS(view(p, {}).broadcast_to({huge}),
             "tensor_view::broadcast_to: the size overflows: (2305843009213693952)");
  CHECK_SAYS(x.as_matrix(), "tensor_view::as_matrix: the rank is not 2: the shape is (2, 3, 4)");
  CHECK_SAYS(sb::broadcast_shape(x, view(p, {3})),
             "broadcast_shape: the shapes do not match: (2, 3, 4) and (3)");
  CHECK_SAYS(sb::transform(test::alone<>, x, view(p + 24, {3}), x, sb::plus{}),
             "transform: y is (3), which does not broadcast to out's (2, 3, 4)");
#undef CHECK_SAYS
  CHECK(list_of(sb::broadcast_shape(view(p, {5, 1, 0}), view(p, {4, 1}))) == sizes{5, 4, 0});
}

}  // namespace tensor_view_test
