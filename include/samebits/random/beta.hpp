#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/dirichlet/definition.hpp>
#include <samebits/detail/ops/dirichlet/host.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/rng.hpp>

namespace samebits {

/// Beta values, from 0 to 1, with mean a / (a + b). The short name is a function of <cmath>.
///
/// Bits:  the first element of `dirichlet`'s row i, for the concentrations a and b.
/// Edges: both must be positive and finite. Tiny ones give values that round to 0 and 1. Elements
///        repeat after 2^63.
template <real T = float>
class beta_distribution {
 public:
  using result_type = T;

  template <number A, number B>
  SAMEBITS_API SAMEBITS_HOST_DEVICE beta_distribution(A a, B b) {
    detail::set_up([&] {
      shapes_[0] = detail::positive_parameter<T>("beta_distribution", "a", a);
      shapes_[1] = detail::positive_parameter<T>("beta_distribution", "b", b);
    });
  }

  template <engine Engine, integer Index>
  SAMEBITS_API SAMEBITS_HOST_DEVICE T operator()(const rng<Engine>& stream, Index index) const {
    const std::uint64_t i = detail::checked_size("draw", "the index", index);
    T row[2];
    detail::set_up([&] { detail::draw_dirichlet_row(stream, 2 * i, shapes_, 2, row); });
    return row[0];
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T a() const noexcept {
    return shapes_[0];
  }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T b() const noexcept {
    return shapes_[1];
  }

 private:
  T shapes_[2]{1, 1};
};

template <number A, number B>
beta_distribution(A, B) -> beta_distribution<detail::deduced_real<A, B>>;

namespace SAMEBITS_DETAIL {

/// `generate` on the host.
template <engine Engine, real T, class Out>
void write_samples(const executor& on, const rng<Engine>& stream, const beta_distribution<T>& dist,
                   std::uint64_t offset, const range_view<Out>& out) {
  const std::size_t chunk = on.output_chunk_size(out, callable_grain);
  on.for_chunks(out.size(), chunk, [&](std::size_t first, std::size_t count) {
    T values[dirichlet_tile + dirichlet_spare];
    T powers[dirichlet_tile + dirichlet_spare];
    for (std::size_t at = first; at < first + count; at += dirichlet_tile / 2) {
      const std::size_t rows = smaller(dirichlet_tile / 2, first + count - at);
      for (std::size_t i = 0; i < rows; ++i) {
        values[2 * i] = dist.a();
        values[2 * i + 1] = dist.b();
      }
      draw_dirichlet_rows(stream, 2 * (offset + at), rows, 2, values, powers);
      for (std::size_t i = 0; i < rows; ++i) out[at + i] = std::iter_value_t<Out>(values[2 * i]);
    }
  });
}

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
