// scatter_add on cuda_grid. Unless atomics or chains serve, the items are sorted into groups.
//
// A thread folds up to 16 items of one column, which finishes most groups. For longer ones it
// leaves a node, and each later launch joins 16 nodes in place. Pieces are counted from the start
// of their group, so together they make its tree.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/scatter_add/chains.cuh>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/fold/block_exact.cuh>
#include <samebits/detail/prim/fold/estimate.hpp>
#include <samebits/detail/prim/fold/wide_sum.hpp>
#include <samebits/detail/prim/groups/device.cuh>
#include <samebits/detail/prim/groups/job.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr unsigned group_fan = 16;

template <number T>
struct tree_nodes {
  using value = T;
  using node = T;
  static constexpr bool always_decide = true;

  __device__ SAMEBITS_INLINE static node leaf(T x) noexcept { return x; }
  __device__ SAMEBITS_INLINE static node join(node a, node b) noexcept { return plus::apply(a, b); }

  template <class Stored>
  __device__ SAMEBITS_INLINE static bool add_to(Stored& cell, node total) noexcept {
    cell = convert<Stored>(plus{}(convert<T>(cell), total));
    return true;
  }
};

template <real T>
struct exact_nodes {
  using value = T;
  using node = estimate<T>;
  static constexpr bool always_decide = false;

  __device__ SAMEBITS_INLINE static node leaf(T x) noexcept { return {{convert<double>(x)}, 0}; }
  __device__ SAMEBITS_INLINE static node join(node a, node b) noexcept { return joined(a, b); }

  /// Returns false if only a wide_sum can tell the result.
  template <class Stored>
  __device__ SAMEBITS_INLINE static bool add_to(Stored& cell, node total) noexcept {
    scalar::absorb(total, convert<double>(cell));
    return settle(total, cell);
  }
};

template <class Policy, number T>
struct group_nodes : std::type_identity<tree_nodes<T>> {};
template <real T>
struct group_nodes<exact, T> : std::type_identity<exact_nodes<T>> {};

/// The tree of `get(k)` for `count` > 0 values of k from `first` on.
template <class Nodes, unsigned Size = group_fan, class Get>
__device__ SAMEBITS_INLINE typename Nodes::node fold_nodes(const Get& get, unsigned count,
                                                           unsigned first = 0) {
  if constexpr (Size == 1) {
    return get(first);
  } else {
    const typename Nodes::node left = fold_nodes<Nodes, Size / 2>(get, count, first);
    if (count <= Size / 2) return left;
    return Nodes::join(left, fold_nodes<Nodes, Size / 2>(get, count - Size / 2, first + Size / 2));
  }
}

/// Where a group lies among the sorted items.
struct group_span {
  std::size_t first;
  std::size_t last;
};

/// Window w holds the span of the group that has item w * group_fan.
struct window_finder {
  sorted_items items;
  group_span* windows;
  check_verdict verdict;

  __device__ void operator()(std::size_t w) const {
    if (verdict.failed()) return;
    const std::size_t p = w * group_fan;
    const std::size_t cell = items.cell(p);
    const bool starts_near = p != 0 && items.cell(p - group_fan) != cell;
    const bool ends_near = p + group_fan < items.count && items.cell(p + group_fan) != cell;
    windows[w] = {items.search(starts_near ? p - group_fan : 0, p, cell),
                  items.search(p + 1, ends_near ? p + group_fan : items.count, cell + 1)};
  }
};

/// A single value of 4 bytes goes through the sort in place of its position, which saves a read
/// from a random place afterwards.
template <number T, class Values>
struct item_payload {
  Values values;
  bool is_value;

  /// For words that hold positions.
  explicit item_payload(const Values& all) noexcept : values(all), is_value(false) {}

  item_payload(const Values& all, std::size_t cells) noexcept
      : values(all), is_value(sizeof(T) == 4 && all.columns == 1 && bits_below(cells) <= 32) {}

  [[nodiscard]] int bits(std::size_t count) const noexcept {
    return is_value ? 32 : bits_below(count);
  }

  __device__ SAMEBITS_INLINE std::uint64_t operator()(std::size_t i) const {
    if constexpr (sizeof(T) == 4) {
      if (is_value) return __builtin_bit_cast(std::uint32_t, convert<T>(values.get(i, 0)));
    }
    return i;
  }

  [[nodiscard]] __device__ SAMEBITS_INLINE T value_of(std::uint64_t payload,
                                                      std::size_t column) const {
    if constexpr (sizeof(T) == 4) {
      if (is_value) return __builtin_bit_cast(T, static_cast<std::uint32_t>(payload));
    }
    return convert<T>(values.get(payload, column));
  }
};

template <class Nodes, class Values, class Out>
struct group_sums {
  using value = typename Nodes::value;
  using node = typename Nodes::node;
  using stored = plain_t<typename Out::value_type>;

  sorted_items items;
  item_payload<value, Values> source;
  Out out;
  row_threads threads;
  check_verdict verdict;
  const group_span* windows;
  node* nodes;
  unsigned long long* undecided;  // a count, and then first item * columns + column for each

  [[nodiscard]] __device__ SAMEBITS_INLINE value item(std::size_t p, std::size_t column) const {
    return source.value_of(items.payload(p), column);
  }

  /// The tree of `count` items, from 1 to `Most`.
  template <unsigned Most>
  [[nodiscard]] __device__ SAMEBITS_INLINE node piece(std::size_t first, unsigned count,
                                                      std::size_t column) const {
    value x[Most];  // all loads are under way before the first sum needs one
#pragma unroll
    for (unsigned k = 0; k < Most; ++k) {
      if (k < count) x[k] = item(first + k, column);
    }
    return fold_nodes<Nodes, Most>([&](unsigned k) { return Nodes::leaf(x[k]); }, count);
  }

  /// The node of the piece that starts at item p. Among a window's items, at most one long group
  /// starts, and at most one later piece.
  [[nodiscard]] __device__ SAMEBITS_INLINE node& node_at(std::size_t p, bool starts_group,
                                                         std::size_t column) const {
    return nodes[(p / group_fan * 2 + (starts_group ? 1 : 0)) * out.columns + column];
  }

  __device__ SAMEBITS_INLINE bool finish(std::size_t cell, std::size_t column, node total) const {
    auto sum = static_cast<stored>(out.get(cell, column));
    if (!Nodes::add_to(sum, total)) return false;
    out.set(cell, column, sum);
    return true;
  }

  template <real T>
  __device__ __noinline__ void finish(std::size_t cell, std::size_t column,
                                      wide_sum<T>& total) const {
    total.add(convert<value>(out.get(cell, column)));
    out.set(cell, column, total.template round_and_discard<stored>());
  }
};

/// Task p < count takes the first piece of the group that starts at item p, if one does. The other
/// tasks take the later piece that starts in their window, if one does.
template <class Nodes, class Values, class Out>
__global__ void __launch_bounds__(block_threads, least_blocks)
    first_pieces_kernel(const group_sums<Nodes, Values, Out> job, std::size_t tasks) {
  if (job.verdict.failed()) return;
  const sorted_items& items = job.items;
  for (std::size_t task = job.threads.first_row(); task < tasks; task += job.threads.row_step()) {
    const bool starts_group = task < items.count;
    std::size_t first = task;
    std::size_t last = task + 1;
    if (starts_group) {
      const std::size_t cell = items.cell(first);
      if (first != 0 && items.cell(first - 1) == cell) continue;
      while (last < items.count && last - first <= group_fan && items.cell(last) == cell) ++last;
    } else {
      const group_span group = job.windows[task - items.count];
      first = (task - items.count) * group_fan + group.first % group_fan;
      last = group.last;
      if (first == group.first || first >= last) continue;
    }
    const std::size_t cell = items.cell(first);
    if (cell >= job.out.rows) continue;  // a histogram's outsiders
    const bool whole = starts_group && last - first <= group_fan;
    const auto count = static_cast<unsigned>(smaller<std::size_t>(last - first, group_fan));

    for (std::size_t column = job.threads.first_column(); column < job.out.columns;
         column += job.threads.column_step()) {
      const auto total = count <= 4 ? job.template piece<4>(first, count, column)
                                    : job.template piece<group_fan>(first, count, column);
      if (!whole) {
        job.node_at(first, starts_group, column) = total;
      } else if (!job.finish(cell, column, total)) {
        if constexpr (!Nodes::always_decide) {
          wide_sum<typename Nodes::value> wide{};
#pragma unroll 1
          for (std::size_t p = first; p < last; ++p) wide.add(job.item(p, column));
          job.finish(cell, column, wide);
        }
      }
    }
  }
}

/// Joins nodes of `step` items each. Task t takes the run of nodes whose first holds item t * step.
template <class Nodes, class Values, class Out>
__global__ void __launch_bounds__(block_threads, least_blocks)
    join_pieces_kernel(const group_sums<Nodes, Values, Out> job, std::size_t tasks,
                       std::size_t step) {
  if (job.verdict.failed()) return;
  for (std::size_t task = job.threads.first_row(); task < tasks; task += job.threads.row_step()) {
    const group_span group = job.windows[task * (step / group_fan)];
    const std::size_t past = (task * step - group.first) & (step * group_fan - 1);
    const std::size_t first = task * step - past;
    if (past >= step || group.last - first <= step) continue;
    const std::size_t cell = job.items.cell(first);
    if (cell >= job.out.rows) continue;
    const bool starts_group = first == group.first;
    const std::size_t left = divide_up(group.last - first, step);

    for (std::size_t column = job.threads.first_column(); column < job.out.columns;
         column += job.threads.column_step()) {
      const auto total = fold_nodes<Nodes>(
          [&](unsigned k) { return job.node_at(first + k * step, starts_group && k == 0, column); },
          static_cast<unsigned>(smaller<std::size_t>(left, group_fan)));
      if (!starts_group || left > group_fan) {
        job.node_at(first, starts_group, column) = total;
      } else if (!job.finish(cell, column, total)) {
        job.undecided[1 + atomicAdd(job.undecided, 1)] = first * job.out.columns + column;
      }
    }
  }
}

/// A block adds each undecided column of a long group again, in a wide_sum.
template <class Nodes, class Values, class Out>
__global__ void __launch_bounds__(block_threads, least_blocks)
    undecided_kernel(const group_sums<Nodes, Values, Out> job) {
  using value = typename Nodes::value;
  constexpr int per_thread = 4;
  __shared__ typename block_exact<value, block_threads>::storage shared;
  for (std::size_t task = blockIdx.x; task < job.undecided[0]; task += gridDim.x) {
    const std::size_t start = job.undecided[1 + task] / job.out.columns;
    const std::size_t column = job.undecided[1 + task] % job.out.columns;
    const group_span group = job.windows[divide_up(start, group_fan)];
    block_exact<value, block_threads> block{shared, static_cast<int>(threadIdx.x)};
    for (std::size_t first = start; first < group.last; first += per_thread * block_threads) {
      value x[per_thread];
#pragma unroll
      for (int k = 0; k < per_thread; ++k) {
        const std::size_t p = first + threadIdx.x + to_uint64(block_threads * k);
        x[k] = p < group.last ? job.item(p, column) : identity<plus, value>();
      }
      block.add(exact_parts<value, per_thread, false>{x});
    }
    if (threadIdx.x == 0) job.finish(job.items.cell(start), column, shared.sum);
    __syncthreads();
  }
}

/// The words that long groups need, among `count` items of `columns` columns: the windows, the
/// nodes, and the list of the undecided.
template <class Nodes>
struct group_memory {
  group_memory(std::size_t count, std::size_t columns) noexcept
      : windows(count > group_fan ? divide_up(count, group_fan) : 0),
        slots(windows * columns),
        node_words(divide_up(2 * slots * sizeof(typename Nodes::node), sizeof(std::uint64_t))) {}

  [[nodiscard]] std::size_t words() const noexcept {
    return 2 * windows + node_words + (Nodes::always_decide || slots == 0 ? 0 : slots + 1);
  }

  std::size_t windows;
  std::size_t slots;
  std::size_t node_words;
};

/// Adds the groups to `out`. If the layout has no windows, no group is long.
template <class Nodes, class Values, class Out>
void enqueue_sorted_sums(const cuda_executor& on, check_verdict verdict, const sorted_items& items,
                         const item_payload<typename Nodes::value, Values>& source, const Out& out,
                         const group_memory<Nodes>& layout, std::uint64_t* memory) {
  auto* const windows = reinterpret_cast<group_span*>(memory);
  std::uint64_t* const nodes = memory + 2 * layout.windows;
  const group_sums<Nodes, Values, Out> job{
      items,
      source,
      out,
      row_threads{out.columns},
      verdict,
      windows,
      reinterpret_cast<typename Nodes::node*>(nodes),
      reinterpret_cast<unsigned long long*>(nodes + layout.node_words)};
  const std::size_t pieces = items.count + layout.windows;
  run_indices(on, 0, layout.windows, 1, window_finder{items, windows, verdict});
  on.launch(first_pieces_kernel<Nodes, Values, Out>, job.threads.blocks(pieces), job, pieces);
  if (layout.slots == 0) return;
  if constexpr (!Nodes::always_decide) on.clear(job.undecided, 1);
  for (std::size_t step = group_fan; step < items.count; step *= group_fan) {
    const std::size_t tasks = divide_up(items.count, step);
    on.launch(join_pieces_kernel<Nodes, Values, Out>, job.threads.blocks(tasks), job, tasks, step);
  }
  if constexpr (!Nodes::always_decide) {
    on.launch(undecided_kernel<Nodes, Values, Out>, on.resident_blocks(layout.slots), job);
  }
}

/// Adds the tree of a chain of single values to its cell.
template <class Nodes, class Values, class Out>
struct chain_adder {
  static_assert(longest_chain <= group_fan);

  Values values;
  Out out;

  __device__ SAMEBITS_INLINE void operator()(unsigned cell, const unsigned* positions,
                                             unsigned count) const {
    auto sum = static_cast<plain_t<typename Out::value_type>>(out.get(cell, 0));
    Nodes::add_to(sum, fold_nodes<Nodes>(
                           [&](unsigned k) {
                             return convert<typename Nodes::value>(values.get(positions[k], 0));
                           },
                           count));
    out.set(cell, 0, sum);
  }
};

/// Sorts the items, of which there is at least one, and adds them to `out`. An index may be up to
/// `cells`, and those past `out` are left out. `prepare()` enqueues what must happen to `out`
/// first, once nothing can throw.
template <class Nodes, class Index, class Values, class Out, class Prepare>
void enqueue_group_sums(const cuda_executor& on, check_verdict verdict, const Index& index,
                        std::size_t cells, const Values& values, const Out& out,
                        const Prepare& prepare) {
  using word = std::uint64_t;
  const std::size_t sort_words = sort_bytes<word>(on, values.rows) / sizeof(word);
  const group_memory<Nodes> layout{values.rows, out.columns};
  const scratch<word> memory{on, sort_words + layout.words()};
  const item_payload<typename Nodes::value, Values> source{values, cells};
  check_word_bits(on, source.bits(values.rows), values.rows, cells);
  const bool tries_chains =
      Nodes::always_decide && out.columns == 1 && item_chains::suit(values.rows, cells);
  const scratch<chain_state> state{on, tries_chains ? 1U : 0U};
  prepare();
  if constexpr (Nodes::always_decide) {
    if (tries_chains) {
      verdict = enqueue_chains(on, verdict, index, values.rows, cells, out.rows, state.data(),
                               memory.data(), chain_adder<Nodes, Values, Out>{values, out});
    }
  }
  const sorted_items items = sort_items(
      on, index, values.rows, cells, reinterpret_cast<std::byte*>(memory.data()), source, verdict);
  enqueue_sorted_sums(on, verdict, items, source, out, layout, memory.data() + sort_words);
}

/// atomicAdd, but with subnormal floats and the canonical NaN.
template <number T>
__device__ SAMEBITS_INLINE void add_atomically(T* cell, T x) {
  using word = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
  word* const bits = reinterpret_cast<word*>(cell);
  if constexpr (integer<T>) {
    atomicAdd(bits, static_cast<word>(x));
  } else if (sizeof(T) == 8 || magnitude_bits(x) >= to_bits(power_of_two<T>(-100))) {
    // Beside such an x a subnormal does not count, and the sum cannot be one.
    if (is_nan(plus::apply(atomicAdd(cell, x), x))) atomicExch(bits, word{float_format<T>::nan});
  } else {
    for (word seen = atomicOr(bits, word{0});;) {
      const word before = seen;
      const word after = to_bits(plus{}(from_bits<T>(before), x));
      if (after != before) seen = atomicCAS(bits, before, after);
      if (seen == before) return;
    }
  }
}

template <class Index, class Values, class T>
__global__ void __launch_bounds__(block_threads)
    atomic_scatter_kernel(Index index, Values values, device_rows<T*> out, row_threads threads,
                          check_verdict verdict) {
  if (verdict.failed()) return;
  for (std::size_t i = threads.first_row(); i < values.rows; i += threads.row_step()) {
    const std::size_t cell = to_uint64(device_term(index, i));
    if (cell >= out.rows) continue;  // a histogram's outsiders
    for (std::size_t c = threads.first_column(); c < out.columns; c += threads.column_step()) {
      add_atomically(out.first + out.place(cell, c), convert<T>(values.get(i, c)));
    }
  }
}

/// Integers are exact in any order. Types that have no atomic addition are sorted.
template <class Reduction, class Index, class Values, class Out, class Prepare>
void enqueue_additions(const cuda_executor& on, check_verdict verdict,
                       const scatter_job<Index, Values, Out>& job, std::size_t cells,
                       const Prepare& prepare) {
  using value = summed_t<Out>;
  auto values = device_rows_of(job.values);
  auto out = device_rows_of(job.out);
  constexpr bool has_atomics = std::same_as<decltype(out.first), value*> && sizeof(value) >= 4;
  if (values.rows == 0 || values.columns == 0) {
    prepare();
    return;
  }
  if constexpr (has_atomics && (integer<value> || std::same_as<Reduction, fast_atomic>)) {
    if (integer<value> || !determinism_enabled()) {
      prepare();
      const row_threads threads{out.columns};
      on.launch(atomic_scatter_kernel<Index, decltype(values), value>, threads.blocks(values.rows),
                job.index, values, out, threads, verdict);
      return;
    }
  }
  if constexpr (real<value> || !has_atomics) {
    using nodes = typename group_nodes<Reduction, value>::type;
    enqueue_group_sums<nodes>(on, verdict, job.index, cells, values, out, prepare);
  }
}

template <class Reduction, class Index, class Values, class Out>
void add_scattered(const cuda_executor& on, std::type_identity<Reduction> /*policy*/,
                   const scatter_job<Index, Values, Out>& job) {
  const device_check check = check_indices(on, job);
  enqueue_additions<Reduction>(on, check.verdict(), job, items_of(job.out), [] {});
}

}  // namespace samebits::SAMEBITS_DETAIL
