// Pooling and its gradients beside PyTorch's, in the same layout.
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <samebits/algorithm/pooling.hpp>

#include "data.hpp"
#include "torch_side.hpp"

namespace bench {
namespace {

/// Square images. Windows have a stride of 2, and a size of 0 takes whole planes.
struct pooling_shape {
  const char* name;
  std::size_t is_maximum;
  std::size_t batch;
  std::size_t channels;
  std::size_t side;
  std::size_t size;
};

template <class T>
sb::tensor_view<T> images_in(std::vector<T>& array, const sb::per_axis<>& s, bool channels_last) {
  if (!channels_last) return {array, s};
  return sb::tensor_view{array, {s[0], s[2], s[3], s[1]}}.permuted({0, 3, 1, 2});
}

void compare_pooling(trial& t, pooling_shape s, std::size_t last, std::size_t backward,
                     int threads) {
  s.batch = fit(s.batch, 1);
  s.side = fit(s.side, 8);
  const sb::context<> ctx = context_for(threads);
  const sb::pool_options options{.size = {s.size}, .stride = {2}, .padding = {s.size / 3}};
  const sb::per_axis<> shape{s.batch, s.channels, s.side, s.side};
  const sb::per_axis<> pooled =
      s.size == 0 ? sb::per_axis<>{s.batch, s.channels, 1, 1} : sb::pool_shape(shape, options);
  std::vector<float> inputs = uniform_values<float>(s.batch * s.channels * s.side * s.side, 0, 1);
  std::vector<float> outputs(s.batch * s.channels * pooled[2] * pooled[3]);
  std::vector<std::int64_t> chosen(outputs.size());
  const auto x = images_in(inputs, shape, last != 0);
  const auto out = images_in(outputs, pooled, last != 0);
  const auto positions = images_in(chosen, pooled, last != 0);
  const auto run = [&](bool is_gradient) {
    if (s.size == 0) {
      is_gradient ? sb::adaptive_average_pool_gradient(ctx, out, x)
                  : sb::adaptive_average_pool(ctx, x, out);
    } else if (s.is_maximum != 0) {
      is_gradient ? sb::max_pool_gradient(ctx, positions, out, x, options)
                  : sb::max_pool(ctx, x, out, positions, options);
    } else {
      is_gradient ? sb::average_pool_gradient(ctx, out, x, options)
                  : sb::average_pool(ctx, x, out, options);
    }
  };
  run(false);
  const std::vector<side> peers = torch_sides(
      "pooling.step", threads, {s.is_maximum, s.batch, s.channels, s.side, s.size, last, backward});
  t.note("µs", 1e6 * t.compare(ours([&] { run(backward != 0); }), peers, threads));
}

}  // namespace

void add_pooling() {
  for (const pooling_shape& s : {pooling_shape{"Maximum 3 × 3 of 4 × 64 × 112²", 1, 4, 64, 112, 3},
                                 {"Maximum 2 × 2 of 32 × 16 × 28²", 1, 32, 16, 28, 2},
                                 {"Maximum 2 × 2 of 64 × 32 × 8²", 1, 64, 32, 8, 2},
                                 {"Average 2 × 2 of 32 × 16 × 28²", 0, 32, 16, 28, 2},
                                 {"Global average of 8 × 512 × 7²", 0, 8, 512, 7, 0}}) {
    for (std::size_t variant = 0; variant < 8; ++variant) {
      const std::size_t backward = variant % 2;
      const std::size_t last = variant / 2 % 2;
      const bool all = variant >= 4;
      add(on_threads("pooling", all),
          std::string{s.name} + (last != 0 ? ", channels last" : "") +
              (backward != 0 ? ", gradient" : ""),
          "float", [=](trial& t) { compare_pooling(t, s, last, backward, thread_count(all)); });
    }
  }
}

}  // namespace bench
