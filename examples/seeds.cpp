// Why a seed alone does not fix your numbers, and what does.
//
// A model draws four weights. Then something unrelated changes: one more draw is added before the
// weights, or the framework is upgraded. The program fails if any outcome is not as it says.
#include <array>
#include <cinttypes>
#include <cstdio>
#include <exception>

#include <samebits/compat/jax.hpp>
#include <samebits/compat/tensorflow.hpp>
#include <samebits/samebits.hpp>

namespace {

namespace sb = samebits;

using weights = std::array<float, 4>;

constexpr int seed = 1234;

/// tf.random.set_seed(1234); [tf.random.normal([1]);] tf.random.uniform([4])
weights from_tensorflow(bool add_noise) {
  const sb::context<> ctx;
  sb::tensorflow::eager tf{seed};
  std::array<float, 1> noise{};
  weights w{};
  if (add_noise) tf.normal(ctx, noise);
  tf.uniform(ctx, w);
  return w;
}

/// jax.random.uniform(jax.random.key(1234), (4,))
weights from_jax(sb::jax::mode version) {
  weights w{};
  sb::jax::uniform(sb::context<>{}, sb::jax::key{seed, version}, w);
  return w;
}

/// Each draw has a name, and the name alone decides where its numbers come from.
weights from_samebits(bool add_noise) {
  const sb::context<> ctx{seed};
  std::array<float, 1> noise{};
  weights w{};
  if (add_noise) sb::generate(ctx, ctx.rng("noise"), sb::normal<float>{}, noise);
  sb::generate(ctx, ctx.rng("weights"), sb::uniform<float>{}, w);
  return w;
}

void print(const char* label, const weights& w) {
  std::printf("  %-18s", label);
  for (const float value : w) std::printf(" %.7f", static_cast<double>(value));
  std::printf("  digest %016" PRIx64 "\n", sb::digest(w));
}

struct run {
  const char* label;
  weights values;
};

/// Prints both runs, and returns whether they differ as expected.
bool show(const char* title, const run& before, const run& after, bool expect_change) {
  const bool changed = before.values != after.values;
  std::printf("%s\n", title);
  print(before.label, before.values);
  print(after.label, after.values);
  std::printf("  the weights %s%s\n\n", changed ? "moved" : "stayed put",
              changed == expect_change ? "" : ", which is WRONG");
  return changed == expect_change;
}

}  // namespace

int main() try {
  const bool tensorflow_moves =
      show("TensorFlow, with a global seed", {"as written", from_tensorflow(false)},
           {"with one more draw", from_tensorflow(true)}, true);
  const bool jax_moves =
      show("JAX, with the same key", {"before 0.5.0", from_jax(sb::jax::mode::before_0_5)},
           {"since 0.5.0", from_jax(sb::jax::mode::since_0_5)}, true);
  const bool named_stays = show("samebits, with a named rng", {"as written", from_samebits(false)},
                                {"with one more draw", from_samebits(true)}, false);
  return tensorflow_moves && jax_moves && named_stays ? 0 : 1;
} catch (const std::exception& failure) {
  static_cast<void>(std::fprintf(stderr, "%s\n", failure.what()));
  return 1;
}
