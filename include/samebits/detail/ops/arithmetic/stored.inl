// Formulas in float on lines as they are stored. One choice of storage serves a group of vectors.

namespace lanewise {

inline constexpr std::size_t stored_group = has_lanes ? 4 : 1;

template <stored_real S, std::size_t Count>
SAMEBITS_LANEWISE void load_group(const S* from, f32s (&to)[Count]) noexcept {
  SAMEBITS_UNROLL
  for (std::size_t j = 0; j < Count; ++j) to[j] = load_stored(from + j * lanes<float>);
}

template <stored_real S, std::size_t Count>
SAMEBITS_LANEWISE void store_group(S* to, const f32s (&from)[Count]) noexcept {
  SAMEBITS_UNROLL
  for (std::size_t j = 0; j < Count; ++j) store_rounded(to + j * lanes<float>, from[j]);
}

/// The elements from `at` on. Only floats have a step other than 1.
template <bool MayHoldFlags, real T, std::size_t Count>
SAMEBITS_LANEWISE void read_group(stored_input x, std::size_t step, std::size_t at,
                                  f32s (&to)[Count]) noexcept {
  if (MayHoldFlags && x.kind == element_kind::flag) [[likely]] {
    if constexpr (Count == 1) {
      to[0] = broadcast(converted<T>(x.element<std::uint8_t>(at) != 0));
    } else {
      spread_flags(past(x.data, at), to);
    }
  } else if (x.kind == element_kind::float32 && (Count == 1 || step != 2)) [[likely]] {
    load_group(static_cast<const T*>(x.data) + at * step, to);
  } else if (x.kind == element_kind::bfloat16) {
    load_group(static_cast<const bfloat16*>(x.data) + at, to);
  } else if (Count == 1 || x.kind == element_kind::half) {
    load_group(static_cast<const half*>(x.data) + at, to);
  } else if constexpr (Count != 1) {
    SAMEBITS_UNROLL
    for (std::size_t j = 0; j < Count; ++j)
      to[j] = every_second(static_cast<const T*>(x.data) + 2 * (at + j * lanes<T>));
  }
}

/// A line's last group overlaps the one before, and the output may be an input. So it is worked out
/// first, and set aside.
template <formula What>
SAMEBITS_ENTRY void calculate_stored(const piece& request) noexcept {
  constexpr std::size_t inputs = inputs_of<What>;
  constexpr std::size_t length = stored_group * lanes<float>;
  static_assert(length <= least_stored_line);
  const element_job& job = *request.as_stored;
  const element_kind kind = job.operands[0].kind;
  const std::size_t bytes = real_bytes(kind);
  const std::size_t last = request.columns - length;
  alignas(f32s) float repeated[inputs][length];
  alignas(f32s) unsigned char aside[length * sizeof(float)];
  for (std::size_t row = 0; row < request.rows; ++row) {
    stored_input in[inputs];
    std::size_t steps[inputs];
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < inputs; ++k) {
      const piece::lines& x = request.of[k + 1];
      in[k] = {past(x.first, row * x.row_bytes), job.operands[k + 1].kind};
      steps[k] = job.views.step(k + 1);
      if (x.repeats) {
        const f32s value = broadcast(in[k].template real_at<float>(0));
        for (std::size_t j = 0; j < length; j += lanes<float>) store(repeated[k] + j, value);
        in[k] = {repeated[k], element_kind::float32};
      }
    }
    auto* const line = request.array<unsigned char>(0) + row * request.of[0].row_bytes;
    void* target = aside;
    for (std::size_t at = last, next = 0;; at = next, next += length) {
      f32s x[3][stored_group]{};
      read_group<What == formula::where, float>(in[0], steps[0], at, x[0]);
      SAMEBITS_UNROLL
      for (std::size_t k = 1; k < inputs; ++k) read_group<false, float>(in[k], steps[k], at, x[k]);
      f32s y[stored_group];
      SAMEBITS_UNROLL
      for (std::size_t j = 0; j < stored_group; ++j)
        y[j] = with_canonical_nans<float>(result_of<What, float>(x[0][j], x[1][j], x[2][j]));
      if (kind == element_kind::float32) [[likely]] {
        store_group(static_cast<float*>(target), y);
      } else if (kind == element_kind::bfloat16) {
        store_group(static_cast<bfloat16*>(target), y);
      } else {
        store_group(static_cast<half*>(target), y);
      }
      if (next >= last) break;
      target = line + next * bytes;
    }
    __builtin_memcpy(line + last * bytes, aside, length * 2);
    if (bytes == 4) __builtin_memcpy(line + last * 4 + length * 2, aside + length * 2, length * 2);
  }
}

}  // namespace lanewise
