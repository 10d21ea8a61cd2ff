// What the ranks of one call must agree on.
#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/xxh64.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Text of a fixed size, which can be sent as it is and is made without allocating.
class short_text {
 public:
  short_text() = default;

  explicit short_text(std::string_view text) noexcept { text.copy(letters_.data(), capacity); }

  template <integer T>
  short_text(std::string_view prefix, T value, int base = 10) noexcept : short_text(prefix) {
    std::to_chars(letters_.data() + prefix.size(), letters_.data() + capacity, +value, base);
  }

  [[nodiscard]] std::string_view view() const noexcept { return letters_.data(); }

  friend bool operator==(const short_text&, const short_text&) = default;

 private:
  static constexpr std::size_t capacity = 23;

  std::array<char, capacity + 1> letters_{};
};

template <class T>
short_text type_text() noexcept {
  using plain = own_t<plain_t<std::remove_cv_t<T>>>;
  if constexpr (real<plain>) {
    return short_text{sizeof(plain) == 4 ? "float" : "double"};
  } else if constexpr (real16<plain>) {
    return short_text{std::same_as<plain, half> ? "half" : "bfloat16"};
  } else if constexpr (integer<plain>) {
    return {std::is_signed_v<plain> ? "int" : "uint", bit_count<plain>};
  } else {
    return {"a type of size ", sizeof(plain)};
  }
}

template <class Op>
short_text operator_text() noexcept {
  return short_text{std::same_as<Op, plus>         ? "plus"
                    : std::same_as<Op, multiplies> ? "multiplies"
                    : std::same_as<Op, minimum>    ? "minimum"
                    : std::same_as<Op, maximum>    ? "maximum"
                                                   : "its own"};
}

/// Empty for a type whose bytes may differ between equal values.
template <class T>
short_text value_text(const T& value) noexcept {
  if constexpr (convertible_number<T>) {
    return {"bits 0x", __builtin_bit_cast(bits_t<T>, convert<plain_t<T>>(value)), 16};
  } else if constexpr (std::has_unique_object_representations_v<T>) {
    return {"digest ", xxh64::of(std::as_bytes(std::span{&value, 1})), 16};
  } else {
    return {};
  }
}

/// A user's engine is known by its output.
template <engine Engine>
short_text engine_text() {
  if constexpr (std::same_as<Engine, philox4x32> || std::same_as<Engine, philox4x64>) {
    return {"philox4x", bit_count<typename Engine::counter_type::word_type>};
  } else if constexpr (std::same_as<Engine, threefry4x32> || std::same_as<Engine, threefry4x64>) {
    return {"threefry4x", bit_count<typename Engine::counter_type::word_type>};
  } else {
    const auto block = rng<Engine>{1}.block(1);
    return {"engine ", xxh64::of(std::as_bytes(std::span{&block, 1})), 16};
  }
}

/// A call leaves empty what it does not have. The schedule is not here: it changes no bits.
struct call_signature {
  short_text call;
  short_text seed;
  short_text engine;
  short_text reduction;
  short_text input_type;
  short_text other_type;
  short_text operation;
  short_text init;
  short_text length;
  short_text shard_count;
};

struct signature_field {
  const char* name;
  using member = short_text call_signature::*;  // named, or nvcc adds parentheses that GCC warns of
  member text;
};

inline constexpr signature_field signature_fields[]{
    {"the call", &call_signature::call},
    {"the seed", &call_signature::seed},
    {"the engine", &call_signature::engine},
    {"the reduction", &call_signature::reduction},
    {"the element type", &call_signature::input_type},
    {"the second range's element type", &call_signature::other_type},
    {"the operator", &call_signature::operation},
    {"init", &call_signature::init},
    {"the length", &call_signature::length},
    {"shard_count", &call_signature::shard_count}};

template <any_context Context>
call_signature signature_of(const Context& ctx, const char* call) {
  using policy = typename Context::reduction_type;
  call_signature signature;
  signature.call = short_text{call};
  signature.seed = {"", ctx.seed()};
  signature.engine = engine_text<typename Context::engine_type>();
  signature.reduction = short_text{std::same_as<policy, fixed_tree>    ? "fixed_tree"
                                   : std::same_as<policy, exact>       ? "exact"
                                   : std::same_as<policy, fast_atomic> ? "fast_atomic"
                                                                       : "its own"};
  return signature;
}

}  // namespace samebits::SAMEBITS_DETAIL
