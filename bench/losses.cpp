// The losses beside PyTorch's: alone, and together with their gradients.
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <samebits/algorithm/losses.hpp>

#include "data.hpp"
#include "torch_side.hpp"

namespace bench {
namespace {

/// One class stands for binary cross-entropy with logits.
struct loss_shape {
  const char* name;
  std::size_t batch;
  std::size_t classes;
  std::size_t pixels = 1;
  std::size_t tenths = 0;  // of label smoothing
};

void compare_losses(trial& t, loss_shape s, bool backward, int threads) {
  s.batch = fit(s.batch, 2);
  s.classes = fit(s.classes, 100);
  s.pixels = fit(s.pixels, 4);
  const sb::context<> ctx = context_for(threads);
  const std::vector<float> values = uniform_values<float>(s.batch * s.classes * s.pixels, -4, 4);
  const std::vector<float> targets = uniform_values<float>(s.batch, 0, 1, 1);
  std::vector<float> slopes(values.size());
  std::vector<float> out(1);
  std::vector<std::int64_t> chosen(s.batch * s.pixels);
  for (std::size_t i = 0; i < chosen.size(); ++i) chosen[i] = std::int64_t(i * 7 % s.classes);
  const sb::tensor_view x{values, {s.batch, s.classes, s.pixels}};
  const sb::tensor_view dx{slopes, x.shape()};
  const sb::tensor_view labels{chosen, {s.batch, s.pixels}};
  const sb::class_loss_options options{.label_smoothing = double(s.tenths) / 10};
  const side our_side = ours([&] {
    if (s.classes == 1) {
      sb::binary_cross_entropy_with_logits(ctx, values, targets, out);
      if (backward)
        sb::binary_cross_entropy_with_logits_gradient(ctx, values, targets, out, slopes);
    } else {
      sb::cross_entropy(ctx, x, labels, out, options);
      if (backward) sb::cross_entropy_gradient(ctx, x, labels, out, dx, options);
    }
  });
  const std::vector<side> peers = torch_sides(
      "losses.step", threads, {s.batch, s.classes, s.pixels, s.tenths, backward ? 1U : 0U});
  t.note("µs", 1e6 * t.compare(our_side, peers, threads));
}

}  // namespace

void add_losses() {
  for (const loss_shape& s : {loss_shape{"64 × 10 classes", 64, 10},
                              {"4,096 × 10 classes", 4096, 10},
                              {"64 × 50,000 classes", 64, 50'000},
                              {"256 × 1,000 classes, smoothed", 256, 1000, 1, 1},
                              {"2 × 21 classes × 128²", 2, 21, 128 * 128},
                              {"65,536 binary logits", 65'536, 1}}) {
    for (const bool backward : {false, true}) {
      for (const bool all : {false, true}) {
        add(on_threads("losses", all), std::string{s.name} + (backward ? ", and gradient" : ""),
            "float", [=](trial& t) { compare_losses(t, s, backward, thread_count(all)); });
      }
    }
  }
}

}  // namespace bench
