// The frameworks' streams, in calls that were recorded from the frameworks themselves.
#pragma once

#include <array>

#include <samebits/compat/curand.hpp>
#include <samebits/compat/jax/samplers.hpp>
#include <samebits/compat/numpy/generator.hpp>
#include <samebits/compat/python.hpp>
#include <samebits/compat/pytorch.hpp>
#include <samebits/compat/tensorflow/stateless.hpp>
#include <samebits/detail/audit/self_test/bench.hpp>

namespace samebits::SAMEBITS_DETAIL::self_test {

template <class Schedule>
void framework_cases(bench<Schedule>& on) {
  const auto out = on.template zeros<float>(8);
  samebits::tensorflow::stateless_uniform(on.tree, {1, 2}, -3, 7, out);
  on.answer("tensorflow", out);
  samebits::jax::normal(on.tree, samebits::jax::key{0, samebits::jax::mode::before_0_5}, out);
  on.answer("jax", out);
  samebits::numpy::generator{samebits::numpy::philox{42}}.random(on.tree, out);
  on.answer("numpy", out);
  samebits::curand::philox_state{1234, 1, 0}.uniform(on.tree, out);
  on.answer("curand", out);

  std::array<double, 8> on_host{};
  samebits::python::generator{123}.random(on_host);
  on.answer_with("python", on_host);
  samebits::pytorch::generator{0}.rand(on_host);
  on.answer_with("pytorch", on_host);
}

}  // namespace samebits::SAMEBITS_DETAIL::self_test
