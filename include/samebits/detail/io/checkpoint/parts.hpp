// How each kind of variable is saved, and how it is checked and then loaded.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <samebits/core/number.hpp>
#include <samebits/detail/io/checkpoint/arrays.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/nn/npz.hpp>
#include <samebits/nn/optimizers.hpp>
#include <samebits/nn/parameters.hpp>
#include <samebits/nn/pipeline.hpp>
#include <samebits/nn/tensor.hpp>

namespace samebits::SAMEBITS_DETAIL::npz {

/// Assignments that wait until the whole file is known to fit. They allocate nothing.
class changes {
 public:
  void add(std::function<void()> change) { all_.push_back(std::move(change)); }

  template <number T>
  void assign(nn::tensor<T>& target, std::vector<T> values) {
    add([&target, held = std::move(values)] { target.assign(held); });
  }

  template <class T>
  void assign(T& target, T value) {
    add([&target, held = std::move(value)]() mutable { target = std::move(held); });
  }

  void apply() const {
    for (const std::function<void()>& change : all_) change();
  }

 private:
  std::vector<std::function<void()>> all_;
};

template <class T>
  requires std::constructible_from<nn::npy_array, const T&>
void save_part(nn::npz_arrays& out, const std::string& name, const T& value) {
  out[name] = nn::npy_array(value);
}

template <nn::npy_element T>
void prepare_part(saved_arrays& file, const std::string& name, T& value, changes& pending) {
  pending.assign(value, file.take_value<T>(name));
}

template <nn::npy_element T>
void prepare_part(saved_arrays& file, const std::string& name, std::vector<T>& values,
                  changes& pending) {
  const nn::npy_array array = file.take(name);
  if (array.type() != nn::npy_type_of<T> || array.shape().size() != 1) {
    file.refuse_array(name, array, nn::npy_type_of<T>.name() + " with one dimension");
  }
  pending.assign(values, array.values<T>());
}

inline void prepare_part(saved_arrays& file, const std::string& name, std::string& text,
                         changes& pending) {
  const nn::npy_array array = file.take(name);
  if (array.type().kind != 'U' || !array.shape().empty())
    file.refuse_array(name, array, "a string");
  pending.assign(text, array.text());
}

inline void prepare_part(saved_arrays& file, const std::string& name, nn::npy_array& array,
                         changes& pending) {
  pending.assign(array, file.take(name));
}

template <number T>
void save_part(nn::npz_arrays& out, const std::string& name, const nn::tensor<T>& values) {
  out[name] = array_of(values);
}

template <number T>
void prepare_part(saved_arrays& file, const std::string& name, nn::tensor<T>& values,
                  changes& pending) {
  const nn::npy_array array = file.take(name, nn::npy_type_of<T>, shape_of(values));
  pending.assign(values, array.values<T>());
}

template <real T>
void save_part(nn::npz_arrays& out, const std::string& name, const nn::parameters<T>& all) {
  for (const nn::parameter<T>& p : all) save_part(out, name + '/' + p.name(), p.value());
}

template <real T>
void prepare_part(saved_arrays& file, const std::string& name, nn::parameters<T>& all,
                  changes& pending) {
  for (nn::parameter<T>& p : all) prepare_part(file, name + '/' + p.name(), p.value(), pending);
}

template <real T>
void save_part(nn::npz_arrays& out, const std::string& name, const nn::optimizer<T>& optimizer) {
  out[name + "/kind"] = optimizer.kind();
  out[name + "/steps"] = optimizer.steps();
  out[name + "/learning_rate"] = optimizer.learning_rate();
  for (const auto& each : optimizer.state())
    save_part(out, name + "/state/" + each.name, each.value);
  for (const nn::skipped_steps& each : optimizer.skipped()) {
    if (each.count != 0) out[name + "/skipped/" + each.name] = each.count;
  }
}

template <real T>
void prepare_part(saved_arrays& file, const std::string& name, nn::optimizer<T>& optimizer,
                  changes& pending) {
  file.take_equal(name + "/kind", optimizer.kind());
  const auto steps = file.take_value<std::uint64_t>(name + "/steps");
  const auto rate = file.take_value<double>(name + "/learning_rate");
  if (rank(rate) < 0 || !is_finite(rate)) {
    file.where().array(name + "/learning_rate").refuse("is ", rate, ", which no optimiser takes");
  }
  pending.add([&optimizer, steps, rate] {
    optimizer.set_steps(steps);
    optimizer.set_learning_rate(rate);
  });
  for (auto& each : optimizer.state()) {
    prepare_part(file, name + "/state/" + each.name, each.value, pending);
  }
  for (nn::skipped_steps& each : optimizer.skipped()) {
    const std::string array = name + "/skipped/" + each.name;
    const auto count = file.has(array) ? file.take_value<std::uint64_t>(array) : 0;
    if (count > steps) file.where().array(array).refuse("is ", count, ", of ", steps, " steps");
    pending.assign(each.count, count);
  }
}

template <engine Engine>
void save_part(nn::npz_arrays& out, const std::string& name, const nn::pipeline<Engine>& data) {
  out[name + "/samples"] = std::uint64_t{data.samples()};
  out[name + "/seed"] = data.state().seed;
  out[name + "/epoch"] = data.state().epoch;
  out[name + "/position"] = data.state().position;
}

template <engine Engine>
void prepare_part(saved_arrays& file, const std::string& name, nn::pipeline<Engine>& data,
                  changes& pending) {
  file.take_equal(name + "/samples", std::uint64_t{data.samples()});
  const nn::pipeline_state state{file.take_value<std::uint64_t>(name + "/seed"),
                                 file.take_value<std::uint64_t>(name + "/epoch"),
                                 file.take_value<std::uint64_t>(name + "/position")};
  if (state.position > data.samples()) {
    file.where().array(name + "/position").refuse("is ", state.position, ", past the last sample");
  }
  pending.add([&data, state] { data.restore(state); });
}

/// A variable of a checkpoint, of any type.
struct tracked_part {
  std::string name;
  std::function<void(nn::npz_arrays&)> save;
  std::function<void(saved_arrays&, changes&)> prepare;
};

}  // namespace samebits::SAMEBITS_DETAIL::npz
