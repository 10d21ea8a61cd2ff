// The frameworks' streams on one thread, beside plain loops that make the same numbers.
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <samebits/compat/jax.hpp>
#include <samebits/compat/pytorch.hpp>
#include <samebits/compat/tensorflow.hpp>

#include "compare.hpp"
#include "compat_peers.hpp"
#include "data.hpp"

namespace bench {
namespace {

using stream_call = void (*)(std::uint32_t, std::span<float>);

void add_stream(const std::string& row, stream_call call, stream_call peer) {
  add("compat", row, "float", [=](trial& t) {
    std::vector<float> out(fit(two_to(17)));
    t.note_time(t.compare(ours([&] { call(1, out); }), {timed("Loop", [&] { peer(1, out); })}),
                out.size());
  });
}

sb::tensorflow::generator with_key(std::uint32_t key) {
  return sb::tensorflow::generator::from_state({0, 0, key});
}

}  // namespace

void add_compat() {
  add_stream(
      "TensorFlow `uniform`",
      [](std::uint32_t seed, std::span<float> out) { with_key(seed).uniform(context_for(), out); },
      peers::tensorflow_uniform);
  add_stream(
      "TensorFlow `normal`",
      [](std::uint32_t seed, std::span<float> out) { with_key(seed).normal(context_for(), out); },
      peers::tensorflow_normal);
  add_stream(
      "TensorFlow `truncated_normal`",
      [](std::uint32_t seed, std::span<float> out) {
        with_key(seed).truncated_normal(context_for(), out);
      },
      peers::tensorflow_truncated_normal);
  add_stream(
      "JAX `uniform`",
      [](std::uint32_t seed, std::span<float> out) {
        sb::jax::uniform(context_for(), {seed, sb::jax::mode::since_0_5}, out);
      },
      peers::jax_uniform);
  add_stream(
      "PyTorch `rand`",
      [](std::uint32_t seed, std::span<float> out) { sb::pytorch::generator{seed}.rand(out); },
      peers::pytorch_rand);
}

}  // namespace bench
