#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/nn/parameters.hpp>
#include <samebits/nn/tensor.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL::net {

inline double checked_fraction(const char* call, const char* name, double value) {
  if (rank(value) < 0 || rank(value) >= rank(1.0) || is_nan(value)) {
    fail(call, name, " must be from 0 to below 1, but is ", value);
  }
  return value;
}

/// 1 - base^exponent. The power is the product of the repeated squares, from the lowest up.
inline strict<double> one_less_power(strict<double> base, std::uint64_t exponent) noexcept {
  strict<double> power = 1;
  for (; exponent != 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) power *= base;
  }
  return 1 - power;
}

}  // namespace SAMEBITS_DETAIL::net

namespace nn {

template <real T>
struct named_tensor {
  std::string name;
  tensor<T> value;
};

/// What `sgd` and `adam` share. Besides the options, the whole state is `steps()` and `state()`.
template <real T>
class optimizer {
 public:
  optimizer(const optimizer&) = delete;
  optimizer& operator=(const optimizer&) = delete;
  SAMEBITS_API virtual ~optimizer() = default;

  /// Updates each parameter from its gradient, which stays as it is. It does not wait for the GPU.
  SAMEBITS_API void step() {
    if (all_.size() * slots_ != state_.size()) {
      detail::fail(call_, "parameters were added after the optimiser was made");
    }
    const detail::net::executor<T>& on = *detail::net::access::inside(all_);
    for (std::size_t i = 0; i < state_.size(); ++i) {
      const parameter<T>& p = all_[i / slots_];
      detail::net::check_unchanged(call_, p, on.memory());
      detail::net::check_unchanged(call_, state_[i].name, state_[i].value, p.shape(), on.memory());
    }
    if (steps_ == detail::highest<std::uint64_t>)
      detail::fail(call_, "the step count would overflow");
    ++steps_;
    for (const parameter<T>& p : all_) detail::net::access::revision_of(p.value()).advance();
    detail::in_default_mode([&] {
      const auto decay = static_cast<T>(1 - strict{rate_} * weight_decay_);
      for (std::size_t i = 0; i < all_.size(); ++i)
        update_(*this, on, all_[i], &state_[i * slots_], decay);
    });
  }

  /// "sgd" or "adam".
  [[nodiscard]] SAMEBITS_API std::string_view kind() const noexcept {
    return std::string_view{call_}.substr(4);
  }

  [[nodiscard]] SAMEBITS_API std::uint64_t steps() const noexcept { return steps_; }

  template <integer Steps>
  SAMEBITS_API void set_steps(Steps steps) {
    steps_ = detail::checked_size(call_, "the step count", steps);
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

 protected:
  /// This is no virtual function, since files with different flags would share the table of those.
  using updater = void(const optimizer& self, const detail::net::executor<T>& on, parameter<T>& p,
                       named_tensor<T>* moments, T decay);

  SAMEBITS_API optimizer(const char* call, updater* update, parameters<T>& all,
                         std::initializer_list<const char*> slots, double rate, double weight_decay)
      : call_(call),
        update_(update),
        all_(all),
        slots_(slots.size()),
        weight_decay_(
            detail::non_negative_parameter<double>(call, "the weight decay", weight_decay)) {
    set_learning_rate(rate);
    const detail::net::memory_space& space = detail::net::access::inside(all)->memory();
    for (const parameter<T>& p : all) {
      for (const char* const slot : slots) {
        state_.push_back(
            {p.name() + "." + slot, detail::net::access::make<tensor<T>>(space, p.shape())});
      }
    }
  }

 private:
  const char* call_;
  updater* update_;
  parameters<T>& all_;
  std::size_t slots_;
  double rate_ = 0;
  double weight_decay_;
  std::uint64_t steps_ = 0;
  std::vector<named_tensor<T>> state_;
};

struct sgd_options {
  double learning_rate = 0.01;
  double momentum = 0;
  double weight_decay = 0;  ///< decoupled from the gradient, as in AdamW
};

/// Gradient descent with momentum.
///
/// Bits: v = momentum * v + g, and w = decay * w - rate * v, with decay = 1 - rate * weight_decay.
template <real T>
class sgd final : public optimizer<T> {
 public:
  SAMEBITS_API explicit sgd(parameters<T>& all, const sgd_options& options = {})
      : optimizer<T>(call, update, all, {"velocity"}, options.learning_rate, options.weight_decay),
        momentum_(detail::net::checked_fraction(call, "the momentum", options.momentum)) {}

  SAMEBITS_API ~sgd() override = default;

 private:
  static constexpr const char* call = "nn::sgd";

  SAMEBITS_API static void update(const optimizer<T>& base, const detail::net::executor<T>& on,
                                  parameter<T>& p, named_tensor<T>* moments, T decay) {
    const auto& self = static_cast<const sgd&>(base);
    on.run(detail::net::sgd_job<T>{1, p.value().size(), detail::net::access::address_of(p.value()),
                                   p.gradient().data(), moments[0].value.data(), decay,
                                   detail::convert<T>(self.learning_rate()),
                                   static_cast<T>(self.momentum_)});
  }

  strict<double> momentum_;
};

struct adam_options {
  double learning_rate = 0.001;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0;  ///< decoupled from the gradient, which makes it AdamW
};

/// Kingma and Ba (2015), with epsilon where PyTorch has it. docs/specification.md gives the bits.
template <real T>
class adam final : public optimizer<T> {
 public:
  SAMEBITS_API explicit adam(parameters<T>& all, const adam_options& options = {})
      : optimizer<T>(call, update, all, {"first_moment", "second_moment"}, options.learning_rate,
                     options.weight_decay),
        beta1_(detail::net::checked_fraction(call, "beta1", options.beta1)),
        beta2_(detail::net::checked_fraction(call, "beta2", options.beta2)),
        epsilon_(detail::in_default_mode(
            [&] { return detail::positive_parameter<T>(call, "epsilon", options.epsilon); })) {}

  SAMEBITS_API ~adam() override = default;

 private:
  static constexpr const char* call = "nn::adam";

  SAMEBITS_API static void update(const optimizer<T>& base, const detail::net::executor<T>& on,
                                  parameter<T>& p, named_tensor<T>* moments, T decay) {
    const auto& self = static_cast<const adam&>(base);
    const strict<double> rate =
        self.learning_rate() / detail::net::one_less_power(self.beta1_, self.steps());
    const strict<double> correction =
        1 / sqrt(detail::net::one_less_power(self.beta2_, self.steps()));
    on.run(detail::net::adam_job<T>{
        1, p.value().size(), detail::net::access::address_of(p.value()), p.gradient().data(),
        moments[0].value.data(), moments[1].value.data(), decay, static_cast<T>(rate),
        static_cast<T>(self.beta1_), static_cast<T>(1 - self.beta1_), static_cast<T>(self.beta2_),
        static_cast<T>(1 - self.beta2_), static_cast<T>(correction), self.epsilon_});
  }

  strict<double> beta1_;
  strict<double> beta2_;
  T epsilon_;
};

}  // namespace nn
}  // namespace samebits
