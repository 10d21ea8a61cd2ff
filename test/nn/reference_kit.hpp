// The cases' network, in the reference.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "nn/cases.hpp"
#include "reference/nn.hpp"
#include "reference/nn_training.hpp"
#include "reference/rng.hpp"
#include "reference/sampling.hpp"
#include "reference/tree.hpp"
#include "reference/xxh64.hpp"

namespace test::nn {

template <class T>
struct reference_kit {
  using real = T;
  using var = reference::nn::var<T>;
  using list = std::vector<T>;
  using shape = reference::nn::sizes;

  dimensions sizes;
  reference::nn::tape<T> tape;
  reference::stream<> root = reference::stream<>::of_seed(42);
  std::vector<var> all;
  std::vector<std::string> names;

  explicit reference_kit(const dimensions& d, T (*sum)(const list&) = reference::tree_sum<list>)
      : sizes(d), tape{sum, {}} {
    const reference::stream<> table = root.child("table").child("weight");
    add("table.weight", {d.tokens(), d.columns},
        [&](std::size_t i) { return reference::normal<T>{0, 1}(table, i); });
    const auto limit = static_cast<T>(std::sqrt(1 / static_cast<double>(d.units)));
    const auto layer = [&](const std::string& name, const char* part, const shape& of) {
      add_uniform(name + "." + part, of, root.child(name).child(part), limit);
    };
    for (const std::size_t width : {4 * d.units, 3 * d.units}) {
      const std::string name = width == 4 * d.units ? "lstm" : "gru";
      layer(name, "weight_ih", {width, d.columns});
      layer(name, "weight_hh", {width, d.units});
      layer(name, "bias_ih", {width});
      layer(name, "bias_hh", {width});
    }
    layer("dense", "weight", {d.columns, d.units});
    layer("dense", "bias", {d.columns});
    for (const auto& [name, of] : plain_parameters(d)) add_uniform(name, of, root.child(name), 1);
  }

  void add(const std::string& name, const shape& of, const std::function<T(std::size_t)>& element) {
    names.push_back(name);
    all.push_back(tape.make(of, reference::nn::listed(reference::nn::count(of), element)));
  }

  void add_uniform(const std::string& name, const shape& of, const reference::stream<>& stream,
                   T limit) {
    add(name, of, [&](std::size_t i) { return stream.uniform<T>(i, -limit, limit); });
  }

  var use(std::string_view name) {
    std::size_t i = 0;
    while (names.at(i) != name) ++i;
    return all[i];
  }

  var constant(const list& values, const shape& of) { return tape.make(of, values); }
  var embedding(const std::vector<int>& tokens) { return gather(all[0], tokens); }
  var dense(var x) { return linear(x, all[9], all[10]); }

  reference::nn::recurrent_result<T> lstm(var x, var h, var c) {
    return recurrent(x, h, c, {all[1], all[2], all[3], all[4]});
  }

  reference::nn::recurrent_result<T> gru(var x, var h) {
    return recurrent(x, h, h, {all[5], all[6], all[7], all[8]});
  }

  var dropout(var x, std::uint64_t step, std::size_t first_row) {
    const auto drop = [=, stream = root.child(step)](const list& values) {
      return reference::dropout(stream, dropout_rate, values,
                                first_row * reference::nn::count(x.shape(), 1));
    };
    return tape.make(x.shape(), drop(x->data), {x.to}, [=](auto&, auto& dy) { x->gain(drop(dy)); });
  }

  void zero_gradients() {
    for (const var p : all) p->gradient.assign(p.size(), 0);
  }

  list differentiate(std::string_view name) { return gradients_of(operation(*this, name)); }

  list gradients_of(var loss) {
    zero_gradients();
    tape.backward(loss);
    list result{loss.item()};
    for (const var p : all) {
      for (const T g : p->gradient) result.push_back(g);
    }
    return result;
  }

  std::uint64_t train(bool with_adam) {
    reference::nn::optimizer<T> optimizer{with_adam, learning_rate, weight_decay};
    for (std::uint64_t step = 0; step < 3; ++step) {
      zero_gradients();
      tape.backward(training_loss(*this, step));
      reference::nn::clip(all, clip_limit);
      optimizer.step(all);
    }
    list values;
    for (const var p : all) {
      for (const T w : p->data) values.push_back(w);
    }
    return reference::digest(values);
  }
};

}  // namespace test::nn
