// What the ranks of one call must agree on. Only a digest of it travels, and words follow if two
// ranks differ.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>

#include <samebits/context.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/xxh64.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A number that ranks compare, and how to say it.
struct fact {
  const char* words = "none";
  std::uint64_t value = 0;
  int base = 0;  // in which the value follows the words, if it does

  fact() = default;

  /// The value is the name's FNV-1a.
  constexpr explicit fact(const char* name) noexcept : words(name), value(0xcbf29ce484222325) {
    for (; *name != 0; ++name) value = (value ^ static_cast<unsigned char>(*name)) * 0x100000001b3;
  }

  constexpr fact(const char* prefix, std::uint64_t number, int radix = 10) noexcept
      : words(prefix), value(number), base(radix) {}
};

template <class T>
consteval fact type_fact() noexcept {
  using plain = own_t<plain_t<std::remove_cv_t<T>>>;
  if constexpr (real<plain>) {
    return fact{sizeof(plain) == 4 ? "float" : "double"};
  } else if constexpr (real16<plain>) {
    return fact{std::same_as<plain, half> ? "half" : "bfloat16"};
  } else if constexpr (integer<plain>) {
    constexpr const char* names[]{"uint8", "uint16", "uint32", "uint64"};
    return fact{names[floor_log2(sizeof(plain))] + (std::is_signed_v<plain> ? 1 : 0)};
  } else {
    return {"a type of size ", sizeof(plain)};
  }
}

template <class Op>
consteval fact operator_fact() noexcept {
  return fact{std::same_as<Op, plus>         ? "plus"
              : std::same_as<Op, multiplies> ? "multiplies"
              : std::same_as<Op, minimum>    ? "minimum"
              : std::same_as<Op, maximum>    ? "maximum"
                                             : "its own"};
}

/// None for a type whose bytes may differ between equal values.
template <class T>
fact value_fact(const T& value) noexcept {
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
fact engine_fact() {
  constexpr fact known = std::same_as<Engine, philox4x32>     ? fact{"philox4x32"}
                         : std::same_as<Engine, philox4x64>   ? fact{"philox4x64"}
                         : std::same_as<Engine, threefry4x32> ? fact{"threefry4x32"}
                         : std::same_as<Engine, threefry4x64> ? fact{"threefry4x64"}
                                                              : fact{};
  if constexpr (known.value != 0) {
    return known;
  } else {
    const auto block = rng<Engine>{1}.block(1);
    return {"engine ", xxh64::of(std::as_bytes(std::span{&block, 1})), 16};
  }
}

/// A call leaves out what it does not have. The schedule is not here: it changes no bits.
struct call_signature {
  fact call;
  fact seed;
  fact engine;
  fact reduction;
  fact input_type;
  fact other_type;
  fact operation;
  fact init;
  fact length;
  fact shard_count;
  fact layout;
  fact sums;

  [[nodiscard]] std::uint64_t digest() const noexcept;
};

struct signature_field {
  const char* name;
  using member = fact call_signature::*;  // named, or nvcc adds parentheses that GCC warns of
  member which;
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
    {"shard_count", &call_signature::shard_count},
    {"the layout or plan", &call_signature::layout},
    {"the number of sums", &call_signature::sums}};

/// Each field has an odd factor of its own, so a difference in any one of them always shows.
inline std::uint64_t call_signature::digest() const noexcept {
  return [this]<std::size_t... K>(std::index_sequence<K...> /*fields*/) {
    const auto mixed = [](std::uint64_t x) { return x ^ x >> 31; };
    const auto factor = [&](std::uint64_t k) { return mixed((k + 1) * 0x9e3779b97f4a7c15) | 1; };
    return ((mixed((this->*signature_fields[K].which).value) * factor(K)) + ...);
  }(std::make_index_sequence<std::size(signature_fields)>{});
}

template <any_context Context>
void enter_context(call_signature& signature, const Context& ctx) {
  using policy = typename Context::reduction_type;
  constexpr fact reduction{std::same_as<policy, fixed_tree>    ? "fixed_tree"
                           : std::same_as<policy, exact>       ? "exact"
                           : std::same_as<policy, fast_atomic> ? "fast_atomic"
                                                               : "its own"};
  signature.seed = {"", ctx.seed()};
  signature.engine = engine_fact<typename Context::engine_type>();
  signature.reduction = reduction;
}

}  // namespace samebits::SAMEBITS_DETAIL
