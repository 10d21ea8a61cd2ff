namespace lanewise {

template <real T, integer Index>
SAMEBITS_LANEWISE void apply(const gather_job<T, Index>& job, const place<3>& at) noexcept {
  if (job.verdict.failed()) return;
  const std::size_t row = to_uint64(job.index[at[2]]);
  put_bits<T>(job.out + at[0], get(job.x + row * job.row_stride + at[1], at.count), at.count);
}

}  // namespace lanewise
