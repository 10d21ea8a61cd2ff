// What the norms and the functions of rows share: the checks before an executor gets its request.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/optional_tensor.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/norms/host.hpp>
#include <samebits/detail/ops/norms/request.hpp>
#include <samebits/detail/ops/statistics/job.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr double usual_epsilon = 1e-5;

/// The gap between 1 and the next number.
template <real T>
inline constexpr double gap_after_one = sizeof(T) == 4 ? 0x1p-23 : 0x1p-52;

template <class Rows>
concept rows_or_tensor = matrix_or_row<Rows> || any_tensor<Rows>;

template <class Rows>
consteval bool needs_tensor_call() noexcept {
  if constexpr (any_tensor<Rows>) {
    return !matrix_or_row<Rows> || real16<std::remove_const_t<view_element_t<Rows>>>;
  } else {
    return false;
  }
}

/// Whether ops/statistics cannot take them as they are.
template <class... Arrays>
concept beyond_matrices = (needs_tensor_call<Arrays&>() || ...);

template <class Context, class X, class... Others>
consteval bool allowed_norm() noexcept {
  static_assert(alike_reals<X, Others...>,
                "samebits: this call takes tensors of double, or any mixture of float, half and "
                "bfloat16");
  return allowed_reduction<typename Context::reduction_type>();
}

/// A call's arguments. `dy` makes it a gradient, and `out` that of x.
struct norm_call {
  norm_kind kind;
  erased_tensor x;
  erased_tensor dy;
  erased_tensor out;
  double epsilon = 0;
  double momentum = 0;
  std::size_t groups = 1;
  bool is_inference = false;
  // NOLINTBEGIN(readability-redundant-member-init): or GCC warns of the fields that a call omits
  erased_tensor weight{};
  erased_tensor bias{};
  erased_tensor running_mean{};
  erased_tensor running_variance{};
  erased_tensor mean{};
  erased_tensor inverse_deviation{};
  erased_tensor weight_gradient{};
  erased_tensor bias_gradient{};
  // NOLINTEND(readability-redundant-member-init)
};

template <class... Elements>
erased_tensor option_to_use(const char* call, const optional_tensor<Elements...>& option,
                            const char* name, bool writes) {
  if (writes && option.is_const()) fail(call, name, " is written, but its elements are const");
  return to_read(option);
}

/// Adds what the options of all norms have.
template <class Options>
void add_options(norm_call& to, const char* call, const Options& options) {
  const bool saves = !to.dy.has_value();
  to.weight = to_read(options.weight);
  to.bias = to_read(options.bias);
  to.mean = option_to_use(call, options.mean, "mean", saves);
  to.inverse_deviation = option_to_use(call, options.inverse_deviation, "inverse_deviation", saves);
}

template <class Gradients>
void add_gradients(norm_call& to, const char* call, const Gradients& gradients) {
  to.out = option_to_use(call, gradients.x, "the gradient of x", true);
  to.weight_gradient = option_to_use(call, gradients.weight, "the gradient of weight", true);
  to.bias_gradient = option_to_use(call, gradients.bias, "the gradient of bias", true);
}

template <class Executor>
class norm_checks {
 public:
  norm_checks(const Executor& on, const norm_call& given) noexcept : all_(on), given_(given) {}

  /// All that does not need arithmetic.
  [[gnu::noinline]] norm_layout layout() {
    const norm_call& a = given_;
    norm_layout job{};
    job.kind = a.kind;
    job.is_inference = a.is_inference;
    job.group_size = 1;
    count_sets(job);
    const bool is_gradient = a.dy.has_value();
    const bool updates = !is_gradient && !a.is_inference;
    all_.input(a.x, is_gradient && job.is_softmax() ? "out" : "x");
    all_.input(a.dy, "out_gradient", a.x.shape);
    job.weight = vector<const void>(a.weight, "weight", false);
    job.bias = vector<const void>(a.bias, "bias", false);
    // The inputs come first.
    for (const bool writes : {false, true}) {
      if (writes == updates) {
        job.running_mean = vector<void>(a.running_mean, "running_mean", writes);
        job.running_variance = vector<void>(a.running_variance, "running_variance", writes);
      }
      if (writes != is_gradient) {
        job.mean = saved(a.mean, "mean", writes);
        job.inverse_deviation = saved(a.inverse_deviation, "inverse_deviation", writes);
      }
    }
    job.weight_gradient = vector<void>(a.weight_gradient, "the gradient of weight", true);
    job.bias_gradient = vector<void>(a.bias_gradient, "the gradient of bias", true);
    const char* const name = is_gradient ? "the gradient of x" : "out";
    check_precision(a.out, name);
    all_.output_in_place(a.out, name, a.x.shape);
    // In place, a later element would find these changed.
    for (const erased_tensor* small : {&a.weight, &a.bias, &a.running_mean, &a.running_variance,
                                       &a.mean, &a.inverse_deviation}) {
      if (!a.out.empty() && !small->empty() && small->first == a.out.first) {
        fail(all_.call(), name, " overlaps an array among the options");
      }
    }
    return job;
  }

  std::size_t sets = 0;
  std::size_t set_size = 0;
  std::size_t parameters = 0;

 private:
  void count_sets(norm_layout& job) {
    const char* const call = all_.call();
    const norm_call& a = given_;
    const per_axis<>& shape = a.x.shape;
    if (job.is_of_rows()) {
      const std::size_t last = larger<std::size_t>(shape.size(), 1) - 1;
      sets = size_of_axes(shape, 0, last);
      parameters = set_size = size_of_axes(shape, last, shape.size());
      if (job.kind == norm_kind::rms && a.mean.has_value()) fail(call, "there is no mean to save");
      return;
    }
    if (shape.size() < 2) {
      fail(call, "x is ", shown(shape), " but needs two axes or more: samples and channels");
    }
    parameters = shape[1];
    const std::size_t positions = size_of_axes(shape, 2, shape.size());
    if (job.pools()) {
      sets = parameters;
      set_size = shape[0] * positions;
      if (a.running_mean.has_value() != a.running_variance.has_value()) {
        fail(call, "running_mean and running_variance come together");
      }
      if (a.is_inference && !a.running_mean.has_value()) {
        fail(call, "running_mean and running_variance are needed unless training is set");
      }
      return;
    }
    if (a.groups == 0 || parameters % a.groups != 0) {
      fail(call, "x has ", parameters, " channels, which do not make ", a.groups, " equal groups");
    }
    if (__builtin_mul_overflow(shape[0], a.groups, &sets)) fail(call, "there are too many groups");
    job.group_size = parameters / a.groups;
    set_size = job.group_size * positions;
  }

  [[gnu::noinline]] void check_precision(const erased_tensor& array, const char* name) const {
    const bool is_double = array.kind == element_kind::float64;
    if (array.has_value() && is_double != (given_.x.kind == element_kind::float64)) {
      fail(all_.call(), is_double ? name : "x", " holds double, but ", is_double ? "x" : name,
           " does not");
    }
  }

  template <class Void>
  [[gnu::noinline]] plane_array<Void> vector(const erased_tensor& array, const char* name,
                                             bool writes) {
    if (!array.has_value()) return {};
    check_precision(array, name);
    writes ? all_.output(array, name, {parameters}) : all_.input(array, name, {parameters});
    return {{array.to_write().data, array.kind}, 0, 0, parameters == 1 ? 1 : array.strides[0]};
  }

  [[gnu::noinline]] void* saved(const erased_tensor& array, const char* name, bool writes) {
    if (!array.has_value()) return nullptr;
    check_precision(array, name);
    std::size_t strides[3];
    if (size_of_axes(array.shape, 0, array.rank()) != sets ||
        (sets != 0 && (!plane_axes{0, 0}.merge(array, strides) || strides[2] != 1))) {
      fail(all_.call(), name, " is ", shown(array.shape), " with strides ", shown(array.strides),
           " but must be ", sets, " contiguous elements");
    }
    writes ? all_.output(array, name, array.shape) : all_.input(array, name);
    return array.to_write().data;
  }

  tensor_arguments<Executor> all_;
  const norm_call& given_;
};

template <real T>
void check_epsilon(const char* call, double epsilon, T rounded) {
  if (!is_finite(rounded) || rank(epsilon) < 0) {
    fail(call, "epsilon is ", epsilon, "; it must be finite in the type of x, and not negative");
  }
}

template <real T, class Executor>
[[gnu::noinline]] norm_request<T> checked_request(const Executor& on, const norm_call& given) {
  norm_checks checks{on, given};
  const norm_layout layout = checks.layout();
  const row_constants<T> constants = constants_for<T>(checks.set_size, 1, given.epsilon);
  check_epsilon(on.call(), given.epsilon, constants.epsilon);
  const T momentum = in_default_mode([&] { return pinned::round_to<T>(given.momentum); });
  if (!is_finite(momentum)) fail(on.call(), "momentum must be finite, but is ", given.momentum);
  return {{layout, constants, momentum},
          given.x,
          given.dy,
          given.out,
          checks.sets,
          checks.parameters,
          given.dy.has_value() && !layout.is_softmax()};
}

template <class Formula, class Context, real T>
void run_erased_rows(const void* on, const void* job) {
  run_rows<row_policy<Context>>(*static_cast<const executor_for<Context>*>(on), Formula{},
                                *static_cast<const row_job<T>*>(job));
}

/// A formula of ops/statistics, along the last axis.
template <class Formula, class Context, real T>
void map_last_axis(const executor_for<Context>& on, const norm_call& given) {
  run_rows_of_tensor(on, checked_request<T>(on, given), run_erased_rows<Formula, Context, T>);
}

}  // namespace samebits::SAMEBITS_DETAIL
