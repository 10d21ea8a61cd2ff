// The calls that nn/elementwise.hpp and nn/statistics.hpp both make.
#pragma once

#include <cstdint>

#include <samebits/algorithm/arithmetic.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/nn/runner.hpp>

#define SAMEBITS_NN_COMPARISON(name) SAMEBITS_NN_CALL(name, either<T>, either<T>, flag_tensor)

namespace samebits::SAMEBITS_DETAIL::net {

using flag_tensor = tensor_view<std::uint8_t>;

SAMEBITS_NN_CALL(abs, tensor_view<const T>, tensor_view<T>);
SAMEBITS_NN_CALL(sign, tensor_view<const T>, tensor_view<T>);
SAMEBITS_NN_COMPARISON(is_equal);

}  // namespace samebits::SAMEBITS_DETAIL::net
