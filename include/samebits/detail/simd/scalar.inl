// The one-lane case of the operations listed in vector.inl: the portable path and the device.

using pinned::add;
using pinned::divide;
using pinned::fused_multiply_add;
using pinned::multiply;
using pinned::square_root;
using pinned::subtract;

template <real T>
SAMEBITS_LANEWISE T lesser(T a, T b) noexcept {
  return rank(b) < rank(a) ? b : a;
}

SAMEBITS_LANEWISE float to_real(std::uint32_t v) noexcept {
  return static_cast<float>(static_cast<std::int32_t>(v));
}

SAMEBITS_LANEWISE double to_real(std::uint64_t v) noexcept {
  return static_cast<double>(static_cast<std::int64_t>(v));
}

template <real T>
SAMEBITS_LANEWISE T load_partial(const T* from, std::size_t count, T fill) noexcept {
  return count == 0 ? fill : *from;
}

template <int Level, real T>
SAMEBITS_LANEWISE vec_pair<T> pair_up(T a, T b) noexcept {
  return {a, b};
}

template <integer T>
SAMEBITS_LANEWISE vec_pair<T> interleave(T a, T b) noexcept {
  return {a, b};
}
