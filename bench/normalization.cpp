// The norms, the softmaxes and their gradients beside PyTorch's operators.
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <samebits/algorithm/batch_norm.hpp>
#include <samebits/algorithm/group_norm.hpp>
#include <samebits/algorithm/layer_norm.hpp>
#include <samebits/algorithm/softmax.hpp>

#include "scaling.hpp"
#include "torch_side.hpp"

namespace bench {
namespace {

enum class norm_kind : std::uint8_t { batch, inference, group, layer, rms, softmax, log_softmax };

/// Axis 1 has the weights. The forward pass saves its statistics.
class norm_call {
 public:
  norm_call(norm_kind kind, const sb::per_axis<>& shape, bool channels_last, int threads)
      : kind_{kind}, ctx_{context_for(threads)} {
    std::size_t size = 1;
    for (const std::size_t extent : shape) size *= extent;
    const std::size_t sets = kind < norm_kind::group    ? shape[1]
                             : kind == norm_kind::group ? shape[0] * groups
                                                        : shape[0];
    for (int i = 0; i < 12; ++i) {
      const std::size_t count = i < 4 ? size + 16 : i < 10 ? shape[1] : sets;
      arrays_.push_back(uniform_values<float>(count, i < 4 ? -1 : 0, 1, i));
    }
    for (std::size_t i = 0; i < 4; ++i) {  // on a cache line, as PyTorch's tensors are
      float* const first =
          arrays_[i].data() + (0 - reinterpret_cast<std::uintptr_t>(arrays_[i].data())) % 64 / 4;
      x_[i] = channels_last
                  ? sb::tensor_view{first, {shape[0], shape[2], shape[3], shape[1]}}.permuted(
                        {0, 3, 1, 2})
                  : sb::tensor_view{first, shape};
    }
    options_ = {arrays_[4], arrays_[5], {}, arrays_[10], arrays_[11]};
    gradients_ = {x_[3], arrays_[6], arrays_[7]};
    if (kind == norm_kind::rms) {
      options_.bias = gradients_.bias = {};
      options_.mean = {};
    }
    of_batch_ = {arrays_[4], arrays_[5], arrays_[8], arrays_[9], kind == norm_kind::batch};
    if (of_batch_.training) {
      of_batch_.mean = arrays_[10];
      of_batch_.inverse_deviation = arrays_[11];
    }
    forward();
  }

  void forward() const {
    const auto& [x, out, dy, dx] = x_;
    if (kind_ < norm_kind::group) sb::batch_norm(ctx_, x, out, of_batch_);
    if (kind_ == norm_kind::group) sb::group_norm(ctx_, x, groups, out, options_);
    if (kind_ == norm_kind::layer) sb::layer_norm(ctx_, x, out, options_);
    if (kind_ == norm_kind::rms) sb::rms_norm(ctx_, x, out, options_);
    if (kind_ == norm_kind::softmax) sb::softmax(ctx_, x, out);
    if (kind_ == norm_kind::log_softmax) sb::log_softmax(ctx_, x, out);
  }

  void backward() const {
    const auto& [x, out, dy, dx] = x_;
    if (kind_ < norm_kind::group) sb::batch_norm_gradient(ctx_, x, dy, gradients_, of_batch_);
    if (kind_ == norm_kind::group)
      sb::group_norm_gradient(ctx_, x, groups, dy, gradients_, options_);
    if (kind_ == norm_kind::layer) sb::layer_norm_gradient(ctx_, x, dy, gradients_, options_);
    if (kind_ == norm_kind::rms) sb::rms_norm_gradient(ctx_, x, dy, gradients_, options_);
    if (kind_ == norm_kind::softmax) sb::softmax_gradient(ctx_, out, dy, dx);
    if (kind_ == norm_kind::log_softmax) sb::log_softmax_gradient(ctx_, out, dy, dx);
  }

 private:
  static constexpr std::size_t groups = 32;

  norm_kind kind_;
  sb::context<> ctx_;
  std::vector<std::vector<float>> arrays_;
  sb::tensor_view<float> x_[4];
  sb::normalization_options options_;
  sb::batch_norm_options of_batch_;
  sb::normalization_gradients gradients_;
};

void compare_norm(trial& t, norm_kind kind, std::vector<std::size_t> shape, bool channels_last,
                  bool backward, int threads) {
  shape[0] = fit(shape[0], 2);
  for (std::size_t i = 2; i < shape.size(); ++i) shape[i] = fit(shape[i], 2);
  const norm_call call{kind, shape, channels_last, threads};
  shape.insert(shape.begin(),
               {static_cast<std::size_t>(kind), channels_last ? 1U : 0U, backward ? 1U : 0U});
  std::vector<side> peers = torch_sides("normalization.step", threads, shape);
  const side our_side = ours([&] { backward ? call.backward() : call.forward(); });
  t.note("µs", 1e6 * t.compare(our_side, peers, threads));
}

void add_norm_rows(const std::string& name, norm_kind kind, const std::vector<std::size_t>& shape) {
  std::string sizes = ", " + count_name(shape[0]) + " × " + count_name(shape[1]);
  if (shape.size() == 4) sizes += " × " + std::to_string(shape[2]) + "²";
  for (const bool last : {false, true}) {
    for (const bool backward : {false, true}) {
      if ((last && shape.size() != 4) || (backward && kind == norm_kind::inference)) continue;
      std::string row = name + sizes;
      row.append(last ? ", channels last" : "").append(backward ? ", gradient" : "");
      for (const bool all : {false, true}) {
        add(on_threads("normalization", all), row, "float",
            [=](trial& t) { compare_norm(t, kind, shape, last, backward, thread_count(all)); });
      }
    }
  }
}

}  // namespace

void add_normalization() {
  add_norm_rows("Batch", norm_kind::batch, {8, 64, 56, 56});
  add_norm_rows("Batch", norm_kind::batch, {32, 512, 7, 7});
  add_norm_rows("Batch", norm_kind::batch, {64, 16, 8, 8});
  add_norm_rows("Batch", norm_kind::batch, {256, 512});
  add_norm_rows("Inference", norm_kind::inference, {8, 128, 28, 28});
  add_norm_rows("Group", norm_kind::group, {8, 128, 28, 28});
  add_norm_rows("Group", norm_kind::group, {8, 512, 7, 7});
  for (const std::size_t length : {64U, 768U, 4096U}) {
    add_norm_rows("Layer", norm_kind::layer, {length == 64 ? 4096U : 256U, length});
  }
  add_norm_rows("RMS", norm_kind::rms, {256, 768});
  add_norm_rows("Softmax", norm_kind::softmax, {4096, 64});
  add_norm_rows("Softmax", norm_kind::softmax, {256, 1024});
  add_norm_rows("Log-softmax", norm_kind::log_softmax, {256, 1024});
}

}  // namespace bench
