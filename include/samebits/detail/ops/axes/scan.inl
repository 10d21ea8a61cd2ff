// The scans of neighbouring columns. Each lane has a line of its own.

/// Scans four rows of `width` columns, or as many as there are. `left` has the `depth` subtrees
/// before them, of which their own tree takes in `joins`. `before` is null unless the scan is
/// exclusive.
template <class Op, real T>
SAMEBITS_LANEWISE void scan_four(const column_scan<T>& job, std::size_t row, std::size_t j,
                                 std::size_t depth, std::size_t joins) noexcept {
  const std::size_t rows = job.rows - row;
  const std::size_t width = job.width - j;
  const T* const from = job.x.data + row * job.x.pitch + j;
  T* const to = job.out + row * job.out_pitch + j;
  vec<T> v[4];
  SAMEBITS_UNROLL
  for (std::size_t i = 0; i < 4; ++i) {
    const T* const x = from + (i < rows ? i * job.x.pitch : 0);
    read_ahead(x, bytes_ahead(job.x.pitch * sizeof(T) / 2));
    v[i] = width >= lanes<T> ? load<T>(x) : load_stored(x, width);
  }
  v[1] = combine_lanes<Op, T>(v[0], v[1]);
  v[3] = combine_lanes<Op, T>(v[1], combine_lanes<Op, T>(v[2], v[3]));
  v[2] = combine_lanes<Op, T>(v[1], v[2]);
  vec<T> tree = v[3];
  for (std::size_t k = depth; k-- != 0;) {
    const vec<T> subtree = load<T>(job.left + k * job.pitch + j);
    SAMEBITS_UNROLL
    for (vec<T>& prefix : v) prefix = combine_lanes<Op, T>(subtree, prefix);
    if (k == depth - joins) tree = v[3];
  }
  store(job.left + (depth - joins) * job.pitch + j, tree);
  SAMEBITS_UNROLL
  for (vec<T>& prefix : v) {
    if (job.before != nullptr) prefix = combine_lanes<Op, T>(broadcast(job.init), prefix);
    prefix = with_canonical_nans<T>(prefix);
  }
  if (job.before != nullptr) {
    const vec<T> last = v[3];
    SAMEBITS_UNROLL
    for (std::size_t i = 3; i != 0; --i) v[i] = v[i - 1];
    v[0] = job.first + row == 0 ? broadcast(job.init) : load<T>(job.before + j);
    store(job.before + j, last);
  }
  SAMEBITS_UNROLL
  for (std::size_t i = 0; i < 4; ++i) {
    if (i >= rows) break;
    if (width >= lanes<T>) {
      store(to + i * job.out_pitch, v[i]);
    } else {
      store_rounded(to + i * job.out_pitch, v[i], width);
    }
  }
}

template <pinned_operator Op, real T>
SAMEBITS_ENTRY void scan_columns(const column_scan<T>& given) noexcept {
  const column_scan<T> job = given;  // a copy that the stores cannot change
  for (std::size_t row = 0; row < job.rows; row += 4) {
    const std::size_t steps = (job.first + row) / 4;
    auto depth = static_cast<std::size_t>(__builtin_popcountll(steps));
    auto joins = static_cast<std::size_t>(__builtin_ctzll(~steps));
    if constexpr (is_associative<Op, T>) depth = joins = smaller<std::size_t>(steps, 1);
    for (std::size_t j = 0; j < job.width; j += lanes<T>) scan_four<Op>(job, row, j, depth, joins);
  }
}
