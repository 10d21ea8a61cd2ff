// Draws from a stream. Element i of a contiguous tensor is the stream's element i.
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>

#include <array>
#include <cstdint>
#include <span>

#include <samebits/algorithm/arithmetic.hpp>
#include <samebits/algorithm/generate.hpp>
#include <samebits/algorithm/shuffle.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/random/bernoulli.hpp>
#include <samebits/random/dirichlet.hpp>
#include <samebits/random/exponential.hpp>
#include <samebits/random/gamma.hpp>
#include <samebits/random/normal.hpp>
#include <samebits/random/permutation.hpp>
#include <samebits/random/poisson.hpp>
#include <samebits/random/rng.hpp>
#include <samebits/random/uniform.hpp>
#include <samebits/random/uniform_int.hpp>

#include "runs.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace draws {

using identity = std::array<std::uint32_t, 4>;

/// A distribution whose parameter differs from element to element.
template <class Distribution, class Parameter>
struct varying {
  using result_type = typename Distribution::result_type;

  SAMEBITS_HOST_DEVICE result_type operator()(const sb::rng<>& stream, std::uint64_t i) const {
    return Distribution{parameters[i]}(stream, i);
  }

  const Parameter* parameters;
};

namespace {

sb::rng<> stream_of(const identity& id) {
  return sb::rng<>{sb::rng_identity{id[0], id[1], id[2], id[3]}};
}

/// Defines `name(out, stream, parameters...)`, for an `out` of one of `Types`.
template <template <class> class Distribution, class... Types>
struct fill {
  template <class... Parameters>
  static void define(nb::module_& m, const char* name) {
    m.def(name, [](const tensor& out, const identity& id, Parameters... parameters) {
      compute_one_of<Types...>(out, [&]<class T>(const context& ctx) {
        sb::generate(ctx, stream_of(id), Distribution<T>{parameters...}, run_of<T>(out));
      });
    });
  }
};

template <class T>
const T* one_for_each(const tensor& parameters, const tensor& out) {
  if (parameters.shape() != out.shape()) throw sb::argument_error{"samebits: the shapes differ"};
  return run_of<const T>(parameters).data();
}

void gamma(const tensor& out, const identity& id, const tensor& shapes) {
  compute_one_of<float, double>(out, [&]<class T>(const context& ctx) {
    const varying<sb::gamma<T>, T> each{one_for_each<T>(shapes, out)};
    sb::generate(ctx, stream_of(id), each, run_of<T>(out));
  });
}

void poisson(const tensor& out, const identity& id, const tensor& means) {
  run(out, [&](const context& ctx) {
    const varying<sb::poisson<std::int64_t>, double> each{one_for_each<double>(means, out)};
    sb::generate(ctx, stream_of(id), each, run_of<std::int64_t>(out));
  });
}

void dirichlet(const tensor& out, const identity& id, const tensor& concentrations) {
  compute_one_of<float, double>(out, [&]<class T>(const context& ctx) {
    sb::dirichlet(ctx, stream_of(id), concentrations.view<const T>(), out.view<T>());
  });
}

void permutation(const tensor& out, const identity& id) {
  run(out, [&](const context& ctx) {
    const std::span order = run_of<std::int64_t>(out);
    sb::generate(ctx, sb::permutation{stream_of(id), order.size()}, order);
  });
}

/// A product with 0, where selecting would do, keeps NaN and the sign, as PyTorch does.
void scale_kept(const tensor& x, const tensor& kept, double factor, const tensor& out) {
  compute(out, [&]<class T>(const context& ctx) {
    using number = sb::arithmetic_t<T>;
    const sb::tensor_view<T> to = out.view<T>();
    sb::where(ctx, kept.view<const bool>(), static_cast<number>(factor), number{0}, to);
    sb::multiply(ctx, x.view<const T>(), to, to);
  });
}

void add_draws(nb::module_& m) {
  fill<sb::uniform, float, double>::define<double, double>(m, "uniform");
  fill<sb::normal, float, double>::define<double, double>(m, "normal");
  fill<sb::exponential, float, double>::define<double>(m, "exponential");
  fill<sb::uniform_int, std::int64_t>::define<std::int64_t, std::int64_t>(m, "uniform_int");
  fill<sb::bernoulli, bool>::define<double>(m, "bernoulli");
  m.def("gamma", gamma);
  m.def("poisson", poisson);
  m.def("dirichlet", dirichlet);
  m.def("permutation", permutation);
  m.def("scale_kept", scale_kept);
}

const part draws_part{"draws", add_draws};

}  // namespace
}  // namespace draws
}  // namespace extension::inline EXTENSION_SIDE
