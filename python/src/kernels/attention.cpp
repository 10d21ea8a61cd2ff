// Scaled dot-product attention on tensors of four axes.
#include <nanobind/nanobind.h>

#include <cstdint>
#include <optional>

#include <samebits/algorithm/attention.hpp>
#include <samebits/random/rng.hpp>

#include "binding.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

/// `streams` has two 64-bit words for each sequence, which are its stream's identity.
sb::attention_options attention_options_of(const std::optional<tensor>& mask, bool causal,
                                           std::optional<double> scale, double dropout,
                                           const std::optional<tensor>& streams) {
  sb::attention_options options{.causal = causal, .offset = 0, .scale = scale, .dropout = dropout};
  if (mask && mask->dtype() == dtype_of<bool>()) {
    options.mask = mask->view<const bool>();
  } else {
    options.bias = option_of<decltype(options.bias), const float, const double, const sb::half,
                             const sb::bfloat16>(mask);
  }
  if (streams) {
    static_assert(sizeof(sb::rng<>) == 2 * sizeof(std::int64_t));
    const auto words = streams->view<const std::int64_t>();
    options.streams =
        sb::tensor_view{reinterpret_cast<const sb::rng<>*>(words.data()), {words.size() / 2}};
  }
  return options;
}

void attend(const tensor& q, const tensor& k, const tensor& v, const tensor& out,
            const std::optional<tensor>& mask, const std::optional<tensor>& streams, bool causal,
            std::optional<double> scale, double dropout) {
  const sb::attention_options options = attention_options_of(mask, causal, scale, dropout, streams);
  compute(q, [&]<class T>(const context& ctx) {
    const auto into = [&](const auto& result) {
      sb::attention(ctx, q.view<const T>(), k.view<const T>(), v.view<const T>(), result, options);
    };
    if (out.dtype() == q.dtype()) return into(out.view<T>());
    into(out.view<sb::arithmetic_t<T>>());
  });
}

/// `out` and `d_bias` hold floats where the others have 16 bits.
void attend_back(const tensor& q, const tensor& k, const tensor& v, const tensor& out,
                 const tensor& d_out, const tensor& dq, const tensor& dk, const tensor& dv,
                 const std::optional<tensor>& d_bias, const std::optional<tensor>& mask,
                 const std::optional<tensor>& streams, bool causal, std::optional<double> scale,
                 double dropout) {
  const sb::attention_options options = attention_options_of(mask, causal, scale, dropout, streams);
  compute(q, [&]<class T>(const context& ctx) {
    const auto with = [&](const auto&... more) {
      sb::attention_gradient(ctx, q.view<const T>(), k.view<const T>(), v.view<const T>(),
                             out.view<const sb::arithmetic_t<T>>(), d_out.view<const T>(),
                             dq.view<T>(), dk.view<T>(), dv.view<T>(), more..., options);
    };
    if (d_bias) return with(d_bias->view<sb::arithmetic_t<T>>());
    with();
  });
}

void add_attention(nb::module_& m) {
  m.def("attend", attend);
  m.def("attend_back", attend_back);
}

const part attention_part{"attention", add_attention};

}  // namespace
}  // namespace extension::inline EXTENSION_SIDE
