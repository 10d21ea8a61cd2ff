// The way from a tape, which has no context's type, to the library's public calls.
//
// A header of nn declares each call that it makes, once, with the types that it will pass:
//
//   SAMEBITS_NN_CALL(exp, std::span<const T>, std::span<T>);
//   ... op::exp<T>(on, x, y);
//
// On the host that is `samebits::exp`, built where it is used and only there. But a model's file
// may know nothing of nvcc, or of the context's reduction. So the file that makes a runner for the
// GPU builds all calls that it has seen declared, and one for a reduction other than `fixed_tree`
// builds those that sum. The model finds them by name.
//
// Every call that tape.hpp reaches is thus paid for by each such file. Operations with large
// kernels have headers that it does not reach, such as nn/attention.hpp.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/nn/memory.hpp>

#if defined(__CUDACC__)
#include <samebits/cuda.cuh>
#include <samebits/detail/nn/memory.cuh>
#endif

namespace samebits::SAMEBITS_DETAIL::net {

/// A copy of a schedule, and `erased`, which the calls get.
template <class Schedule>
struct kept_schedule {
  explicit kept_schedule(const Schedule& given) : how(given) {}

  Schedule how;
  executor erased{how, "nn"};
};

#if defined(__CUDACC__)
/// Its workspace starts as the caller's, and grows if a call needs more.
template <>
struct kept_schedule<cuda_grid> {
  explicit kept_schedule(const cuda_grid& given)
      : workspace(given.workspace() == nullptr
                      ? cuda_workspace{std::size_t{4} << 20}
                      // small products fill the device with it
                      : cuda_workspace{given.workspace()->data(), given.workspace()->size()}),
        erased(given.stream(), workspace) {
    cuda_executor::let_grow(workspace);
  }

  cuda_workspace workspace;
  cuda_grid erased;
};
#endif

/// Tells engines apart without run-time type information.
template <engine Engine>
std::uint64_t fingerprint() noexcept {
  const auto block = rng<Engine>{0}.block(0);
  return std::uint64_t{block[0]} * 0x100000001 ^ block[Engine::counter_type::size - 1];
}

namespace op {

template <class... Calls>
struct list {
  static constexpr std::size_t size = sizeof...(Calls);
  template <class Next>
  using with = list<Calls..., Next>;
};

// Each call adds an overload of `declared` with a longer list, which a later `turn` prefers.
template <std::size_t Number>
struct turn : turn<Number - 1> {};
template <>
struct turn<0> {};
static_assert(sizeof(turn<127>) == 1);  // in two steps, as nvcc nests only 200 instantiations
using last_turn = turn<255>;

list<> declared(turn<0>);

template <class Context>
using all_declared = decltype(declared(std::enable_if_t<any_context<Context>, last_turn>{}));

}  // namespace op

template <real T>
class runner {
 public:
  template <any_context Context, class... Calls>
  runner(const Context& ctx, op::list<Calls...> /*calls*/)
      : memory_(memory_of<typename Context::schedule_type>::space(ctx.schedule())),
        engine_(fingerprint<typename Context::engine_type>()),
        is_tree_(std::same_as<typename Context::reduction_type, fixed_tree>),
        is_exact_(std::same_as<typename Context::reduction_type, exact>) {
    static_assert(allowed_reduction<typename Context::reduction_type>());
    const auto kept =
        std::make_shared<kept_schedule<typename Context::schedule_type>>(ctx.schedule());
    schedule_ = {kept, &kept->erased};
    (build<Calls, Context, decltype(kept->erased)>(), ...);
  }

  [[nodiscard]] const memory_space& memory() const noexcept { return memory_; }
  [[nodiscard]] bool is_exact() const noexcept { return is_exact_; }

  /// The `fingerprint` of the context's engine.
  [[nodiscard]] std::uint64_t engine() const noexcept { return engine_; }

  /// Not for the GPU.
  [[nodiscard]] context<philox4x32, fixed_tree, executor> host() const noexcept {
    return context<philox4x32, fixed_tree, executor>{
        *static_cast<const executor*>(schedule_.get())};
  }

  template <class Call, class... Arguments>
  struct caller {
    [[gnu::noinline]] static void call(const runner& on, const Arguments&... arguments) {
      if (!on.memory_.on_device()) keep_scratch(0);  // so that no later step allocates
      if (!on.memory_.on_device() && (on.is_tree_ || !Call::sums)) {
        Call::run(on.host(), arguments...);
      } else {
        reinterpret_cast<void (*)(const void*, const Arguments&...)>(on.find(Call::name))(
            on.schedule_.get(), arguments...);
      }
    }

    template <class Context>
    static void prepared(const void* schedule, const Arguments&... arguments) {
      Call::run(Context{*static_cast<const typename Context::schedule_type*>(schedule)},
                arguments...);
    }
  };

 private:
  using function = void (*)();

  struct entry {
    std::string_view name;
    function prepared;
  };

  template <class Call, class Context, class Schedule>
  void build() {
    using reduction = std::conditional_t<Call::sums, typename Context::reduction_type, fixed_tree>;
    using erased = context<typename Context::engine_type, reduction, Schedule>;
    if constexpr (is_device_schedule<Schedule> || !std::same_as<reduction, fixed_tree>) {
      built_.push_back({Call::name, reinterpret_cast<function>(
                                        &Call::template caller<T>::template prepared<erased>)});
    }
  }

  [[nodiscard, gnu::noinline]] function find(std::string_view name) const {
    for (const entry& each : built_) {
      if (each.name == name) return each.prepared;
    }
    fail("nn", name, " was not built for this context; include the header of its operation in ",
         "each file that makes a tape");
  }

  memory_space memory_;
  std::uint64_t engine_;
  bool is_tree_;
  bool is_exact_;
  std::shared_ptr<const void> schedule_;
  std::vector<entry> built_;
};

}  // namespace samebits::SAMEBITS_DETAIL::net

// NOLINTBEGIN(bugprone-macro-parentheses): they name functions and types
/// In `namespace net`, it makes `op::own_name<T>(runner, arguments...)` call `function`.
#define SAMEBITS_NN_DECLARE(own_name, function, has_sums, ...)                        \
  namespace op {                                                                      \
  struct own_name##_call {                                                            \
    static constexpr const char* name = #own_name;                                    \
    static constexpr bool sums = has_sums;                                            \
    template <real T>                                                                 \
    using caller = typename runner<T>::template caller<own_name##_call, __VA_ARGS__>; \
    template <class... Arguments>                                                     \
    static void run(const Arguments&... arguments) {                                  \
      function(arguments...);                                                         \
    }                                                                                 \
  };                                                                                  \
  template <real T>                                                                   \
  inline constexpr auto own_name = &own_name##_call::caller<T>::call;                 \
  template <class = void>                                                             \
  decltype(declared(last_turn{}))::with<own_name##_call> declared(                    \
      turn<decltype(declared(last_turn{}))::size + 1>);                               \
  }                                                                                   \
  static_assert(true)

/// The first is for a call whose bits the context's reduction decides. The other runs under
/// `fixed_tree`.
#define SAMEBITS_NN_SUMMING_CALL(name, ...) \
  SAMEBITS_NN_DECLARE(name, samebits::name, true, __VA_ARGS__)
#define SAMEBITS_NN_CALL(name, ...) SAMEBITS_NN_DECLARE(name, samebits::name, false, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
