// Convolution and its gradients beside PyTorch's, each layout beside the same layout.
#include <cstddef>
#include <sstream>
#include <string>
#include <vector>

#include <samebits/algorithm/convolution.hpp>

#include "scaling.hpp"
#include "torch_side.hpp"

namespace bench {
namespace {

/// Of square images, padded by half of a filter whose size is odd.
struct convolution_layer {
  const char* name;
  std::size_t batch;
  std::size_t channels;
  std::size_t filters;
  std::size_t size;
  std::size_t taps;
  std::size_t stride;
  std::size_t groups = 1;
};

constexpr convolution_layer layers[] = {
    {"ResNet", 8, 3, 64, 224, 7, 2},
    {"ResNet", 8, 64, 64, 56, 3, 1},
    {"ResNet", 8, 64, 128, 56, 3, 2},
    {"ResNet", 8, 64, 128, 56, 1, 2},
    {"ResNet", 8, 128, 128, 28, 3, 1},
    {"ResNet", 8, 128, 256, 28, 3, 2},
    {"ResNet", 8, 128, 256, 28, 1, 2},
    {"ResNet", 8, 256, 256, 14, 3, 1},
    {"ResNet", 8, 256, 512, 14, 3, 2},
    {"ResNet", 8, 256, 512, 14, 1, 2},
    {"ResNet", 8, 512, 512, 7, 3, 1},
    {"ResNet", 1, 64, 64, 56, 3, 1},
    {"ResNet", 1, 512, 512, 7, 3, 1},
    {"ViT", 2, 3, 768, 224, 16, 16},
    {"Depthwise", 8, 32, 32, 112, 3, 1, 32},
    {"Depthwise", 8, 144, 144, 56, 3, 2, 144},
    {"Depthwise", 8, 384, 384, 14, 3, 1, 384},
    {"Depthwise", 8, 672, 672, 14, 5, 2, 672},
    {"Small", 64, 1, 32, 28, 3, 1},
};

class image_array {
 public:
  image_array(const sb::per_axis<>& shape, bool channels_last, int stream)
      : values_{uniform_values<float>(shape[0] * shape[1] * shape[2] * shape[3], -1, 1, stream)},
        view_{values_, shape} {
    const std::size_t row = shape[1] * shape[3];
    if (channels_last) view_ = {values_.data(), shape, {row * shape[2], 1, row, shape[1]}};
  }

  [[nodiscard]] const sb::tensor_view<float>& view() const { return view_; }

 private:
  std::vector<float> values_;
  sb::tensor_view<float> view_;
};

void compare_convolution(trial& t, convolution_layer l, bool last, bool backward, int threads) {
  l.batch = fit(l.batch, 1);
  l.size = fit(l.size, l.taps + 1);
  const sb::context<> ctx = context_for(threads);
  const sb::convolution_options options{
      .stride = {l.stride}, .padding = {l.taps % 2 * (l.taps / 2)}, .groups = l.groups};
  const sb::per_axis<> of_x{l.batch, l.channels, l.size, l.size};
  const sb::per_axis<> of_weight{l.filters, l.channels / l.groups, l.taps, l.taps};
  const image_array x{of_x, last, 0};
  const image_array weight{of_weight, last, 1};
  const image_array out{sb::convolution_shape(of_x, of_weight, options), last, 2};
  const image_array x_gradient{of_x, last, 3};
  const image_array weight_gradient{of_weight, last, 4};
  const std::vector<side> peers =
      torch_sides("convolution.step", threads,
                  {l.batch, l.channels, l.filters, l.size, l.taps, l.stride, l.groups,
                   last ? 1U : 0U, backward ? 1U : 0U});
  const side our_side = ours([&] {
    if (!backward) {
      sb::convolution(ctx, x.view(), weight.view(), out.view(), options);
      return;
    }
    sb::convolution_input_gradient(ctx, out.view(), weight.view(), x_gradient.view(), options);
    sb::convolution_weight_gradient(ctx, x.view(), out.view(), weight_gradient.view(), options);
  });
  t.note("µs", 1e6 * t.compare(our_side, peers, threads));
}

std::string row_name(const convolution_layer& l) {
  std::ostringstream name;
  name << l.name << ", " << l.batch << " × " << l.channels << " × " << l.size << "² to "
       << l.filters << ", " << l.taps << "²";
  if (l.stride != 1) name << " by " << l.stride;
  return name.str();
}

}  // namespace

void add_convolution() {
  for (const convolution_layer& layer : layers) {
    const std::string table = layer.groups == 1 ? "convolution" : "depthwise";
    for (const bool backward : {false, true}) {
      for (const bool all : {false, true}) {
        for (const bool last : {false, true}) {
          add(on_threads(table, all), row_name(layer) + (backward ? ", backward" : ""),
              last ? "channels last" : "channels first",
              [=](trial& t) { compare_convolution(t, layer, last, backward, thread_count(all)); });
        }
      }
    }
  }
}

}  // namespace bench
