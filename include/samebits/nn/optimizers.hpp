#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/algorithm/optimizer_steps.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/nn/parameters.hpp>
#include <samebits/nn/tensor.hpp>

namespace samebits::nn {

using samebits::adam_options;
using samebits::sgd_options;

template <real T>
struct named_tensor {
  std::string name;
  tensor<T> value;
};

/// How many of an optimiser's steps have passed a parameter by, because it was frozen.
struct skipped_steps {
  std::string name;
  std::uint64_t count = 0;
};

/// What `sgd` and `adam` share. Besides the options, the whole state is `steps()`, `state()` and
/// `skipped()`.
template <real T>
class optimizer {
 public:
  optimizer(const optimizer&) = delete;
  optimizer& operator=(const optimizer&) = delete;
  SAMEBITS_API virtual ~optimizer() = default;

  /// Updates each parameter that is not frozen from its gradient, which stays as it is. It does not
  /// wait for the GPU.
  SAMEBITS_API void step() {
    const detail::net::runner<T>& on = detail::net::access::inside(all_);
    std::size_t wanted = 0;
    for (const parameter<T>& p : all_) wanted += p.is_buffer() ? 0U : 1U;
    if (wanted != skipped_.size()) {
      detail::fail(call_, "parameters were added after the optimiser was made");
    }
    for_parameters(
        [&](const parameter<T>& p, const skipped_steps& skipped, const named_tensor<T>* moments) {
          detail::net::check_unchanged(call_, p, on.memory());
          for (const named_tensor<T>& moment : std::span{moments, slots_})
            detail::net::check_unchanged(call_, moment.name, moment.value, p.shape(), on.memory());
          if (skipped.count > steps_) {
            detail::fail(call_, "\"", p.name(), "\" has skipped ", skipped.count, " of ", steps_,
                         " steps");
          }
        });
    if (steps_ == detail::highest<std::uint64_t>)
      detail::fail(call_, "the step count would overflow");
    ++steps_;
    updates_.clear();
    for_parameters([&](parameter<T>& p, skipped_steps& skipped, named_tensor<T>* moments) {
      if (p.is_frozen()) {
        ++skipped.count;
      } else {
        updates_.push_back({steps_ - skipped.count,
                            detail::net::gradient_in(p),
                            detail::net::to_update(p),
                            {moments[0].value.values(), moments[slots_ - 1].value.values()}});
      }
    });
    update_(*this, on, updates_);
  }

  /// "sgd" or "adam".
  [[nodiscard]] SAMEBITS_API std::string_view kind() const noexcept {
    return std::string_view{call_}.substr(4);
  }

  [[nodiscard]] SAMEBITS_API std::uint64_t steps() const noexcept { return steps_; }

  /// It lowers the counts of `skipped()` that would be greater.
  template <integer Steps>
  SAMEBITS_API void set_steps(Steps steps) {
    steps_ = detail::checked_size(call_, "the step count", steps);
    for (skipped_steps& each : skipped_) each.count = detail::smaller(each.count, steps_);
  }

  [[nodiscard]] SAMEBITS_API double learning_rate() const noexcept { return rate_; }

  SAMEBITS_API void set_learning_rate(double rate) {
    rate_ = detail::non_negative_parameter<double>(call_, "the learning rate", rate);
  }

  /// The moments of each parameter in turn, named as in "head.bias.velocity". They start as zeros.
  [[nodiscard]] SAMEBITS_API std::span<named_tensor<T>> state() noexcept { return state_; }
  [[nodiscard]] SAMEBITS_API std::span<const named_tensor<T>> state() const noexcept {
    return state_;
  }

  /// For each parameter in turn. Adam's bias correction counts only its other steps.
  [[nodiscard]] SAMEBITS_API std::span<skipped_steps> skipped() noexcept { return skipped_; }
  [[nodiscard]] SAMEBITS_API std::span<const skipped_steps> skipped() const noexcept {
    return skipped_;
  }

 protected:
  /// This is no virtual function, since files with different flags would share the table of those.
  using updater = void(const optimizer& self, const detail::net::runner<T>& on,
                       detail::net::parameter_updates<T> all);

  template <class Options>
  SAMEBITS_API optimizer(const char* call, updater* update, parameters<T>& all,
                         std::initializer_list<const char*> slots, const Options& options)
      : call_(call),
        update_(update),
        all_(all),
        slots_(slots.size()),
        rate_(options.learning_rate) {
    detail::check_update<T>(call, options);
    const detail::net::memory_space& space = detail::net::access::inside(all).memory();
    for (const parameter<T>& p : all) {
      if (p.is_buffer()) continue;
      skipped_.push_back({p.name()});
      for (const char* const slot : slots) {
        state_.push_back(
            {p.name() + "." + slot, detail::net::access::make<tensor<T>>(space, p.shape())});
      }
    }
    updates_.reserve(skipped_.size());
  }

 private:
  template <class Use>
  SAMEBITS_API void for_parameters(const Use& use) {
    std::size_t i = 0;
    for (parameter<T>& p : all_) {
      if (p.is_buffer()) continue;
      use(p, skipped_[i], &state_[i * slots_]);
      ++i;
    }
  }

  const char* call_;
  updater* update_;
  parameters<T>& all_;
  std::size_t slots_;
  double rate_;
  std::uint64_t steps_ = 0;
  std::vector<named_tensor<T>> state_;
  std::vector<skipped_steps> skipped_;
  std::vector<detail::net::parameter_update<T>> updates_;  // of the latest step
};

/// Gradient descent with momentum: `samebits::sgd_step` for each parameter.
template <real T>
class sgd final : public optimizer<T> {
 public:
  SAMEBITS_API explicit sgd(parameters<T>& all, const sgd_options& options = {})
      : optimizer<T>("nn::sgd", update, all, {"velocity"}, options), options_(options) {}

  SAMEBITS_API ~sgd() override = default;

 private:
  SAMEBITS_API static void update(const optimizer<T>& self, const detail::net::runner<T>& on,
                                  detail::net::parameter_updates<T> all) {
    sgd_options options = static_cast<const sgd&>(self).options_;
    options.learning_rate = self.learning_rate();
    detail::net::op::sgd_steps<T>(on, all, options);
  }

  sgd_options options_;
};

/// `samebits::adam_step` for each parameter.
template <real T>
class adam final : public optimizer<T> {
 public:
  SAMEBITS_API explicit adam(parameters<T>& all, const adam_options& options = {})
      : optimizer<T>("nn::adam", update, all, {"first_moment", "second_moment"}, options),
        options_(options) {}

  SAMEBITS_API ~adam() override = default;

 private:
  SAMEBITS_API static void update(const optimizer<T>& self, const detail::net::runner<T>& on,
                                  detail::net::parameter_updates<T> all) {
    adam_options options = static_cast<const adam&>(self).options_;
    options.learning_rate = self.learning_rate();
    detail::net::op::adam_steps<T>(on, all, options);
  }

  adam_options options_;
};

}  // namespace samebits::nn
