// Whole sets that go through their passes together on the host, while they are in the cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/norms/definition.hpp>
#include <samebits/detail/ops/norms/kernels.hpp>
#include <samebits/detail/ops/norms/passes.hpp>
#include <samebits/detail/ops/statistics/kernel.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
[[gnu::noinline]] void fill_numbers(T* to, std::size_t count, T value) noexcept {
  for (std::size_t i = 0; i < count; ++i) to[i] = value;
}

/// `count` elements of a vector from `first` on, or that many times `missing`.
template <real T>
[[gnu::noinline]] void read_vector(const plane_input& from, std::size_t first, std::size_t count,
                                   T missing, T* to) {
  if (!from.is_given()) return fill_numbers(to, count, missing);
  read_planes(from.from(0, 0, first), 1, count, to, count);
}

template <real T>
class norm_block {
 public:
  /// How many numbers of memory a block needs: whole cache lines, and enough for any smaller block
  /// that runs alone.
  static std::size_t room_for(const executor& on, const norm_layout& job, const plane_range& at,
                              bool across) {
    const std::size_t planes = (job.pools() ? 1 : at.samples) * at.channels;
    std::size_t pieces =
        plane_passes<T>::room_for(on, across, at.samples, at.channels, job.positions);
    if (job.is_of_rows() && job.has_parameter_gradients()) {
      pieces = larger(pieces, plane_passes<T>::room_for(on, true, 1, job.positions, at.channels));
    }
    return 6 * padded(planes / job.group_size) + 8 * padded(planes) +
           padded(terms_in(job) * (at.samples * at.channels + pieces));
  }

  /// `weights` are those of a row's positions.
  [[gnu::noinline]] norm_block(const executor& on, const norm_job<T>& job, const plane_range& at,
                               bool across, const T* weights, T* room)
      : on_(on),
        job_(job),
        at_(at),
        apart_(job.pools() ? 1 : at.samples),
        groups_(at.channels / job.group_size),
        sets_(apart_ * groups_),
        planes_(apart_ * at.channels),
        set_pitch_(padded(sets_)),
        plane_pitch_(padded(planes_)),
        memory_(room),
        rows_{of_sets(0), of_sets(1), of_sets(2), of_sets(3)},
        sums_(of_planes(base) + plane_pitch_),
        passes_{job.x.from(at.sample, at.channel),
                job.dy.from(at.sample, at.channel),
                job.out.from(at.sample, at.channel),
                at.samples,
                at.channels,
                job.positions,
                across,
                false,
                false,
                false,
                of_planes(shift),
                plane_pitch_,
                job.pools() ? 0 : at.channels,
                weights,
                sums_ + terms_in(job) * at.samples * at.channels} {
    if (!job.is_softmax()) std::memset(memory_, 0, 6 * set_pitch_ * sizeof(T));
    // Vectors read past the last plane, where a stray subnormal would slow them down.
    for (const member each : {shift, scale, weight, offset, slope, factor}) {
      std::memset(of_planes(each) + planes_, 0, cache_line);
    }
  }

  [[gnu::noinline]] void normalize() {
    find_statistics();
    if (job_.mean != nullptr || job_.inverse_deviation != nullptr || job_.pools()) {
      for_sets([&](std::size_t set, std::size_t i) { record(job_, set, row(i), variances()[i]); });
    }
    of_channels(job_.weight, T{1}, weight);
    of_channels(job_.bias, identity<plus, T>(), offset);
    map<plane_map::normalized>();
  }

  /// `parameters` gets the block's part of the bias's gradient, and `second` further that of the
  /// weight's.
  [[gnu::noinline]] void differentiate(T* parameters, std::size_t second) {
    find_statistics();
    if (job_.is_of_rows()) return differentiate_rows(parameters);
    const bool needs_means = job_.out.is_given() && !job_.is_inference;
    of_channels(job_.weight, T{1}, weight);
    if (parameters != nullptr || needs_means) sum<plane_term::moments>();
    for (std::size_t k = 0; k < 2; ++k) {
      T* const sums = sums_ + k * at_.samples * at_.channels;
      if (parameters != nullptr) sum_samples(sums, parameters + k * second);
      if (!needs_means) continue;
      sum_lines(on_, weighed(sums), {sets_, job_.group_size, job_.group_size, 1}, totals());
      update_rows<row_update::centre, T>(totals(), sets_, job_.constants,
                                         {variances(), rows_.scale, nullptr, nullptr});
      spread(variances(), k == 0 ? offset : slope);
    }
    if (!job_.out.is_given()) return;
    if (job_.is_inference) return scale_gradient();
    spread(inverses(), factor);
    map<plane_map::gradient>();
  }

  [[gnu::noinline]] void differentiate_softmax() {
    const bool is_log = job_.kind == norm_kind::log_softmax;
    T* const to = of_planes(is_log ? slope : offset);
    if (is_log) {  // the norms' gradient, with numbers that change nothing but for the slope
      for (const member each : {shift, offset})
        std::memset(of_planes(each), 0, planes_ * sizeof(T));
      for (const member each : {scale, weight, factor})
        fill_numbers(of_planes(each), planes_, T{1});
    }
    const plane_sum_kernels<T> terms = is_log ? active_sum_kernels<plane_term::element, T>()
                                              : active_sum_kernels<plane_term::product, T>();
    const plane_map_kernel<T> kernel =
        is_log ? active_map_kernel<plane_map::gradient, T>(passes_.across)
               : active_map_kernel<plane_map::softmax_gradient, T>(passes_.across);
    plane_passes<T> summed = passes_;
    if (is_log) summed.x = passes_.dy;
    passes_.exponentiates = is_log;
    if (job_.totals != nullptr) {
      const T* const given = static_cast<const T*>(job_.totals);
      for_sets([&](std::size_t set, std::size_t i) { to[i] = given[set]; });
    } else if (passes_.has_short_lines()) {
      return passes_.sum_and_map(on_, terms, to, [](std::size_t, std::size_t) {}, kernel);
    } else {
      summed.sum(on_, terms, to);
    }
    passes_.map(on_, kernel, true);
  }

 private:
  /// In the order of a pass's arrays.
  enum member : std::uint8_t { shift, scale, weight, offset, slope, factor, zoom, base };

  /// How many terms are summed at once.
  static std::size_t terms_in(const norm_layout& job) noexcept {
    if (job.is_inference) return job.has_parameter_gradients() ? 2 : 0;
    return job.dy.is_given() && !job.is_softmax() ? 2 : 1;
  }

  static std::size_t padded(std::size_t count) noexcept {
    constexpr std::size_t per_line = cache_line / sizeof(T);
    return (divide_up(count, per_line) + 1) * per_line;
  }

  [[nodiscard]] T* of_sets(std::size_t i) const noexcept { return memory_ + i * set_pitch_; }
  [[nodiscard]] T* totals() const noexcept { return of_sets(4); }
  [[nodiscard]] T* variances() const noexcept { return of_sets(5); }
  [[nodiscard]] T* of_planes(member which) const noexcept {
    return of_sets(6) + which * plane_pitch_;
  }

  [[nodiscard]] row_state<T> row(std::size_t i) const noexcept {
    return {rows_.shift[i], rows_.scale[i], rows_.zoom[i], rows_.rest[i]};
  }

  void set_row(std::size_t i, const row_state<T>& to) noexcept {
    rows_.shift[i] = to.shift;
    rows_.scale[i] = to.scale;
    rows_.zoom[i] = to.zoom;
    rows_.rest[i] = to.rest;
  }

  /// Calls `body` with each set's number in the job and in the block.
  template <class Body>
  void for_sets(const Body& body) const {
    const std::size_t stride = job_.groups();
    std::size_t first = at_.sample * stride + at_.channel / job_.group_size;
    for (std::size_t i = 0; i < sets_; i += groups_, first += stride) {
      for (std::size_t k = 0; k < groups_; ++k) body(first + k, i + k);
    }
  }

  /// Gives each plane its set's number.
  [[gnu::noinline]] void spread(const T* from, member which) const noexcept {
    T* to = of_planes(which);
    const std::size_t size = job_.group_size;
    if (size == 1) {
      std::memcpy(to, from, sets_ * sizeof(T));
      return;
    }
    // A fixed count, which compilers vectorise. What it writes too much is padding, or replaced.
    constexpr std::size_t run = 32 / sizeof(T);
    for (std::size_t i = 0; i < sets_; ++i, to += size) {
      const T value = from[i];
      for (std::size_t first = 0; first < size; first += run) {
        for (std::size_t k = 0; k < run; ++k) to[first + k] = value;
      }
    }
  }

  [[gnu::noinline]] void of_channels(const plane_input& from, T missing, member which) const {
    T* const to = of_planes(which);
    read_vector(from, at_.channel, at_.channels, missing, to);
    for (std::size_t i = at_.channels; i < planes_; i += at_.channels) {
      std::memcpy(to + i, to, at_.channels * sizeof(T));
    }
  }

  template <plane_term Term>
  void sum() const {
    passes_.sum(on_, active_sum_kernels<Term, T>(), sums_);
  }

  template <plane_map Map>
  void map() const {
    passes_.map(on_, active_map_kernel<Map, T>(passes_.across), Map != plane_map::normalized);
  }

  void sum_samples(const T* sums, T* to) const {
    sum_lines(on_, sums, {at_.channels, at_.samples, 1, at_.channels}, to);
  }

  /// The sums of the planes, or of a batch's channels, times their weights.
  [[gnu::noinline]] T* weighed(T* sums) const {
    if (job_.pools()) {
      sum_samples(sums, variances());
      sums = variances();
    }
    weigh_sums<T>(sums, of_planes(weight), planes_);
    return sums;
  }

  void sum_down_rows(T* to) const {
    plane_passes<T> down = passes_;
    down.x = passes_.x.transposed();
    down.dy = passes_.dy.transposed();
    down.channels = job_.positions;
    down.positions = at_.channels;
    down.across = down.numbers_follow_positions = true;
    down.weights = nullptr;
    down.sum(on_, active_sum_kernels<plane_term::moments, T>(), to);
  }

  [[nodiscard]] const T* inverses() const noexcept {
    if (!passes_.zooms) return rows_.scale;
    for (std::size_t i = 0; i < sets_; ++i) totals()[i] = inverse_of(row(i));
    return totals();
  }

  void differentiate_rows(T* parameters) const {
    if (parameters != nullptr) sum_down_rows(parameters);
    if (!job_.out.is_given()) return;
    spread(inverses(), factor);
    T* const offsets = of_planes(offset);
    T* const slopes = of_planes(slope);
    const auto divide = [&](std::size_t first, std::size_t count) {
      const T n = job_.constants.count;
      const bool centres = job_.kind != norm_kind::rms;
      for (std::size_t i = first; i < first + count; ++i) {
        offsets[i] = centres ? pinned::divide(offsets[i], n) : T{0};
        slopes[i] = pinned::divide(slopes[i], n);
      }
    };
    const plane_sum_kernels<T> terms = active_sum_kernels<plane_term::weighted_moments, T>();
    const plane_map_kernel<T> kernel = active_map_kernel<plane_map::weighted_gradient, T>(false);
    if (passes_.has_short_lines()) return passes_.sum_and_map(on_, terms, offsets, divide, kernel);
    passes_.sum(on_, terms, sums_);
    spread(sums_, offset);
    spread(sums_ + sets_, slope);
    divide(0, sets_);
    passes_.map(on_, kernel, true);
  }

  /// In inference, dy is normalised with the weight for a scale and the scale for a weight.
  void scale_gradient() {
    std::memcpy(of_planes(scale), of_planes(weight), planes_ * sizeof(T));
    std::memset(of_planes(shift), 0, planes_ * sizeof(T));
    fill_numbers(of_planes(offset), planes_, identity<plus, T>());
    spread(inverses(), weight);
    passes_.x = passes_.dy;
    passes_.zooms = false;
    map<plane_map::normalized>();
  }

  /// Staging takes a zoomed set's shift from its elements, and leaves the kernel its rest.
  [[gnu::noinline]] void spread_shifts(bool with_rest) const noexcept {
    if (!passes_.zooms) return spread(rows_.shift, shift);
    spread(rows_.zoom, zoom);
    spread(rows_.shift, base);
    for (std::size_t i = 0; i < sets_; ++i) {
      totals()[i] = !has_zoom(row(i)) ? rows_.shift[i] : with_rest ? rows_.rest[i] : T{0};
    }
    spread(totals(), shift);
  }

  [[gnu::noinline]] void find_totals(bool of_squares) const {
    spread_shifts(false);
    of_squares ? sum<plane_term::squared_deviation>() : sum<plane_term::element>();
    if (job_.pools()) return sum_samples(sums_, totals());
    sum_lines(on_, sums_, {sets_, job_.group_size, job_.group_size, 1}, totals());
  }

  template <row_update Update>
  void centre_zoomed() {
    find_totals(false);
    for (std::size_t i = 0; i < sets_; ++i) {
      set_row(i, after_zoomed_pass<Update>(row(i), totals()[i], job_.constants));
    }
  }

  [[gnu::noinline]] bool restore_all() {
    bool serve = true;
    for_sets([&](std::size_t set, std::size_t i) {
      row_state<T> saved;
      serve = restore(job_, set, saved) && serve;
      rows_.shift[i] = saved.shift;
      rows_.scale[i] = saved.scale;
    });
    return serve;
  }

  /// Saved numbers may come from another reduction, so a set takes its own whatever its neighbours.
  void restore_some() {
    for_sets([&](std::size_t set, std::size_t i) {
      if (row_state<T> saved; restore(job_, set, saved)) set_row(i, saved);
    });
  }

  [[gnu::noinline]] void measure() {
    const bool centres = job_.kind != norm_kind::rms;
    const row_constants<T>& constants = job_.constants;
    if (centres) {
      find_totals(false);
      update_rows<row_update::centre, T>(totals(), sets_, constants, rows_);
    }
    find_totals(true);
    for (std::size_t i = 0; job_.running_mean.is_given() && i < sets_; ++i) {
      variances()[i] = pinned::divide(totals()[i], constants.freedom);
    }
    // The padding is judged too.
    if (!update_rows<row_update::inverse_deviation, T>(totals(), sets_, constants, rows_)) return;
    for (std::size_t i = 0; i < sets_; ++i) passes_.zooms = passes_.zooms || has_zoom(row(i));
    if (!passes_.zooms) return;
    if (centres) {
      centre_zoomed<row_update::centre>();
      centre_zoomed<row_update::better_centre>();
    }
    find_totals(true);
    for (std::size_t i = 0; i < sets_; ++i) {
      row_state<T> zoomed = row(i);
      if (!has_zoom(zoomed)) continue;
      variances()[i] = finish_zoomed(zoomed, totals()[i], constants);
      set_row(i, zoomed);
    }
  }

  [[gnu::noinline]] void find_statistics() {
    const bool is_saved = job_.dy.is_given() && job_.has_saved();
    if (job_.is_inference) {
      for (std::size_t i = 0; i < sets_; ++i) {
        set_row(i, running_state(job_, at_.channel + i));
        passes_.zooms = passes_.zooms || has_zoom(row(i));
      }
    } else if (!is_saved || !restore_all()) {
      measure();
      if (is_saved) restore_some();
    }
    spread_shifts(true);
    spread(rows_.scale, scale);
  }

  const executor& on_;
  const norm_job<T>& job_;
  plane_range at_;
  std::size_t apart_;  // how many samples have sets of their own
  std::size_t groups_;
  std::size_t sets_;
  std::size_t planes_;  // that have numbers of their own
  std::size_t set_pitch_;
  std::size_t plane_pitch_;
  T* memory_;
  row_arrays<T> rows_;
  T* sums_;  // of each plane, for one term or two
  plane_passes<T> passes_;
};

}  // namespace samebits::SAMEBITS_DETAIL
