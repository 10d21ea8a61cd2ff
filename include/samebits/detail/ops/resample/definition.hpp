// Which elements of an axis make each element of a result, and with what weights. It is the same
// code on the host and the device, and docs/specification.md spells it out.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/resample/job.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/window.hpp>
#include <samebits/detail/simd/simd.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/resample/definition.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// The terms of a run, as in a cell of matmul.
inline constexpr std::size_t tap_run = 256;

/// Enough for the runs of 2^48 terms.
inline constexpr std::size_t most_run_levels = 40;

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::SAMEBITS_DETAIL::resampling {

inline constexpr std::size_t no_source = highest<std::size_t>;

/// One cell of matmul, where `terms(k, sum)` gives `sum` after the k-th fused multiply-add.
template <real T, class Terms>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T sum_in_runs(std::size_t count, const Terms& terms) noexcept {
  T levels[most_run_levels];
  for (std::size_t first = 0;; first += tap_run) {
    const std::size_t end = smaller(first + tap_run, count);
    T run = 0;
#if defined(__CUDA_ARCH__)
#pragma unroll 1
#endif
    for (std::size_t k = first; k < end; ++k) run = terms(k, run);
    if (end == count) return scalar::resampling::with_last_run(levels, first / tap_run, run);
    scalar::resampling::push_run(levels, first / tap_run, run);
  }
}

SAMEBITS_HOST_DEVICE inline std::int64_t signed_size(std::size_t n) noexcept {
  return static_cast<std::int64_t>(n);
}

/// The nearest number from 0 to `most`.
SAMEBITS_HOST_DEVICE inline std::size_t within(std::int64_t n, std::size_t most) noexcept {
  return n < 0 ? 0 : smaller(static_cast<std::size_t>(n), most);
}

/// The outputs of a padded axis that are not padding.
SAMEBITS_HOST_DEVICE inline position_span unpadded(const axis_map& map) noexcept {
  return {within(map.before, map.output), within(map.before + signed_size(map.input), map.output)};
}

/// `n`, or n + 1/2.
SAMEBITS_HOST_DEVICE inline double real_position(std::size_t n, bool is_centre) noexcept {
  return pinned::add(convert<double>(signed_size(n)), is_centre ? 0.5 : 0.0);
}

SAMEBITS_HOST_DEVICE inline double scaled(const axis_map& map, double position) noexcept {
  return pinned::divide(pinned::multiply(position, map.numerator), map.denominator);
}

/// The input that an output copies, under a rule without weights.
SAMEBITS_HOST_DEVICE inline std::size_t source_of(const axis_map& map, std::size_t at) noexcept {
  const std::size_t last = map.input - 1;
  if (!map.pads()) {
    const bool is_centre = map.rule == map_rule::nearest_exact;
    if (rank(map.narrow_step) == 0) {
      return smaller(convert<std::size_t>(scaled(map, real_position(at, is_centre))), last);
    }
    const float position = pinned::add(convert<float>(signed_size(at)), is_centre ? 0.5F : 0.0F);
    return smaller(convert<std::size_t>(pinned::multiply(position, map.narrow_step)), last);
  }
  const std::int64_t p = signed_size(at) - map.before;
  if (map.rule == map_rule::circular) {
    const position_span kept = unpadded(map);
    if (at >= kept.first && at < kept.end) return to_uint64(p);
    const std::size_t turn = (at + kept.size() - kept.first % kept.size()) % kept.size();
    return to_uint64(signed_size(kept.first + turn) - map.before);
  }
  if (to_uint64(p) < map.input) return to_uint64(p);
  if (map.rule == map_rule::constant) return no_source;
  if (map.rule == map_rule::replicate) return within(p, last);
  return p < 0 ? to_uint64(-p) : 2 * last - to_uint64(p);
}

/// Where an output lies among the inputs: `fraction` past `whole`, which is -1 or more.
struct input_point {
  std::int64_t whole;
  double fraction;
};

SAMEBITS_HOST_DEVICE inline input_point point_of(const axis_map& map, std::size_t at) noexcept {
  const bool is_linear = map.rule == map_rule::linear;
  double p = scaled(map, real_position(at, !map.aligns_corners));
  if (!map.aligns_corners) p = pinned::subtract(p, 0.5);
  p = scalar::lesser(p, real_position(map.input - (is_linear ? 1 : 0), false));
  if (has_sign_bit(p)) return is_linear ? input_point{0, 0} : input_point{-1, pinned::add(p, 1.0)};
  const auto whole = convert<std::int64_t>(p);
  return {whole, pinned::subtract(p, convert<double>(whole))};
}

/// How much an antialiasing filter is widened.
SAMEBITS_HOST_DEVICE inline double stretch_of(const axis_map& map) noexcept {
  return scalar::greater(scaled(map, 1), 1.0);
}

/// How many inputs an output takes, unless its filter is widened.
SAMEBITS_HOST_DEVICE inline std::size_t support_of(const axis_map& map) noexcept {
  if (map.rule == map_rule::cubic || map.rule == map_rule::antialiased_cubic) return 4;
  return map.has_weights() ? 2 : 1;
}

/// The inputs of an output, under a rule that does not pad. Neither end falls as `at` grows.
SAMEBITS_HOST_DEVICE inline position_span inputs_of(const axis_map& map, std::size_t at) noexcept {
  if (!map.has_weights()) {
    const std::size_t source = source_of(map, at);
    return {source, source + 1};
  }
  const std::int64_t half = signed_size(support_of(map) / 2);
  if (!map.antialiases()) {
    const std::int64_t whole = point_of(map, at).whole;
    return {within(whole + 1 - half, map.input - 1), within(whole + 1 + half, map.input)};
  }
  const double centre = scaled(map, real_position(at, true));
  const double reach = pinned::multiply(stretch_of(map), convert<double>(half));
  const auto rounded = [&](double p) {
    return smaller(convert<std::size_t>(pinned::add(p, 0.5)), map.input);
  };
  return {rounded(pinned::subtract(centre, reach)), rounded(pinned::add(centre, reach))};
}

/// An antialiasing filter's value for an output and an input.
SAMEBITS_HOST_DEVICE inline double filter_at(const axis_map& map, std::size_t at,
                                             std::size_t input) noexcept {
  const double offset =
      pinned::subtract(real_position(input, true), scaled(map, real_position(at, true)));
  const double d = pinned::divide(from_bits<double>(magnitude_bits(offset)), stretch_of(map));
  const bool is_linear = map.rule == map_rule::antialiased_linear;
  if (rank(d) < rank(1.0)) {
    return is_linear ? pinned::subtract(1.0, d) : scalar::resampling::cubic_near(d, -0.5);
  }
  if (is_linear || rank(d) >= rank(2.0)) return 0;
  return scalar::resampling::cubic_far(pinned::subtract(d, 1.0), pinned::subtract(2.0, d), -0.5);
}

SAMEBITS_HOST_DEVICE inline double filter_total(const axis_map& map, std::size_t at) noexcept {
  const position_span inputs = inputs_of(map, at);
  double total = 0;
  for (std::size_t i = inputs.first; i < inputs.end; ++i) {
    total = pinned::add(total, filter_at(map, at, i));
  }
  return rank(total) == 0 ? 1 : total;
}

/// Whether the totals are stored. Those of wide filters must be, for the work to stay linear. From
/// three inputs to an output on, they take no more memory than the tensors.
inline bool stores_totals(const axis_map& map) noexcept {
  return map.antialiases() && (map.output <= 16384 || map.numerator >= 3 * map.denominator);
}

inline std::size_t count_totals(const map_job& job) noexcept {
  std::size_t count = 0;
  for (std::size_t i = 0; i < job.rank; ++i) {
    if (stores_totals(job.axes[i].map)) count += job.axes[i].map.output;
  }
  return count;
}

/// The weight of `source` in the element `at` of the result.
[[gnu::noinline]] SAMEBITS_HOST_DEVICE inline double weight_of(const axis_map& map, std::size_t at,
                                                               std::size_t source) noexcept {
  if (!map.has_weights()) return 1;
  const std::size_t output = map.is_backwards ? source : at;
  const std::size_t input = map.is_backwards ? at : source;
  if (map.antialiases()) {
    return pinned::divide(filter_at(map, output, input),
                          map.totals != nullptr ? map.totals[output] : filter_total(map, output));
  }
  const input_point point = point_of(map, output);
  if (map.rule == map_rule::linear) {
    return signed_size(input) == point.whole ? pinned::subtract(1.0, point.fraction)
                                             : point.fraction;
  }
  double weights[4];
  scalar::resampling::cubic_weights<double>(point.fraction, weights);
  double weight = 0;
  for (std::int64_t k = 0; k < 4; ++k) {
    if (within(point.whole - 1 + k, map.input - 1) == input) {
      weight = pinned::add(weight, weights[k]);
    }
  }
  return weight;
}

/// The ascending sources of one element. From the second on they are `step` apart.
struct source_list {
  std::size_t count = 0;
  std::size_t first = 0;
  std::size_t second = 0;
  std::size_t step = 1;

  SAMEBITS_HOST_DEVICE static source_list of(position_span span) noexcept {
    return {span.size(), span.first, span.first + 1, 1};
  }
  SAMEBITS_HOST_DEVICE std::size_t operator[](std::size_t k) const noexcept {
    return k == 0 ? first : second + (k - 1) * step;
  }
};

/// The outputs of a padded axis that copy an input.
SAMEBITS_HOST_DEVICE inline source_list copies_of(const axis_map& map, std::size_t at) noexcept {
  const std::int64_t own = signed_size(at) + map.before;
  const std::size_t last = map.input - 1;
  if (map.rule == map_rule::circular) {
    if (to_uint64(own) >= map.output) return {};
    const std::size_t period = unpadded(map).size();
    const std::size_t first = to_uint64(own) % period;
    return {divide_up(map.output - first, period), first, first + period, period};
  }
  if (map.rule != map_rule::reflect) {
    const bool repeats = map.rule == map_rule::replicate;
    return source_list::of({repeats && at == 0 ? 0 : within(own, map.output),
                            repeats && at == last ? map.output : within(own + 1, map.output)});
  }
  const std::size_t left = to_uint64(own) - 2 * at;
  const std::size_t right = to_uint64(own) + 2 * (last - at);
  const bool has_left = at != 0 && left < map.output;
  const bool has_own = to_uint64(own) < map.output;
  const bool has_right = at != last && right < map.output;
  const std::size_t later = has_own ? to_uint64(own) : right;
  return {(has_left ? 1U : 0U) + (has_own ? 1U : 0U) + (has_right ? 1U : 0U),
          has_left ? left : later, has_left ? later : right, right - to_uint64(own)};
}

/// The first output from `from` on whose inputs start past `input`, or with `by_end`, end past it.
/// The search takes long steps only as it needs them.
SAMEBITS_HOST_DEVICE inline std::size_t first_past(const axis_map& map, std::size_t input,
                                                   bool by_end, std::size_t from) noexcept {
  std::size_t end = map.output;
  for (std::size_t leap = 1; from < end; leap = smaller(2 * leap, end)) {
    const std::size_t probe = from + smaller(leap - 1, (end - from) / 2);
    const position_span inputs = inputs_of(map, probe);
    if ((by_end ? inputs.end : inputs.first) > input) {
      end = probe;
    } else {
      from = probe + 1;
    }
  }
  return from;
}

/// `earlier` is the list of any element before `at`, and shortens the search.
[[gnu::noinline]] SAMEBITS_HOST_DEVICE inline source_list sources_of(
    const axis_map& map, std::size_t at, source_list earlier = {}) noexcept {
  if (map.pads()) {
    return map.changes_nothing() ? source_list::of({at, at + 1}) : copies_of(map, at);
  }
  if (!map.is_backwards) return source_list::of(inputs_of(map, at));
  const std::size_t first = first_past(map, at, true, earlier.first);
  return source_list::of(
      {first, first_past(map, at, false, larger(first, earlier.first + earlier.count))});
}

}  // namespace samebits::SAMEBITS_DETAIL::resampling
