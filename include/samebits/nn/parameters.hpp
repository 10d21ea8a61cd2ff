// What a model trains.
//
// Assigning another tensor to a value frees the memory that its vars refer to, so do that only
// between recordings. A change that no gradient depends on is allowed before `backward`, as to a
// bias or to a model behind `detach`. Optimisers, `assign` and loads report their changes at no
// cost. The guard against a writable pointer lasts until the tensor is replaced.
//
// On the GPU, a value's first writable pointer waits if a tape has used the value, and so does
// `backward` of that recording, since they compare digests. A capture cannot wait, so take the
// first pointer before the forward pass or after `backward`.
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
#include <samebits/detail/nn/updates.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/prim/xxh64.hpp>
#include <samebits/nn/tensor.hpp>
#include <samebits/schedule/sequential.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL::net {

SAMEBITS_NN_SUMMING_CALL(joint_norm_into, std::span<const std::span<T>>, std::span<T>);
SAMEBITS_NN_SUMMING_CALL(clip_joint_norm, std::span<const std::span<T>>, T);
// The optimisers run under the parameters' context too.
SAMEBITS_NN_DECLARE(sgd_steps, net::sgd_steps, false, parameter_updates<T>, sgd_options);
SAMEBITS_NN_DECLARE(adam_steps, net::adam_steps, false, parameter_updates<T>, adam_options);

using parameter_calls = op::list<op::joint_norm_into_call, op::clip_joint_norm_call,
                                 op::sgd_steps_call, op::adam_steps_call>;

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

  /// Later uses of a frozen parameter get no gradient. Optimisers, the norm and clipping skip it.
  SAMEBITS_API void freeze() noexcept { is_frozen_ = true; }

  /// A buffer stays frozen.
  SAMEBITS_API void unfreeze() noexcept { is_frozen_ = is_buffer_; }

  [[nodiscard]] SAMEBITS_API bool is_frozen() const noexcept { return is_frozen_; }
  [[nodiscard]] SAMEBITS_API bool is_buffer() const noexcept { return is_buffer_; }

 private:
  friend detail::net::access;

  SAMEBITS_API parameter(std::string name, const nn::shape& sizes,
                         const detail::net::memory_space& space, bool is_buffer)
      : name_(std::move(name)),
        shape_(sizes),
        value_(detail::net::access::make<tensor<T>>(space, sizes)),
        gradient_(value_),
        is_buffer_(is_buffer),
        is_frozen_(is_buffer) {}

  std::string name_;
  nn::shape shape_;
  tensor<T> value_;
  tensor<T> gradient_;
  bool is_buffer_;
  bool is_frozen_;
};

}  // namespace nn

namespace SAMEBITS_DETAIL::net {

template <real T>
void check_unchanged(const char* call, const nn::parameter<T>& p, const memory_space& space) {
  check_unchanged(call, p.name(), p.value(), p.shape(), space);
  check_unchanged(call, p.name(), p.gradient(), p.shape(), space);
}

/// The value, for the library to change it now.
template <real T>
std::span<T> to_update(nn::parameter<T>& p) noexcept {
  access::revision_of(p.value()).advance();
  return {access::address_of(p.value()), p.value().size()};
}

/// The gradient, without handing out a pointer.
template <real T>
std::span<T> gradient_in(nn::parameter<T>& p) noexcept {
  return {access::address_of(p.gradient()), p.gradient().size()};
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
      : inside_(ctx, detail::net::parameter_calls{}), norm_(ctx, shape{}) {}

  parameters(const parameters&) = delete;
  parameters& operator=(const parameters&) = delete;
  SAMEBITS_API ~parameters() = default;

  /// A new parameter of zeros, under a new name.
  SAMEBITS_API parameter<T>& add(const std::string& name, const shape& sizes) {
    return add_new("nn::parameters::add", name, sizes, false);
  }

  /// The same for state that is not trained, such as a running mean. A buffer is a parameter that
  /// is always frozen: it is saved and digested with the others, and has no optimiser's state.
  SAMEBITS_API parameter<T>& add_buffer(const std::string& name, const shape& sizes) {
    return add_new("nn::parameters::add_buffer", name, sizes, true);
  }

  /// A new parameter with element i drawn as `dist(stream, i)`.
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

  /// Freezes the parameter with this name, and those whose names go on from it with a dot, such as
  /// a layer's. Without a name it freezes all.
  SAMEBITS_API void freeze(std::string_view name = {}) {
    for_named("nn::parameters::freeze", name, &parameter<T>::freeze);
  }

  SAMEBITS_API void unfreeze(std::string_view name = {}) {
    for_named("nn::parameters::unfreeze", name, &parameter<T>::unfreeze);
  }

  SAMEBITS_API void zero_gradients() {
    for (const parameter<T>& p : all_)
      detail::net::check_unchanged("nn::parameters::zero_gradients", p, inside_.memory());
    for (parameter<T>& p : all_) {
      inside_.memory().clear(detail::net::gradient_in(p).data(), p.gradient().size());
      detail::net::access::revision_of(p.gradient()).note_cleared();
    }
  }

  /// The Euclidean norm of all gradients together, but for the frozen parameters'. It waits for the
  /// GPU.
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

  /// Scales those gradients by one factor, so that their norm is at most about `limit`. It does not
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
    for (parameter<T>& p : all_) detail::net::access::revision_of(p.gradient()).advance();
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

  SAMEBITS_API parameter<T>& add_new(const char* call, const std::string& name, const shape& sizes,
                                     bool is_buffer) {
    if (name.empty()) detail::fail(call, "the name is empty");
    if (find(name) != size()) detail::fail(call, "there is a parameter \"", name, "\" already");
    all_.push_back(
        detail::net::access::make<parameter<T>>(name, sizes, inside_.memory(), is_buffer));
    return all_.back();
  }

  SAMEBITS_API void for_named(const char* call, std::string_view name,
                              void (parameter<T>::*change)()) {
    bool found = name.empty();
    for (parameter<T>& p : all_) {
      const std::string& own = p.name();
      if (name.empty() || own == name || (own.starts_with(name) && own[name.size()] == '.')) {
        (p.*change)();
        found = true;
      }
    }
    if (!found) detail::fail(call, "there is no parameter or layer \"", name, "\"");
  }

  /// Of the parameters that are not frozen. It checks all.
  SAMEBITS_API std::span<const std::span<T>> gradients(const char* call) {
    gradients_.clear();
    gradients_.reserve(size());
    for (parameter<T>& p : all_) {
      detail::net::check_unchanged(call, p, inside_.memory());
      if (!p.is_frozen()) gradients_.push_back(detail::net::gradient_in(p));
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
