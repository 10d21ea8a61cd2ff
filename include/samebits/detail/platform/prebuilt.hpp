// Host kernels that a program builds once, in the file that defines SAMEBITS_IMPLEMENT, and only
// calls from those that define SAMEBITS_COMPILED. With neither, both macros here do nothing.
//
//   template <class F, real T>
//   void apply(const T* x, std::size_t count, T* out) {
//     SAMEBITS_UNLESS_PREBUILT(apply, (F, T), x, count, out) { ... }
//   }
//   SAMEBITS_PREBUILD(apply, every<functions, reals>);
//
// Types that are not listed take the body, as ever. The function is not overloaded, its template
// parameters are types, and samebits.hpp reaches its header. If every type is listed, the headers
// that only the body needs can be left out where SAMEBITS_ONLY_CALLS is defined: a call that
// depends on the types needs no declaration.
//
// The two files may have different flags, compilers and standard libraries, and so different names
// for the private types. That is why a call crosses as a C function of addresses, and why no
// argument may hold a container.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class... T>
struct types {
  template <class... More>
  types<T..., More...> operator+(types<More...>) const;
};

using reals = types<float, double>;
using whole_numbers = types<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;

}  // namespace samebits::SAMEBITS_DETAIL

#if !defined(SAMEBITS_COMPILED) && !defined(SAMEBITS_IMPLEMENT)

#define SAMEBITS_UNLESS_PREBUILT(...)
#define SAMEBITS_PREBUILD(...) static_assert(true)

#else

namespace samebits::SAMEBITS_DETAIL {

template <class... Lists>
using concatenated = decltype((types<>{} + ... + Lists{}));

template <class Chosen, class... Lists>
struct combinations {
  using type = types<Chosen>;
};
template <class... Chosen, class... Choices, class... Lists>
struct combinations<types<Chosen...>, types<Choices...>, Lists...> {
  using type = concatenated<typename combinations<types<Chosen..., Choices>, Lists...>::type...>;
};

/// Each way to take one type from each list.
template <class... Lists>
using every = typename combinations<types<>, Lists...>::type;

}  // namespace samebits::SAMEBITS_DETAIL

/// It has the version, so that kernels of another release do not link.
#define SAMEBITS_PREBUILT_SYMBOL(name)                                                     \
  SAMEBITS_EXPAND(SAMEBITS_PASTE, samebits_implement_##name##_, SAMEBITS_VERSION_MAJOR, _, \
                  SAMEBITS_VERSION_MINOR, _, SAMEBITS_VERSION_PATCH)
#define SAMEBITS_PREBUILT_ENTRY(name)                                             \
  extern "C" void SAMEBITS_PREBUILT_SYMBOL(name)(std::size_t which, void* result, \
                                                 const void* const* arguments)

#if defined(SAMEBITS_IMPLEMENT)

#include <utility>

namespace samebits::SAMEBITS_DETAIL {

template <class Result, class... Parameters, std::size_t... I>
SAMEBITS_INLINE Result call_with(Result (*function)(Parameters...), const void* const* arguments,
                                 std::index_sequence<I...> /*each*/) {
  return function(static_cast<Parameters>(
      *static_cast<std::remove_reference_t<Parameters>*>(const_cast<void*>(arguments[I])))...);
}

template <class Result, class... Parameters>
SAMEBITS_INLINE void answer_with(Result (*function)(Parameters...), [[maybe_unused]] void* result,
                                 const void* const* arguments) {
  if constexpr (std::is_void_v<Result>) {
    call_with(function, arguments, std::index_sequence_for<Parameters...>{});
  } else {
    *static_cast<Result*>(result) =
        call_with(function, arguments, std::index_sequence_for<Parameters...>{});
  }
}

template <class Instance>
void answer(void* result, const void* const* arguments) {
  answer_with(Instance::function(), result, arguments);
}

/// Link-time optimisation must not conclude from the types' names that memory is left alone.
template <template <class> class Instance, class... Keys>
[[gnu::noinline]] void answer_one_of(types<Keys...> /*keys*/, std::size_t which, void* result,
                                     const void* const* arguments) {
  static constexpr void (*answers[])(void*, const void* const*) = {answer<Instance<Keys>>...};
  asm volatile("" ::: "memory");
  answers[which](result, arguments);
}

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_UNLESS_PREBUILT(...)
#define SAMEBITS_PREBUILD(name, ...)                                                       \
  template <class Key>                                                                     \
  struct name##_instance;                                                                  \
  template <class... T>                                                                    \
  struct name##_instance<types<T...>> {                                                    \
    static auto function() noexcept { return &name<T...>; }                                \
  };                                                                                       \
  SAMEBITS_PREBUILT_ENTRY(name);                                                           \
  /* NOLINTNEXTLINE(misc-definitions-in-headers): one file implements */                   \
  SAMEBITS_PREBUILT_ENTRY(name) {                                                          \
    answer_one_of<name##_instance>(concatenated<__VA_ARGS__>{}, which, result, arguments); \
  }                                                                                        \
  static_assert(true)

#else

#define SAMEBITS_ONLY_CALLS

namespace samebits::SAMEBITS_DETAIL {

/// FNV-1a.
consteval std::uint64_t name_code(const char* name) noexcept {
  std::uint64_t code = 0xcbf29ce484222325;
  for (; *name != 0; ++name) code = (code ^ static_cast<unsigned char>(*name)) * 0x100000001b3;
  return code;
}

/// Its specialisations list a function's `keys`, and have its `entry`. They are templates, so that
/// a file only works out the lists of the functions that it calls.
template <std::uint64_t Name, class Key>
struct prebuilt;

/// `Key`'s place in the list, or -1.
template <class Key, class... Keys>
consteval int place_among(types<Keys...> /*keys*/) noexcept {
  int place = 0;
  return ((std::is_same_v<Key, Keys> || (++place, false)) || ...) ? place : -1;
}

template <std::uint64_t Name, class... T>
inline constexpr int prebuilt_place =
    place_among<types<T...>>(typename prebuilt<Name, types<T...>>::keys{});

template <std::uint64_t Name, class Function, class... T>
struct prebuilt_call;
template <std::uint64_t Name, class Result, class... Parameters, class... T>
struct prebuilt_call<Name, Result (*)(Parameters...), T...> {
  SAMEBITS_INLINE static Result with(const std::remove_reference_t<Parameters>&... each) {
    const void* const arguments[] = {static_cast<const void*>(&each)...};
    std::conditional_t<std::is_void_v<Result>, char, Result> result;
    prebuilt<Name, types<T...>>::entry(prebuilt_place<Name, T...>, &result, arguments);
    if constexpr (!std::is_void_v<Result>) return result;
  }
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_LIST(...) __VA_ARGS__
// NOLINTBEGIN(bugprone-macro-parentheses): they name templates
#define SAMEBITS_UNLESS_PREBUILT(name, keys, ...)                               \
  if constexpr (prebuilt_place<name_code(#name), SAMEBITS_LIST keys> >= 0) {    \
    return prebuilt_call<name_code(#name), decltype(&name<SAMEBITS_LIST keys>), \
                         SAMEBITS_LIST keys>::with(__VA_ARGS__);                \
  } else
// NOLINTEND(bugprone-macro-parentheses)
#define SAMEBITS_PREBUILD(name, ...)                              \
  SAMEBITS_PREBUILT_ENTRY(name);                                  \
  template <class Key>                                            \
  struct prebuilt<name_code(#name), Key> {                        \
    using keys = concatenated<__VA_ARGS__>;                       \
    static constexpr auto entry = SAMEBITS_PREBUILT_SYMBOL(name); \
  }

#endif
#endif
