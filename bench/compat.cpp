// The frameworks' streams on one thread, beside plain loops that make the same numbers.
#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <samebits/compat/jax.hpp>
#include <samebits/compat/pytorch.hpp>
#include <samebits/compat/tensorflow.hpp>
#include <samebits/schedule/sequential.hpp>

#include "compare.hpp"
#include "compat_peers.hpp"

namespace bench {
namespace {

namespace sb = samebits;

using fill = void (*)(std::uint32_t, std::span<float>);

const sb::context<sb::philox4x32, sb::fixed_tree, sb::sequential> one_thread;

void add_stream(const std::string& name, fill ours, fill peer) {
  constexpr std::size_t bytes = 512 * kib;
  add("compat/" + name, [ours, peer](benchmark::State& state) {
    std::vector<float> out(bytes / sizeof(float));
    compare(state, bytes, [&] { ours(1, out); }, [&] { peer(1, out); });
  });
}

sb::tensorflow::generator with_key(std::uint32_t key) {
  return sb::tensorflow::generator::from_state({0, 0, key});
}

}  // namespace

void add_compat() {
  add_stream(
      "tensorflow_uniform/vs_random123",
      [](std::uint32_t seed, std::span<float> out) { with_key(seed).uniform(one_thread, out); },
      peers::tensorflow_uniform);
  add_stream(
      "tensorflow_normal/vs_random123_and_libm",
      [](std::uint32_t seed, std::span<float> out) { with_key(seed).normal(one_thread, out); },
      peers::tensorflow_normal);
  add_stream(
      "tensorflow_truncated_normal/vs_random123_and_libm",
      [](std::uint32_t seed, std::span<float> out) {
        with_key(seed).truncated_normal(one_thread, out);
      },
      peers::tensorflow_truncated_normal);
  add_stream(
      "jax_uniform/vs_random123",
      [](std::uint32_t seed, std::span<float> out) {
        sb::jax::uniform(one_thread, {seed, sb::jax::mode::since_0_5}, out);
      },
      peers::jax_uniform);
  add_stream(
      "pytorch_rand/vs_mt19937",
      [](std::uint32_t seed, std::span<float> out) { sb::pytorch::generator{seed}.rand(out); },
      peers::pytorch_rand);
}

}  // namespace bench
