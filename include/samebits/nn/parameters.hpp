#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <samebits/algorithm/generate.hpp>
#include <samebits/algorithm/joint_norm.hpp>
#include <samebits/algorithm/optimizer_steps.hpp>
#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/nn/runner.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/prim/xxh64.hpp>
#include <samebits/nn/tensor.hpp>
#include <samebits/schedule/sequential.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL::net {

SAMEBITS_NN_SUMMING_CALL(joint_norm_into, std::span<const std::span<T>>, std::span<T>);
SAMEBITS_NN_SUMMING_CALL(clip_joint_norm, std::span<const std::span<T>>, T);
// The optimisers run under the parameters' context too.
SAMEBITS_NN_CALL(sgd_step, std::span<const T>, std::span<T>, std::span<T>, sgd_options);
SAMEBITS_NN_CALL(adam_step, std::uint64_t, std::span<const T>, std::span<T>, std::span<T>,
                 std::span<T>, adam_options);

/// A tensor that users can assign to must still suit the kernels that will get its address.
template <real T>
void check_unchanged(const char* call, const std::string& name, const nn::tensor<T>& values,
                     const nn::shape& sizes, const memory_space& space) {
  if (values.shape() != sizes) {
    fail(call, "a tensor of \"", name, "\" is ", values.shape().text(), " but must be ",
         sizes.text());
  }
  if (values.on_device() != space.on_device()) {
    fail(call, "a tensor of \"", name, "\" is on the ", values.on_device() ? "GPU" : "host",
         " but the context runs on the ", space.on_device() ? "GPU" : "host");
  }
  if (access::space_of(values).stream != space.stream) {
    fail(call, "a tensor of \"", name, "\" is on another stream than the context's");
  }
}

}  // namespace SAMEBITS_DETAIL::net

namespace nn {

/// A tensor to train, and the sum of its gradients. Both may be overwritten, and keep their shape,
/// place and stream. `tape::backward` refuses a value that it needs and that has changed.
template <real T>
class parameter {
 public:
  SAMEBITS_SPECIAL_MEMBERS(parameter);

  [[nodiscard]] SAMEBITS_API const std::string& name() const noexcept { return name_; }
  [[nodiscard]] SAMEBITS_API const nn::shape& shape() const noexcept { return shape_; }
  [[nodiscard]] SAMEBITS_API tensor<T>& value() noexcept { return value_; }
  [[nodiscard]] SAMEBITS_API const tensor<T>& value() const noexcept { return value_; }
  [[nodiscard]] SAMEBITS_API tensor<T>& gradient() noexcept { return gradient_; }
  [[nodiscard]] SAMEBITS_API const tensor<T>& gradient() const noexcept { return gradient_; }

 private:
  friend detail::net::access;

  SAMEBITS_API parameter(std::string name, const nn::shape& sizes,
                         const detail::net::memory_space& space)
      : name_(std::move(name)),
        shape_(sizes),
        value_(detail::net::access::make<tensor<T>>(space, sizes)),
        gradient_(value_) {}

  std::string name_;
  nn::shape shape_;
  tensor<T> value_;
  tensor<T> gradient_;
};

}  // namespace nn

namespace SAMEBITS_DETAIL::net {

template <real T>
void check_unchanged(const char* call, const nn::parameter<T>& p, const memory_space& space) {
  check_unchanged(call, p.name(), p.value(), p.shape(), space);
  check_unchanged(call, p.name(), p.gradient(), p.shape(), space);
}

}  // namespace SAMEBITS_DETAIL::net

namespace nn {

/// Owns a model's parameters, as a range in the order of their making. Layers and optimisers refer
/// to it, so it does not move.
template <real T>
class parameters {
 public:
  using value_type = parameter<T>;

  /// The parameters will lie where `ctx` runs, and be clipped and updated under it.
  template <any_context Context>
  SAMEBITS_API explicit parameters(const Context& ctx)
      : inside_(ctx, detail::net::op::all_declared<Context>{}), norm_(ctx, shape{}) {}

  parameters(const parameters&) = delete;
  parameters& operator=(const parameters&) = delete;
  SAMEBITS_API ~parameters() = default;

  /// A new parameter of zeros, under a new name.
  SAMEBITS_API parameter<T>& add(const std::string& name, const shape& sizes) {
    if (name.empty()) detail::fail("nn::parameters::add", "the name is empty");
    if (find(name) != size()) {
      detail::fail("nn::parameters::add", "there is a parameter \"", name, "\" already");
    }
    all_.push_back(detail::net::access::make<parameter<T>>(name, sizes, inside_.memory()));
    return all_.back();
  }

  /// The same with element i drawn as `dist(stream, i)`.
  template <engine Engine, distribution<Engine> Distribution>
  SAMEBITS_API parameter<T>& add(const std::string& name, const shape& sizes,
                                 const rng<Engine>& stream, const Distribution& dist) {
    std::vector<T> values(sizes.count());
    samebits::generate(context<Engine, fixed_tree, sequential>{}, stream, dist, values);
    parameter<T>& added = add(name, sizes);
    added.value().assign(values);
    return added;
  }

  [[nodiscard]] SAMEBITS_API std::size_t size() const noexcept { return all_.size(); }
  [[nodiscard]] SAMEBITS_API typename std::deque<parameter<T>>::iterator begin() noexcept {
    return all_.begin();
  }
  [[nodiscard]] SAMEBITS_API typename std::deque<parameter<T>>::iterator end() noexcept {
    return all_.end();
  }
  [[nodiscard]] SAMEBITS_API typename std::deque<parameter<T>>::const_iterator begin()
      const noexcept {
    return all_.begin();
  }
  [[nodiscard]] SAMEBITS_API typename std::deque<parameter<T>>::const_iterator end()
      const noexcept {
    return all_.end();
  }

  /// `i` is not checked.
  [[nodiscard]] SAMEBITS_API parameter<T>& operator[](std::size_t i) noexcept { return all_[i]; }
  [[nodiscard]] SAMEBITS_API const parameter<T>& operator[](std::size_t i) const noexcept {
    return all_[i];
  }

  [[nodiscard]] SAMEBITS_API parameter<T>& at(std::string_view name) {
    return all_[position_of(name)];
  }
  [[nodiscard]] SAMEBITS_API const parameter<T>& at(std::string_view name) const {
    return all_[position_of(name)];
  }

  SAMEBITS_API void zero_gradients() {
    for (const std::span<T> each : gradients("nn::parameters::zero_gradients")) {
      inside_.memory().clear(each.data(), each.size());
    }
  }

  /// The Euclidean norm of all gradients together. It waits for the GPU.
  ///
  /// Bits: sqrt(S(q)), where q has S(g * g) for each parameter, and S is the context's sum. Where
  ///       that overflows or is tiny, g is first scaled as in `samebits::norm`.
  [[nodiscard]] SAMEBITS_API T gradient_norm() {
    detail::net::op::joint_norm_into<T>(inside_, gradients("nn::parameters::gradient_norm"),
                                        norm_.values());
    T norm = 0;
    norm_.copy_to({&norm, 1});
    return norm;
  }

  /// Scales all gradients by one factor, so that their norm is at most about `limit`. It does not
  /// wait for the GPU.
  ///
  /// Bits:  g * min(limit / gradient_norm(), 1), unless the norm or that factor leaves the range;
  ///        see docs/specification.md.
  /// Edges: a norm that is NaN makes every gradient NaN.
  template <number Limit>
  SAMEBITS_API void clip_gradient_norm(Limit limit) {
    constexpr const char* call = "nn::parameters::clip_gradient_norm";
    const T most = detail::in_default_mode(
        [&] { return detail::positive_parameter<T>(call, "the limit", limit); });
    detail::net::op::clip_joint_norm<T>(inside_, gradients(call), most);
  }

  /// The `digest` of all values, one parameter after another. It waits for the GPU.
  [[nodiscard]] SAMEBITS_API std::uint64_t digest() const {
    detail::xxh64 hash;
    for (const parameter<T>& p : all_) {
      const std::vector<T> values = p.value().to_vector();
      hash.add(std::as_bytes(std::span{values}));
    }
    return hash.result();
  }

 private:
  friend detail::net::access;

  [[nodiscard]] SAMEBITS_API std::size_t find(std::string_view name) const noexcept {
    std::size_t i = 0;
    while (i < size() && all_[i].name() != name) ++i;
    return i;
  }

  [[nodiscard]] SAMEBITS_API std::size_t position_of(std::string_view name) const {
    const std::size_t i = find(name);
    if (i == size()) detail::fail("nn::parameters::at", "there is no parameter \"", name, "\"");
    return i;
  }

  /// Of all parameters, which it checks.
  SAMEBITS_API std::span<const std::span<T>> gradients(const char* call) {
    gradients_.clear();
    for (parameter<T>& p : all_) {
      detail::net::check_unchanged(call, p, inside_.memory());
      gradients_.push_back(p.gradient().values());
    }
    return gradients_;
  }

  detail::net::runner<T> inside_;
  tensor<T> norm_;
  std::vector<std::span<T>> gradients_;
  std::deque<parameter<T>> all_;
};

}  // namespace nn
}  // namespace samebits
