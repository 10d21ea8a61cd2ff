// Packed matrices on a host schedule.
#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/owned_array.hpp>
#include <samebits/detail/exec/team.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/matmul/host.hpp>
#include <samebits/detail/ops/packed/definition.hpp>
#include <samebits/detail/ops/packed/kernels.hpp>
#include <samebits/detail/platform/pages.hpp>
#include <samebits/detail/platform/prebuilt.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// How a product with packed panels is cut into tasks: blocks of rows times ranges of panels. None
/// of it can change a result.
struct panel_plan {
  std::size_t block_rows = 0;
  std::size_t blocks = 0;  ///< of each matrix
  std::size_t range_panels = 0;
  std::size_t ranges = 0;
  std::size_t tasks = 0;
  std::size_t workers = 0;
};

template <real T>
panel_plan plan_panels(const executor& on, const host_product<T>& p, std::size_t tile_panels) {
  constexpr std::size_t cap = std::size_t{1} << 20;
  const auto [batches, m, n, k] = p.shape;
  // Reading b takes as long as the arithmetic of four rows.
  const std::size_t rows = smaller(batches, cap) * smaller(larger<std::size_t>(m, 4), cap);
  const std::size_t cost = smaller(rows, cap) * smaller(n, cap) * (smaller(k, cap) + 8);
  const std::size_t useful = on.is_hostile() ? highest<std::size_t> : cost >> 18;
  const std::size_t team = useful <= 1 ? 1 : smaller(useful, on.concurrency());

  // A block of a stays in the second cache. Where there are few panels, threads share the rows.
  panel_plan plan;
  const std::size_t panels = pieces_of(n, packed_width<T>);
  const std::size_t groups = pieces_of(panels, tile_panels);
  std::size_t most_rows = larger<std::size_t>((256 << 10) / sizeof(T) / (k + 128), 96);
  if (groups < 4 * team) most_rows = smaller(most_rows, larger<std::size_t>(m / team, 12));
  cut_evenly(m, most_rows, 6, plan.block_rows, plan.blocks);

  // Each worker gets as many tasks, and several if they are long, to make up for a slow one.
  const std::size_t turns = team == 1 ? 1 : smaller<std::size_t>((cost >> 20) / team + 1, 16);
  plan.range_panels =
      divide_up(groups, divide_up(team * turns, batches * plan.blocks)) * tile_panels;
  if (!p.c.has_native_rows()) plan.range_panels = smaller<std::size_t>(plan.range_panels, 32);
  plan.ranges = divide_up(panels, plan.range_panels);
  plan.tasks = batches * plan.blocks * plan.ranges;
  plan.workers = smaller(team, plan.tasks);
  return plan;
}

/// A product with packed panels, which a team of workers shares. As in `product_work`, the caller
/// holds all their scratch memory.
template <real T>
class panel_work {
 public:
  [[gnu::noinline]] panel_work(const executor& on, const host_product<T>& product,
                               const panel_kernels<T>& kernels, std::size_t panel_stride)
      : p_(product),
        panel_stride_(panel_stride),
        widen_(kernels.widens_for(product.shape.m) ? kernels.widen : nullptr),
        tiles_(kernels.tiles_for(product.shape.m)),
        plan_(plan_panels(on, product, tiles_.tall.panels)),
        at_(lay_out_scratch()),
        counter_(plan_.workers),
        scratch_(on, plan_.workers * at_.end) {
    keep_scratch(scratch_.size() * sizeof(T));
  }

  [[nodiscard]] std::size_t workers() const noexcept { return plan_.workers; }

  [[gnu::noinline]] void work(std::size_t worker) {
    T* const mine = scratch_.data() + worker * at_.end;
    const bool copies_a = !p_.a.has_native_rows();
    const bool copies_c = !p_.c.has_native_rows();
    std::size_t copied = highest<std::size_t>;  // the block of a that is in `mine`
    for (std::size_t task = worker; task < plan_.tasks; task = counter_.after(task)) {
      const std::size_t block = task / plan_.ranges;
      const std::size_t row = block % plan_.blocks * plan_.block_rows;
      const std::size_t span = plan_.range_panels * width;
      const std::size_t column = task % plan_.ranges * span;
      const product_tile part{block / plan_.blocks,
                              row,
                              smaller(plan_.block_rows, p_.shape.m - row),
                              column,
                              smaller(span, p_.shape.n - column),
                              0,
                              p_.shape.k};
      const void* const a = p_.a.at(part.matrix, row, 0);
      panel_product<T> job{};
      job.a = copies_a ? mine + at_.a : static_cast<const T*>(a);
      job.a_stride = copies_a ? at_.a_stride : p_.a.strides.row;
      job.out = copies_c ? mine + at_.c : static_cast<T*>(p_.c.at(part.matrix, row, column));
      job.out_stride = copies_c ? span : p_.c.strides.row;
      if (copies_a && std::exchange(copied, block) != block) {
        p_.a.copy({a, p_.a.strides, mine + at_.a, {0, at_.a_stride, 1}, part.rows, p_.shape.k});
      }
      multiply(part, job, mine);
      if (copies_c) write_tile_to(p_.c, part, job.out, job.out_stride);
    }
  }

 private:
  static constexpr std::size_t width = packed_width<T>;

  /// A worker's scratch memory, in elements: a stack of subtrees for each tile of each stream, and
  /// then what is converted of b, a and c.
  struct scratch_layout {
    std::size_t row_stack;
    std::size_t stream_stack;
    std::size_t b;
    std::size_t a;
    std::size_t a_stride;
    std::size_t c;
    std::size_t end;
  };

  [[nodiscard]] scratch_layout lay_out_scratch() const noexcept {
    const auto levels = static_cast<std::size_t>(floor_log2(p_.shape.runs())) + 1;
    const std::size_t rows = plan_.block_rows;
    scratch_layout at{};
    at.row_stack = levels * tiles_.tall.panels * width;
    at.stream_stack = (rows + tiles_.tall.rows) * levels * width;
    at.b = panel_streams * at.stream_stack;
    at.a = at.b + (widen_ != nullptr ? tiles_.tall.panels * run_length * width : 0);
    at.a_stride = round_up_to(p_.shape.k, width) | width;  // so that rows fall in different sets
    at.c = at.a + (p_.a.has_native_rows() ? 0 : rows * at.a_stride);
    at.end = at.c + (p_.c.has_native_rows() ? 0 : rows * plan_.range_panels * width);
    return at;
  }

  /// The range is cut into streams, whose panels go side by side, a slab of k at a time. While the
  /// tiles pass over one slab, they ask for the next. `whole` points at the part's a and c.
  void multiply(const product_tile& part, const panel_product<T>& whole, T* scratch) const {
    const std::size_t k = p_.shape.k;
    const std::size_t panels = pieces_of(part.columns, width);
    const std::size_t stream = pieces_of(panels, panel_streams);
    const std::size_t step_bytes = width * p_.b.element_bytes;
    const std::size_t together = tiles_.tall.panels;
    const std::size_t passes = divide_up(part.rows, tiles_.tall.rows) * (panel_streams / together);
    const std::size_t slab = widen_ != nullptr ? run_length : (48 << 10) / step_bytes;
    const std::size_t lead = passes == 1 ? 2048 : smaller(slab, k) * step_bytes;
    panel_product<T> job = whole;
    job.k = k;
    job.out_apart = stream * width;
    job.ahead_apart = stream * panel_stride_;
    job.pace = divide_up(2 * step_bytes, passes);
    for (std::size_t panel = 0; panel < stream; ++panel) {
      const std::size_t count = divide_up(panels - panel, stream);
      job.end = 0;
      do {
        job.first = job.end;
        job.end = smaller(job.first + slab, k);
        const std::size_t depth = job.end - job.first;
        const std::byte* const b =
            p_.b.data + (part.column / width + panel) * panel_stride_ + job.first * step_bytes;
        job.ahead = past(b, lead);
        for (std::size_t s = 0; s < count; s += together) {
          job.b = {b + s * job.ahead_apart, job.ahead_apart, smaller(together, count - s)};
          if (widen_ != nullptr) {
            widen_(job.b, depth, scratch + at_.b);
            job.b = {scratch + at_.b, run_length * cache_line, job.b.count};
          }
          const std::size_t column = panel * width + s * job.out_apart;
          job.columns = part.columns - column;
          for (std::size_t row = 0; row < part.rows; row += job.rows) {
            const panel_tile<T>& tile = tiles_.next_for(part.rows - row);
            job.rows = smaller(tile.rows, part.rows - row);
            job.a = whole.a + row * whole.a_stride + job.first;
            job.stack = scratch + s * at_.stream_stack + row * at_.row_stack;
            job.out = whole.out + row * whole.out_stride + column;
            tile.multiply(job);
            job.ahead = past(job.ahead, depth / 2 * job.pace);
          }
        }
      } while (job.end != k);
    }
  }

  const host_product<T>& p_;
  std::size_t panel_stride_;  // in bytes
  decltype(panel_kernels<T>::widen) widen_;
  tile_pair<T> tiles_;
  panel_plan plan_;
  scratch_layout at_;
  task_counter counter_;
  scratch<T> scratch_;
};

template <stored_real B>
void multiply_by_panels(const executor& on, const host_product<arithmetic_t<B>>& product) {
  SAMEBITS_UNLESS_PREBUILT(multiply_by_panels, (B), on, product) {
    panel_work<arithmetic_t<B>> shared{on, product, active_panel_kernels<B>(),
                                       host_layout<B>::panel_size(product.shape.k) * sizeof(B)};
    on.for_each(shared.workers(), [&](std::size_t worker) { shared.work(worker); });
  }
}
SAMEBITS_PREBUILD(multiply_by_panels, every<types<float, double, half, bfloat16>>);

template <class A, class B, class C>
void multiply_packed(const executor& on, const matrix_product<A, B, C>& product) {
  using T = arithmetic_t<C>;
  multiply_by_panels<B>(
      on, {product.shape,
           {reinterpret_cast<const std::byte*>(product.a.data), product.a.strides, sizeof(A),
            copy_block<A, T>, nullptr},
           {reinterpret_cast<const std::byte*>(product.b.data), {}, sizeof(B), nullptr, nullptr},
           {reinterpret_cast<std::byte*>(product.c.data), product.c.strides, sizeof(C),
            copy_block<T, C>, nullptr}});
}

template <stored_real B>
void pack_panels(const executor& on, const unpacked_matrix<B>& b, B* to) {
  SAMEBITS_UNLESS_PREBUILT(pack_panels, (B), on, b, to) {
    constexpr std::size_t width = host_layout<B>::width;
    const std::size_t size = host_layout<B>::panel_size(b.rows);
    const std::size_t panels = divide_up(b.columns, width);
    on.for_chunks(panels, divide_up(on.chunk_size(panels * size, kernel_grain), size),
                  [&](std::size_t first, std::size_t count) {
                    map_pages_now(to + first * size, count * size * sizeof(B));
                    for (std::size_t p = first; p < first + count; ++p)
                      pack_panel(b, p * width, to + p * size);
                  });
  }
}
SAMEBITS_PREBUILD(pack_panels, every<types<float, double, half, bfloat16>>);

template <class B>
owned_array<B> pack_matrix(const executor& on, const unpacked_matrix<B>& b) {
  using layout = host_layout<B>;
  const std::size_t size = divide_up(b.columns, layout::width) * layout::panel_size(b.rows);
  owned_array<B> packed{::operator new(size * sizeof(B), block_alignment), size,
                        [](void* block) noexcept { ::operator delete(block, block_alignment); }};
  prefer_huge_pages(packed.data(), size * sizeof(B));
  pack_panels(on, b, packed.data());
  return packed;
}

template <class B, class Index, class Out>
void pick_columns(const executor& on, const B* packed, std::size_t rows, const Index* index,
                  std::size_t count, const strided_matrices<Out>& out, pick_verdict verdict) {
  if (rows == 0) return;
  const column_picks<host_layout<B>, B, Index, Out> picks{packed, rows, index, out, verdict};
  on.for_chunks(count, divide_up(on.chunk_size(count * rows, callable_grain), rows),
                [&](std::size_t first, std::size_t some) {
                  for (std::size_t i = first; i < first + some; ++i) {
                    for (std::size_t p = 0; p < rows; ++p) picks.copy(i, p);
                  }
                });
}

}  // namespace samebits::SAMEBITS_DETAIL
