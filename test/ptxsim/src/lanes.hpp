// Turns scalar functions into handlers over 32 lanes, in loops that the compiler vectorises.
#pragma once

#include <type_traits>
#include <utility>

#include "machine.hpp"

namespace ptxsim {

// The register word that holds a T.
template <class T>
using Word = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <class T>
inline T fromWord(Word<T> word) {
  if constexpr (std::is_floating_point_v<T>)
    return bit_cast<T>(word);
  else
    return T(word);
}

template <class T>
inline Word<T> toWord(T value) {
  if constexpr (std::is_floating_point_v<T>)
    return bit_cast<Word<T>>(value);
  else
    return Word<T>(value);
}

template <class W>
alignas(64) inline constexpr auto kLaneBit = [] {
  std::array<W, kLanes> bits{};
  for (int l = 0; l < kLanes; ++l) bits[l] = W(1) << l;
  return bits;
}();

template <class T>
struct Input {
  Input(const Warp& warp, Ref ref) : words(warp.at<Word<T>>(ref)) {}
  T operator[](int lane) const { return fromWord<T>(words[lane]); }
  const Word<T>* words;
};

template <>
struct Input<bool> {
  Input(const Warp& warp, Ref ref) : mask(*warp.at<u32>(ref)) {}
  bool operator[](int lane) const { return (mask & kLaneBit<u32>[lane]) != 0; }
  u32 mask;
};

template <class W>
__attribute__((noinline)) void blendLanes(W* __restrict out, const W* __restrict values,
                                          u32 lanes) {
  for (int l = 0; l < kLanes; ++l) {
    const W select = -W((lanes & kLaneBit<W>[l]) != 0);
    out[l] = (values[l] & select) | (out[l] & ~select);
  }
}

template <class W>
inline void copyLanes(W* out, const W* values, u32 lanes) {
  if (lanes == kAllLanes)
    std::memcpy(out, values, sizeof(W) * kLanes);
  else
    blendLanes(out, values, lanes);
}

inline void writePredicate(const Warp& warp, Ref ref, u32 value, u32 lanes) {
  u32& mask = *warp.at<u32>(ref);
  mask = (mask & ~lanes) | (value & lanes);
}

// Sets `ref` to f(lane) in the given lanes. f is evaluated for all 32, so it must be harmless.
template <class R, class F>
inline void writeLanes(const Warp& warp, Ref ref, u32 lanes, F f) {
  if constexpr (std::is_same_v<R, bool>) {
    u32 mask = 0;
    for (int l = 0; l < kLanes; ++l) mask |= -u32(bool(f(l))) & kLaneBit<u32>[l];
    writePredicate(warp, ref, mask, lanes);
  } else {
    alignas(64) Word<R> values[kLanes];
    for (int l = 0; l < kLanes; ++l) values[l] = toWord<R>(f(l));
    copyLanes(warp.at<Word<R>>(ref), values, lanes);
  }
}

// d[0] = f(s[0], s[1], ...), with the result of type R and the sources of types A.
template <class R, class... A, class F>
inline void mapLanes(const Warp& warp, const Op& op, u32 lanes, F f) {
  [&]<size_t... I>(std::index_sequence<I...>) {
    [&](Input<A>... in) {
      writeLanes<R>(warp, op.d[0], lanes, [&](int l) { return f(in[l]...); });
    }(Input<A>(warp, op.s[I])...);
  }(std::index_sequence_for<A...>{});
}

// A handler from a stateless function of the sources, which may take Op::mode as well.
template <class R, class... A, class F>
Handler lanewise(F) {
  return [](Warp& warp, const Op& op, u32 lanes) {
    if constexpr (std::is_invocable_v<F, A...>)
      mapLanes<R, A...>(warp, op, lanes, F{});
    else
      mapLanes<R, A...>(warp, op, lanes, [mode = op.mode](A... a) { return F{}(a..., mode); });
  };
}

}  // namespace ptxsim
