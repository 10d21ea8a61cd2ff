// Random streams. Python holds a stream as its identity.
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/string_view.h>

#include <array>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <samebits/algorithm/generate.hpp>
#include <samebits/algorithm/shuffle.hpp>
#include <samebits/context.hpp>
#include <samebits/random/bernoulli.hpp>
#include <samebits/random/bits.hpp>
#include <samebits/random/exponential.hpp>
#include <samebits/random/gamma.hpp>
#include <samebits/random/normal.hpp>
#include <samebits/random/permutation.hpp>
#include <samebits/random/poisson.hpp>
#include <samebits/random/rng.hpp>
#include <samebits/random/truncated_normal.hpp>
#include <samebits/random/uniform.hpp>
#include <samebits/random/uniform_int.hpp>

#include "arrays.hpp"
#include "module.hpp"

namespace extension {
namespace {

using identity = std::array<std::uint32_t, 4>;

sb::rng<> stream_of(const identity& id) {
  return sb::rng<>{sb::rng_identity{id[0], id[1], id[2], id[3]}};
}

identity identity_of(const sb::rng<>& stream) {
  const sb::rng_identity id = stream.identity();
  return {id[0], id[1], id[2], id[3]};
}

template <class Label>
identity child(const identity& parent, Label label) {
  return identity_of(stream_of(parent).child(label));
}

/// Binds a call that fills an array of one of `T` with the draws of a `Distribution<T>`.
template <template <class> class Distribution, class... T>
struct filler {
  template <class... Parameters>
  static void add(nb::module_& core, const char* name) {
    const auto fill = [name](const identity& stream, const output& out, std::uint64_t offset,
                             Parameters... parameters) {
      with_type<T...>(name, out.dtype(), [&]<class Each>(std::type_identity<Each>) {
        sb::generate(sb::context<>{}, stream_of(stream), Distribution<Each>{parameters...},
                     span_of<Each>(out), offset);
      });
    };
    core.def(name, fill, without_gil{});
  }
};

void permutation(const identity& stream, const output& out) {
  const auto order = span_of<std::int64_t>(out);
  sb::generate(sb::context<>{}, sb::permutation{stream_of(stream), order.size()}, order);
}

}  // namespace

void add_streams(nb::module_& core) {
  core.def("root", [](std::uint64_t seed) { return identity_of(sb::rng<>{seed}); });
  core.def("named_child", child<std::string_view>);
  core.def("numbered_child", child<std::uint64_t>);
  core.def("numbered_child", child<std::int64_t>);
  core.def("permutation", permutation, without_gil{});
  filler<sb::bits, std::uint32_t, std::uint64_t>::add<>(core, "bits");
  filler<sb::uniform, float, double>::add<double, double>(core, "uniform");
  filler<sb::normal, float, double>::add<double, double>(core, "normal");
  filler<sb::truncated_normal, float, double>::add<double, double, double, double>(
      core, "truncated_normal");
  filler<sb::exponential, float, double>::add<double>(core, "exponential");
  filler<sb::gamma, float, double>::add<double, double>(core, "gamma");
  filler<sb::uniform_int, std::int64_t>::add<std::int64_t, std::int64_t>(core, "uniform_int");
  filler<sb::poisson, std::int64_t>::add<double>(core, "poisson");
  filler<sb::bernoulli, bool>::add<double>(core, "bernoulli");
}

}  // namespace extension
