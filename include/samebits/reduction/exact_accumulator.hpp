// Sums without rounding, in about 2 KiB for double. `+=` takes a `T`, a `strict<T>` or another
// accumulator, but no wider real. OpenMP's `reduction(+ : total)` works for float, double, their
// strict forms, and integers of 32 and 64 bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/io/saved_accumulator.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/fold/exact_sum.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/prim/fold/waiting_terms.hpp>
#include <samebits/detail/prim/fold/wide_sum.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

struct accumulator_access;

/// Integers wrap, so their exact sum is as wide as they are.
template <integer T>
struct wrapping_sum {
  T total;

  void add(T x, T y = 1) noexcept { total = plus::apply(total, multiplies::apply(x, y)); }
  void merge(const wrapping_sum& other) noexcept { add(other.total); }
  [[nodiscard]] T round_and_discard() const noexcept { return total; }
};

template <integer T, std::same_as<T>... Factor>
void add_exactly(wrapping_sum<T>& sum, std::size_t count, const T* x, const Factor*... y) {
  sum.add(tree_of<plus>(count, x, y...));
}

template <number T>
struct exact_state {
  using type = wide_sum<T>;
  using waiting = waiting_terms<T>;
};
template <integer T>
struct exact_state<T> {
  using type = wrapping_sum<T>;
  using waiting = no_waiting;
};

}  // namespace SAMEBITS_DETAIL

/// Sums values and products without rounding, in any order. It has a fixed size and is trivially
/// copyable.
///
/// Bits:  the real-number total, rounded once to nearest even. Integers wrap.
/// Edges: only the result can overflow or underflow; a total of 0 is -0 only if every term is; an
///        empty sum is +0.
template <detail::number_or_strict T>
class exact_accumulator {
  using held = detail::plain_t<T>;

 public:
  using value_type = T;

  SAMEBITS_API void add(T value) noexcept {
    waiting_.add(sum_, __builtin_bit_cast(held, value));  // all NaNs count alike
  }

  /// `add` and `merge`, as in a loop under OpenMP's `reduction(+ : total)`.
  SAMEBITS_API exact_accumulator& operator+=(T value) noexcept {
    add(value);
    return *this;
  }

  template <std::same_as<T> Same>
  SAMEBITS_API exact_accumulator& operator+=(strict<Same> value) noexcept {
    return *this += __builtin_bit_cast(T, value);
  }

  /// It would round or truncate each term unnoticed.
  template <std::floating_point Wider>
    requires(integer<held> || sizeof(Wider) > sizeof(held))
  exact_accumulator& operator+=(Wider) = delete;

  SAMEBITS_API exact_accumulator& operator+=(const exact_accumulator& other) noexcept {
    merge(other);
    return *this;
  }

  SAMEBITS_API void add(std::span<const T> values) {
    if (values.empty()) return;
    const fp_scope scope;
    detail::add_exactly(sum_, values.size(), numbers_in(values));
  }

  /// Positions do not matter here; this is the form that all accumulators share.
  template <integer Offset>
  SAMEBITS_API void add(std::span<const T> values, Offset offset) {
    detail::checked_offset("exact_accumulator::add", offset, values.size());
    add(values);
  }

  /// Adds the unrounded product.
  SAMEBITS_API void add_product(T x, T y) noexcept {
    sum_.add(static_cast<held>(x), static_cast<held>(y));
  }

  SAMEBITS_API void add_products(std::span<const T> x, std::span<const T> y) {
    detail::check_same_size("exact_accumulator::add_products", "x", x.size(), "y", y.size());
    if (x.empty()) return;
    const fp_scope scope;
    detail::add_exactly(sum_, x.size(), numbers_in(x), numbers_in(y));
  }

  SAMEBITS_API void merge(const exact_accumulator& other) noexcept {
    sum_.merge(other.sum_);
    other.waiting_.copy_to(sum_);
  }

  [[nodiscard]] SAMEBITS_API T result() const noexcept { return whole().round_and_discard(); }

  /// The same terms give the same bytes, in whatever order they came.
  [[nodiscard]] SAMEBITS_API std::vector<std::byte> to_bytes() const {
    detail::byte_writer<> writer{kind};
    if constexpr (real<held>) {
      state digits = whole();
      digits.carry();
      writer.put(std::uint32_t{digits.flags});
      for (const auto limb : digits.limbs) writer.put(static_cast<std::uint32_t>(limb));
    } else {
      writer.put(sum_.total);
    }
    return writer.seal();
  }

  /// Throws `format_error` if the bytes are damaged or come from another kind of accumulator.
  [[nodiscard]] SAMEBITS_API static exact_accumulator from_bytes(std::span<const std::byte> bytes) {
    detail::byte_reader<> reader{"exact_accumulator::from_bytes", bytes, kind};
    exact_accumulator loaded;
    if constexpr (real<held>) {
      state& sum = loaded.sum_;
      sum.flags = reader.take<std::uint32_t>();
      if (sum.flags > detail::seen::everything)
        reader.refuse("the flags ", sum.flags, " are unknown");
      for (auto& limb : sum.limbs) limb = reader.take<std::uint32_t>();
      auto& last = sum.limbs[state::limb_count - 1];
      last = state::excess(last << 32);  // it carries the sign
    } else {
      loaded.sum_.total = reader.take<held>();
    }
    if (!reader.at_end()) reader.refuse("the contents are too long");
    return loaded;
  }

 private:
  friend struct detail::accumulator_access;

  using state = typename detail::exact_state<held>::type;
  static constexpr detail::saved_kind kind = detail::saved_kind_of<'e', held, plus>;

  SAMEBITS_API static const held* numbers_in(std::span<const T> values) noexcept {
    return reinterpret_cast<const held*>(values.data());
  }

  [[nodiscard]] SAMEBITS_API state whole() const noexcept {
    state sum = sum_;
    waiting_.copy_to(sum);
    return sum;
  }

  state sum_{};
  [[no_unique_address]] typename detail::exact_state<held>::waiting waiting_{};
};

// OpenMP finds these beside the type. A declaration cannot be a template, so each type is listed.
#if defined(_OPENMP)
#pragma omp declare reduction(+ : exact_accumulator<float>, exact_accumulator<double>,            \
                                  exact_accumulator<strict<float>>,                               \
                                  exact_accumulator<strict<double>>, exact_accumulator<int>,      \
                                  exact_accumulator<unsigned>, exact_accumulator<long>,           \
                                  exact_accumulator<unsigned long>, exact_accumulator<long long>, \
                                  exact_accumulator<unsigned long long> : omp_out.merge(omp_in))
#endif

}  // namespace samebits
