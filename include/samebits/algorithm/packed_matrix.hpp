// Weights that are rearranged once for many products.
//
// Packing takes any strides and no scratch memory, and is quickest from contiguous columns. It
// rounds n up to 16, or 8 for doubles, and k to 2; on the GPU, it rounds each column up to 16
// bytes. A call refuses a matrix that was packed for the other side.
//
// On the host, threads share a product's rows and columns, but not its k. Each needs at most 64
// KiB, and 0.2 MiB for each level of the tree. An `a` or `c` that has 16 bits, or whose rows are
// not contiguous, is converted in blocks: up to 0.3 MiB or 100 rows of `a`, and 1.1 MiB of `c`.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <samebits/algorithm/matmul.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/owned_array.hpp>
#include <samebits/detail/ops/packed/definition.hpp>
#include <samebits/detail/ops/packed/host.hpp>
#include <samebits/detail/prim/arrays.hpp>
#include <samebits/detail/prim/picks.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

struct packed_access;

template <any_matrix Matrix>
using packed_element =
    product_element<typename decltype(operand_of(std::declval<Matrix&>()))::element_type>;

}  // namespace SAMEBITS_DETAIL

/// A copy of the factor `b` of many products, in the layout that the kernels read fastest. Its
/// elements keep their type and their bits. One that a host context made serves every host context
/// and instruction set, and likewise on the GPU. Calls only read it, so threads may share one.
template <class T>
class packed_matrix {
  static_assert(stored_real<T>, "samebits: a packed_matrix holds float, double, half or bfloat16");

 public:
  using value_type = T;

  /// No rows and no columns, as after a move.
  SAMEBITS_API packed_matrix() = default;

  /// Keeps no reference to `b`. On the GPU it waits.
  template <any_context Context, any_matrix Matrix>
  SAMEBITS_API packed_matrix(const Context& ctx, Matrix&& b)
      : on_device_(detail::is_device_schedule<typename Context::schedule_type>) {
    static_assert(std::same_as<detail::packed_element<Matrix>, stored>,
                  "samebits: a packed_matrix keeps the type of its elements; convert them first, "
                  "with samebits::transform");
    const detail::executor_for<Context> on{ctx.schedule(), "packed_matrix"};
    const auto from = detail::first_matrix(matrix_view{b});
    on.check_reachable(from, "b");
    rows_ = from.rows();
    columns_ = from.columns();
    if (from.empty()) return;
    if (!detail::fits(0, rows_ + 16, columns_ + 16, detail::most_elements<T>)) {  // with padding
      detail::fail(on.call(), "b is too large: ", rows_, " x ", columns_);
    }
    elements_ =
        pack_matrix(on, detail::unpacked_matrix<stored>{
                            rows_, columns_, {from.data(), detail::layout_of(from).strides}});
  }

  SAMEBITS_API packed_matrix(packed_matrix&& other) noexcept { *this = std::move(other); }
  SAMEBITS_API packed_matrix& operator=(packed_matrix&& other) noexcept {
    elements_ = std::move(other.elements_);
    rows_ = std::exchange(other.rows_, 0);
    columns_ = std::exchange(other.columns_, 0);
    on_device_ = other.on_device_;
    return *this;
  }
  SAMEBITS_API ~packed_matrix() = default;

  [[nodiscard]] SAMEBITS_API std::size_t rows() const noexcept { return rows_; }
  [[nodiscard]] SAMEBITS_API std::size_t columns() const noexcept { return columns_; }

  /// The memory that it owns.
  [[nodiscard]] SAMEBITS_API std::size_t size_bytes() const noexcept {
    return elements_.size() * sizeof(T);
  }

 private:
  friend struct detail::packed_access;
  using stored = detail::own_t<T>;

  detail::owned_array<stored> elements_;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  bool on_device_ = false;
};

template <any_context Context, any_matrix Matrix>
packed_matrix(const Context&, Matrix&&) -> packed_matrix<detail::packed_element<Matrix>>;

namespace SAMEBITS_DETAIL {

struct packed_access {
  /// The elements, if they lie where `on` runs.
  template <class Executor, class T>
  static const own_t<T>* elements_for(const Executor& on, const packed_matrix<T>& b) {
    constexpr bool on_host = std::same_as<Executor, executor>;
    if (on_host == b.on_device_ && b.size_bytes() != 0) {
      fail(on.call(), "b was packed for the ", on_host ? "GPU" : "host",
           ", but the context runs on the ", on_host ? "host" : "GPU",
           "; make a packed_matrix with this context");
    }
    return b.elements_.data();
  }
};

template <any_context Context, class A, class T, class C>
void run_packed_product(const Context& ctx, const A& a, const packed_matrix<T>& b, const C& c) {
  const executor_for<Context> on{ctx.schedule(), "matmul"};
  const auto product =
      checked_product<Context>(on, a, packed_access::elements_for(on, b),
                               operand_layout{b.rows(), b.columns(), {}, {}, false, 1}, c);
  if (product.shape.has_outputs()) multiply_packed(on, product);
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// `matmul` with the matrix that was packed, and the same bits. `a` and `c` may be batches.
template <any_context Context, detail::matrix_operand A, class T, detail::matrix_operand C>
void matmul(const Context& ctx, A&& a, const packed_matrix<T>& b, C&& c) {
  detail::run_packed_product(ctx, detail::operand_of(a), b, detail::operand_of(c));
}

template <detail::matrix_operand A, class T, detail::matrix_operand C>
void matmul(A&& a, const packed_matrix<T>& b, C&& c) {
  samebits::matmul(context<>{}, a, b, c);
}

/// Row i of `out` is column index[i] of `b`: that row of `weight`, if `b` was packed from
/// `weight.transposed()`. `index` is contiguous, and `out` is apart from it.
///
/// Bits:  `out` holds the type of `b`, and gets every bit; or `float` for a 16-bit `b`, and gets
///        the same values, with the canonical NaN.
/// Edges: a bad index is an error, and nothing is written. On the GPU the call does not wait, and
///        `synchronize` raises it.
template <any_context Context, indexed_range Index, class T, any_matrix Out>
  requires integer<element_t<Index>>
void gather_columns(const Context& ctx, Index&& index, const packed_matrix<T>& b, Out&& out) {
  const detail::executor_for<Context> on{ctx.schedule(), "gather_columns"};
  const auto to = detail::first_matrix(matrix_view{out});
  using element = typename decltype(to)::element_type;
  static_assert(std::same_as<element, detail::own_t<T>> || std::same_as<element, arithmetic_t<T>>,
                "samebits: out must be writable, and hold the type of the packed_matrix, or float "
                "if that has 16 bits");
  const auto picks = detail::array_of<element_t<Index>>(on, index, "index");
  const auto* const elements = detail::packed_access::elements_for(on, b);
  on.check_reachable(to, "out");
  detail::check_shape(on.call(), "out", to, picks.size(), b.rows());
  detail::check_distinct_elements(on.call(), "out", to);
  detail::check_apart(on.call(), "out", to, "index", picks);
  const detail::pick_rule<element_t<Index>> rule{picks.begin(), {"index", b.columns(), "columns"}};
  with_checked(on, rule, picks.size(), [&](detail::pick_verdict verdict) {
    pick_columns(on, elements, b.rows(), rule.picks, picks.size(),
                 detail::strided_matrices<element>{to.data(), detail::layout_of(to).strides},
                 verdict);
  });
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
