// Chooses how the host computes a product: its orientation, what is packed, and the tiles. None of
// it can change a result. The figures are rough counts of cycles, and sizes of caches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A matrix without its element type, so that planning and tiling are built once for each `T`.
/// `Byte` is const for a factor.
template <real T, class Byte>
struct erased_matrices {
  Byte* data;
  matrix_strides strides;
  std::size_t element_bytes;
  void (*copy)(const block_copy&);              ///< a factor to `T`, or `T` to the result
  void (*multiply_row)(const row_product<T>&);  ///< null for the result

  /// Whether the kernels can take the elements as they are.
  [[nodiscard]] bool is_native() const noexcept { return element_bytes == sizeof(T); }
  [[nodiscard]] bool has_native_rows() const noexcept { return is_native() && strides.column == 1; }

  [[nodiscard]] auto* at(std::size_t matrix, std::size_t i, std::size_t j) const noexcept {
    using untyped = std::conditional_t<std::is_const_v<Byte>, const void, void>;
    return static_cast<untyped*>(data + strides.offset(matrix, i, j) * element_bytes);
  }

  [[nodiscard]] erased_matrices transposed() const noexcept {
    return {data, strides.transposed(), element_bytes, copy, multiply_row};
  }
};

template <real T>
struct host_product {
  product_shape shape;
  erased_matrices<T, const std::byte> a;
  erased_matrices<T, const std::byte> b;
  erased_matrices<T, std::byte> c;

  /// The product of the transposed factors, in the other order, gives the transposed result.
  [[nodiscard]] host_product transposed() const noexcept {
    return {
        {shape.batches, shape.n, shape.m, shape.k}, b.transposed(), a.transposed(), c.transposed()};
  }
};

/// `power` is a power of two, which spares small products a division.
constexpr std::size_t pieces_of(std::size_t n, std::size_t power) noexcept {
  return (n + power - 1) >> floor_log2(power);
}

constexpr std::size_t round_up_to(std::size_t n, std::size_t power) noexcept {
  return (n + power - 1) & ~(power - 1);
}

/// The cost of turning a block into native rows, or back.
template <real T, class Byte>
std::size_t copy_cost(const erased_matrices<T, Byte>& x, std::size_t rows, std::size_t columns,
                      std::size_t lanes) noexcept {
  if (x.strides.column == 1) return x.is_native() ? 0 : rows * pieces_of(columns, lanes);
  return x.strides.row == 1 ? (lanes / 4 + 1) * round_up_to(rows, lanes) * pieces_of(columns, lanes)
                            : rows * columns;
}

/// Whether the rows of a are so few that b is best transposed in registers, on the way to their
/// multiply-adds. For two rows, that pays only if they are long.
template <real T>
bool transposes_in_registers(const host_product<T>& p) noexcept {
  return p.b.strides.row == 1 && p.shape.m <= (p.shape.k < 64 ? 1U : 2U);
}

/// For comparing orientations, so that large sizes can be capped.
template <real T>
std::size_t product_cost(const host_product<T>& p, std::size_t lanes) noexcept {
  constexpr std::size_t cap = 1 << 16;
  const std::size_t m = smaller(p.shape.m, cap);
  const std::size_t n = smaller(p.shape.n, cap);
  const std::size_t k = smaller(p.shape.k, cap);
  const std::size_t vectors = pieces_of(n, lanes);
  const std::size_t steps = larger<std::size_t>(m * vectors + (vectors == 1 ? m / 3 : 0), 8);
  if (transposes_in_registers(p) && n >= lanes) return 2 * vectors * k;
  return steps * k / 2 + copy_cost(p.b, k, n, lanes) + copy_cost(p.c, m, n, lanes);
}

/// Vectors lie along the rows of b and c. This turns the product if their columns suit that better.
template <real T>
host_product<T>& oriented(host_product<T>& p, std::size_t lanes) noexcept {
  if (p.shape.m == 1) p.a.strides.row = p.c.strides.row = 1;
  if (p.shape.n == 1) p.b.strides.column = p.c.strides.column = 1;
  if (p.shape.k == 1) p.a.strides.column = p.b.strides.row = 1;
  if (p.b.strides.column == 1 && p.c.strides.column == 1 &&
      p.shape.n >= smaller(p.shape.m, 2 * lanes))
    return p;
  const host_product<T> turned = p.transposed();
  if (product_cost(turned, lanes) < product_cost(p, lanes)) p = turned;
  return p;
}

enum class product_method : std::uint8_t {
  blocks,    ///< register tiles
  few_rows,  ///< b is read once, where it lies
  by_runs,   ///< so few outputs that the lanes take one output's runs
};

/// How many rows of a are packed at once: a multiple of every register tile and vector.
inline constexpr std::size_t packed_rows = 48;

struct product_plan {
  product_method method = product_method::blocks;
  bool pack_a = false;
  bool pack_b = false;
  /// How many k a kernel takes at once: a run, or fewer so that b is read row by row.
  std::size_t slab = run_length;
  std::size_t runs_at_once = 1;  ///< for `few_rows`

  // One task computes `part_runs` runs, all of them or a power of two, for a tile of outputs.
  std::size_t tile_rows = 0;
  std::size_t tile_columns = 0;
  std::size_t part_runs = 0;
  std::size_t row_tiles = 1;
  std::size_t column_tiles = 1;
  std::size_t parts = 1;
};

/// Cuts `n` into the fewest tiles of up to `most`, all but the last a multiple of `unit`.
inline void cut_evenly(std::size_t n, std::size_t most, std::size_t unit, std::size_t& size,
                       std::size_t& tiles) noexcept {
  size = n;
  tiles = 1;
  if (n <= most) return;
  size = divide_up(divide_up(n, divide_up(n, most)), unit) * unit;
  tiles = divide_up(n, size);
}

template <real T>
product_plan plan_for_one_thread(const host_product<T>& p,
                                 const product_kernels<T>& kernels) noexcept {
  constexpr std::size_t near_cache = (32 << 10) / sizeof(T);
  const auto [batches, m, n, k] = p.shape;
  const std::size_t depth = smaller(k, run_length);
  const bool along_k = p.a.strides.column == 1 && p.b.strides.row == 1;
  const bool b_is_near =
      p.b.strides.row <= kernels.panel || depth * p.b.strides.row <= near_cache * (m <= 24 ? 2 : 1);
  product_plan plan;
  plan.part_runs = p.shape.runs();
  plan.pack_a =
      !p.a.is_native() || (p.a.strides.column != 1 && depth * p.a.strides.column > near_cache &&
                           (p.a.strides.row == 1 ? m >= 8 : n >= 256));
  plan.pack_b = !p.b.has_native_rows();
  // A run of b takes half of L2, which has 512 KiB or, beside the widest vectors, twice that.
  const std::size_t row_bytes = larger<std::size_t>(1024, 8 * kernels.panel * sizeof(T));
  std::size_t most_columns = row_bytes / sizeof(T);
  if (m * n <= (along_k ? 4 : 1) && k >= parallel_runs * run_length) {
    plan.method = product_method::by_runs;
  } else if (p.b.strides.column == 1 ? m == 1 && (plan.pack_b || !b_is_near)
                                     : transposes_in_registers(p)) {
    plan.method = product_method::few_rows;
    plan.pack_a = !p.a.has_native_rows();
    plan.pack_b = false;
    if (p.b.strides.column == 1) {
      most_columns = 16384 / sizeof(T);
    } else {
      plan.runs_at_once = parallel_runs;
    }
  } else if (m <= 12 && p.b.strides.column == 1 && !b_is_near) {
    plan.slab = 8;
    most_columns = (plan.pack_b ? 2048 : 8192) / sizeof(T);
  } else {
    plan.pack_b = plan.pack_b || !b_is_near;
    if (m <= 24 && p.b.strides.column != 1) most_columns = kernels.panel;
  }
  cut_evenly(m, 22 * packed_rows * 1024 / row_bytes, packed_rows, plan.tile_rows, plan.row_tiles);
  cut_evenly(n, most_columns, smaller(kernels.panel, most_columns), plan.tile_columns,
             plan.column_tiles);
  return plan;
}

/// How many threads the work would pay for. A row's worth of b costs as much to read as to use 8
/// times.
inline std::size_t useful_threads(const product_shape& shape) noexcept {
  constexpr std::size_t cap = std::size_t{1} << 31;
  const std::size_t outputs = smaller(shape.batches * shape.m * shape.n, cap / 64);
  const std::size_t weight = shape.m * shape.n < 16 ? 32 : smaller(shape.m, shape.n) < 8 ? 8 : 1;
  return outputs * weight * (smaller(shape.k, cap) + 8) >> 20;
}

/// Halves the tiles, and at last the range of k, until there are `tasks` or they are `least_rows`
/// by `least_columns` by `least_runs`.
inline void divide_work(product_plan& plan, const product_shape& shape, std::size_t tasks,
                        std::size_t least_rows, std::size_t least_columns,
                        std::size_t least_runs) noexcept {
  while (shape.batches * plan.row_tiles * plan.column_tiles * plan.parts < tasks) {
    const bool rows_can = plan.tile_rows >= 2 * least_rows;
    const bool columns_can = plan.tile_columns >= 2 * least_columns;
    // Narrower tiles repeat less packing than lower ones.
    if (columns_can && (!rows_can || 2 * plan.tile_columns >= plan.tile_rows)) {
      cut_evenly(shape.n, divide_up(plan.tile_columns, 2), least_columns, plan.tile_columns,
                 plan.column_tiles);
    } else if (rows_can) {
      cut_evenly(shape.m, divide_up(plan.tile_rows, 2), least_rows, plan.tile_rows, plan.row_tiles);
    } else if (plan.part_runs > least_runs) {
      plan.part_runs = floor_power_of_two(plan.part_runs - 1);
      plan.parts = divide_up(shape.runs(), plan.part_runs);
    } else {
      return;
    }
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
