// Seeded problems of the norms, and the library's answers to them in any layout and memory.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/batch_norm.hpp>
#include <samebits/algorithm/group_norm.hpp>
#include <samebits/algorithm/layer_norm.hpp>
#include <samebits/algorithm/softmax.hpp>

#include "reference/normalization.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/layouts.hpp"

namespace normalization_test {

namespace sb = samebits;
using kind = reference::norm_kind;
using reference::norm_results;
using reference::sizes;
using test::storage;

inline constexpr kind all_kinds[] = {kind::batch, kind::inference, kind::group,      kind::layer,
                                     kind::rms,   kind::softmax,   kind::log_softmax};

/// It has four axes: rows are the last, and else the last two are positions.
template <class T>
struct problem : reference::norm_problem<T> {
  sizes shape;
};

template <class T>
problem<T> ordinary(kind what, const sizes& shape, std::size_t groups = 1, std::uint64_t seed = 0) {
  problem<T> p;
  p.kind = what;
  p.shape = shape;
  p.samples = shape[0];
  p.channels = shape[1] * (p.is_of_rows() ? shape[2] : 1);
  p.positions = shape[3] * (p.is_of_rows() ? 1 : shape[2]);
  p.groups = groups;
  const auto values = [&](std::size_t count) { return test::order_sensitive<T>(count, ++seed, 2); };
  p.x = values(p.samples * p.channels * p.positions);
  p.dy = values(p.x.size());
  if (what >= kind::softmax) return p;
  p.weight = values(p.parameters());
  p.bias = values(p.parameters());
  if (what >= kind::group) return p;
  p.running_mean = values(p.channels);
  p.running_variance = values(p.channels);
  for (T& value : p.running_variance) value = std::abs(value);
  return p;
}

template <class T>
std::size_t set_at(const problem<T>& p, std::size_t place) {
  const std::size_t plane = place / p.positions;
  return p.kind < kind::group    ? plane % p.channels
         : p.kind == kind::group ? plane / (p.channels / p.groups)
                                 : plane;
}

/// An ordinary element, in a set of the kind `how`. From 8 on, that set is ordinary too.
template <class T>
T hardened(T x, std::size_t how) {
  using limits = std::numeric_limits<T>;
  const T steps = 1 + std::round(x) * limits::epsilon();
  const T all[] = {T{0},
                   T{1000.1F},
                   1000 + x / 64,
                   steps * 3,
                   x * (limits::max() / 8),
                   steps * (limits::max() / 2),
                   x * std::sqrt(limits::min()) / 1024,
                   steps * limits::min() * 4096};
  return how < 8 ? all[how] : x;
}

/// Of any kind, and with up to about `most` elements.
template <class T>
problem<T> some_problem(std::uint64_t seed, std::size_t most) {
  test::dice roll{seed};
  const kind what = all_kinds[seed % 7];
  sizes shape(4, 1);
  for (std::size_t left = most, turn = 0, axis = roll.below(4); turn < 4; ++turn, ++axis) {
    shape[axis % 4] = 1 + roll.size(turn == 0 ? 13 : 6) % left;
    left /= shape[axis % 4];
  }
  if (roll.below(25) == 0) shape[roll.below(4)] = 0;
  std::size_t groups = 1 + roll.below(shape[1] + 1);
  while (shape[1] % groups != 0) --groups;
  problem<T> p = ordinary<T>(what, shape, groups, seed);
  p.epsilon = roll.below(5) == 0 ? 0 : 1e-5;
  p.momentum = 0.3;
  if (roll.below(4) == 0) p.weight.clear();
  if (roll.below(4) == 0) p.bias.clear();
  if (what == kind::batch && roll.below(3) == 0) p.running_mean = p.running_variance = {};
  if (p.x.empty()) return p;
  if (roll.below(3) == 0) {
    for (std::size_t i = 0; i < p.x.size(); ++i) {
      p.x[i] = hardened(p.x[i], (set_at(p, i) * 5 + seed / 7) % 13);
    }
    if (what == kind::inference) p.running_mean[0] = -std::numeric_limits<T>::max();
  }
  const std::vector<T> edges = test::edge_values<T>();
  for (std::vector<T>* array : {&p.x, &p.dy}) {
    if (roll.below(6) == 0) (*array)[roll.below(p.x.size())] = edges[roll.below(edges.size())];
  }
  return p;
}

/// How a call is made, which changes no bit.
struct manner {
  storage layout = storage::row_major;
  bool saves = true;
  bool in_place = false;
  bool apart = false;  ///< a call for each gradient
  std::uint64_t seed = 0;
};

inline manner some_manner(std::uint64_t seed) {
  test::dice roll{~seed};
  return {static_cast<storage>(roll.below(3)), roll.below(2) == 0, roll.below(3) == 0,
          roll.below(4) == 0, seed};
}

template <class Stored, class T>
void round_to(std::vector<T>& values) {
  if constexpr (!std::is_same_v<Stored, T>) {
    for (T& value : values) value = static_cast<T>(Stored{value});
  }
}

/// `Memory` is like `test::guarded_bytes`.
template <class Stored, class Memory>
class array {
 public:
  using T = std::conditional_t<sizeof(Stored) == 2, float, Stored>;

  /// Without `values`, it has what the gaps have.
  array(const std::vector<T>& values, const sizes& shape, storage layout, test::dice& roll)
      : where_(shape, layout, roll),
        memory_(spread(values)),
        view(reinterpret_cast<Stored*>(memory_.data()), shape, where_.strides) {}

  [[nodiscard]] std::vector<T> read() const {
    std::vector<unsigned char> bytes = memory_.read();
    auto* const all = reinterpret_cast<Stored*>(bytes.data());
    std::vector<T> values;
    for (const std::size_t place : where_.places) {
      values.push_back(static_cast<T>(all[place]));
      all[place] = Stored{T{7}};
    }
    CHECK((bytes == spread({})));
    return values;
  }

 private:
  [[nodiscard]] std::vector<unsigned char> spread(const std::vector<T>& values) const {
    std::vector<Stored> all(where_.room, Stored{T{7}});
    for (std::size_t i = 0; i < values.size(); ++i) all[where_.places[i]] = Stored{values[i]};
    const auto* const first = reinterpret_cast<const unsigned char*>(all.data());
    return {first, first + all.size() * sizeof(Stored)};
  }

  test::placement where_;
  Memory memory_;

 public:
  sb::tensor_view<Stored> view;
};

/// The large tensors hold `Large`, and those of the channels `Small`.
template <class Large, class Small, class Memory, class Context, class T>
norm_results<T> results_of(const Context& ctx, const problem<T>& p, const manner& how = {}) {
  test::dice roll{how.seed};
  using large = array<Large, Memory>;
  using small = array<Small, Memory>;
  const large x{p.x, p.shape, how.layout, roll};
  const large dy{p.dy, p.shape, how.layout, roll};
  const large out{how.in_place ? p.x : std::vector<T>{}, p.shape, how.layout, roll};
  const large dx{how.in_place ? p.dy : std::vector<T>{}, p.shape, how.layout, roll};
  const auto& from = how.in_place ? out.view : x.view;
  const auto& gradient = how.in_place ? dx.view : dy.view;
  if (p.kind == kind::softmax) {
    sb::softmax(ctx, from, out.view);
    sb::softmax_gradient(ctx, x.view, gradient, dx.view);
  } else if (p.kind == kind::log_softmax) {
    sb::log_softmax(ctx, from, out.view);
    sb::log_softmax_gradient(ctx, x.view, gradient, dx.view);
  }
  if (p.kind >= kind::softmax) return {out.read(), dx.read(), {}, {}, {}, {}, {}, {}};
  const auto vector = [&](const std::vector<T>& values, std::size_t size) {
    return small{values, {size}, how.layout, roll};
  };
  const small weight = vector(p.weight, p.weight.size());
  const small bias = vector(p.bias, p.bias.size());
  const small dweight = vector({}, p.parameters());
  const small dbias = vector({}, p.parameters());
  const small running_mean = vector(p.running_mean, p.running_mean.size());
  const small running_variance = vector(p.running_variance, p.running_variance.size());
  const array<T, Memory> mean{{}, {p.kind == kind::rms ? 0 : p.sets()}, storage::row_major, roll};
  const array<T, Memory> inverse{{}, {p.sets()}, storage::row_major, roll};
  sb::normalization_options options{.epsilon = p.epsilon, .inverse_deviation = inverse.view};
  if (p.kind != kind::rms) options.mean = mean.view;
  if (!p.weight.empty()) options.weight = weight.view;
  if (!p.bias.empty()) options.bias = bias.view;
  const auto of_batch = [&] {
    sb::batch_norm_options more{options.weight,           options.bias, {},        {},
                                p.kind == kind::batch,    p.momentum,   p.epsilon, options.mean,
                                options.inverse_deviation};
    if (p.kind == kind::inference || !p.running_mean.empty()) {
      more.running_mean = running_mean.view;
      more.running_variance = running_variance.view;
    }
    return more;
  };
  if (p.kind < kind::group) sb::batch_norm(ctx, from, out.view, of_batch());
  if (p.kind == kind::group) sb::group_norm(ctx, from, p.groups, out.view, options);
  if (p.kind == kind::layer) sb::layer_norm(ctx, from, out.view, options);
  if (p.kind == kind::rms) sb::rms_norm(ctx, from, out.view, options);
  if (!how.saves) options.mean = options.inverse_deviation = {};
  const auto differentiate = [&](const sb::normalization_gradients& to) {
    if (p.kind < kind::group) sb::batch_norm_gradient(ctx, x.view, gradient, to, of_batch());
    if (p.kind == kind::group)
      sb::group_norm_gradient(ctx, x.view, p.groups, gradient, to, options);
    if (p.kind == kind::layer) sb::layer_norm_gradient(ctx, x.view, gradient, to, options);
    if (p.kind == kind::rms) sb::rms_norm_gradient(ctx, x.view, gradient, to, options);
  };
  if (how.apart) {
    differentiate({.weight = dweight.view});
    differentiate({.bias = dbias.view});
    differentiate({.x = dx.view});
  } else {
    differentiate({dx.view, dweight.view, dbias.view});
  }
  return {out.read(),  dx.read(),      dweight.read(),      dbias.read(),
          mean.read(), inverse.read(), running_mean.read(), running_variance.read()};
}

/// Rounds the problem to those types, and gives the reference's results in them.
template <class Large, class Small, class T>
norm_results<T> expected_for(problem<T>& p) {
  for (auto* values : {&p.x, &p.dy}) round_to<Large>(*values);
  for (auto* values : {&p.weight, &p.bias, &p.running_mean, &p.running_variance}) {
    round_to<Small>(*values);
  }
  norm_results<T> r = reference::normalization<T>{p}.results();
  for (auto* values : {&r.out, &r.dx}) round_to<Large>(*values);
  for (auto* values : {&r.dweight, &r.dbias, &r.running_mean, &r.running_variance}) {
    round_to<Small>(*values);
  }
  return r;
}

}  // namespace normalization_test
