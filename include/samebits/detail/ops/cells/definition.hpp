// All that an LSTM or GRU does in one step besides its matrix products, forwards and backwards.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/detail/ops/arithmetic/definition.hpp>
#include <samebits/detail/ops/elementary/kernels.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/lanewise/host.hpp>

namespace samebits::SAMEBITS_DETAIL {

enum class cell_kind : std::uint8_t { lstm, gru };

template <cell_kind Kind>
inline constexpr std::size_t gate_count = Kind == cell_kind::lstm ? 4 : 3;

/// An element is one unit of one sample.
template <real T>
struct cell_layout {
  using value_type = T;
  static constexpr std::size_t cost = 16;

  walk<3> views;  ///< the states, the first gate, and its bias
  std::size_t units;

  [[nodiscard]] bool suits_lanes() const noexcept { return views.step(1) == 1; }
};

/// `previous` is an LSTM's c, or a GRU's h.
template <real T, cell_kind Kind>
struct cell_job : cell_layout<T> {
  const T* input_bias;
  const T* recurrent_bias;
  const T* previous;
  std::conditional_t<Kind == cell_kind::lstm, const T, T>* recurrent;
  T* gates;
  T* cell;
  T* hidden;
};

template <real T, cell_kind Kind>
struct cell_gradient_job : cell_layout<T> {
  const T* previous;
  const T* cell;
  const T* from_output;  ///< or null
  const T* from_product;
  T* recurrent;
  T* gates;
  T* carried;
};

template <real T>
using lstm_job = cell_job<T, cell_kind::lstm>;
template <real T>
using gru_job = cell_job<T, cell_kind::gru>;
template <real T>
using lstm_gradient_job = cell_gradient_job<T, cell_kind::lstm>;
template <real T>
using gru_gradient_job = cell_gradient_job<T, cell_kind::gru>;

SAMEBITS_PREBUILD_LANEWISE(lstm_job);
SAMEBITS_PREBUILD_LANEWISE(gru_job);
SAMEBITS_PREBUILD_LANEWISE(lstm_gradient_job);
SAMEBITS_PREBUILD_LANEWISE(gru_gradient_job);

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/cells/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>
