// Floats as 16-bit floats.

template <int Precision>
SAMEBITS_ENTRY void narrow_all(const float* from, std::size_t count,
                               float16<Precision>* to) noexcept {
  std::size_t i = 0;
  for (; i + lanes<float> <= count; i += lanes<float>) store_rounded(to + i, load<float>(from + i));
  for (; i < count; ++i) to[i] = float16<Precision>{from[i]};
}
