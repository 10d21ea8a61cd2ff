// What the program prints and traces.
#pragma once

#include <cinttypes>
#include <cmath>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <samebits/audit/trace.hpp>
#include <samebits/nn/parameters.hpp>

#include "dataset.hpp"
#include "options.hpp"
#include "workbench.hpp"

namespace train_lstm {

class report {
 public:
  /// Only one process of a run `speaks`.
  report(bool speaks, const options& chosen, const dataset& data, const workbench& bench,
         std::uint64_t first_step)
      : speaks_(speaks), held_out_(data.held_out_rows()) {
    if (speaks && !chosen.trace.empty()) {
      sb::audit::trace_options how;
      if (first_step != 0) how.resume_at = first_step + 1;
      trace_ = std::make_unique<sb::audit::trace>(chosen.trace, bench.manifest, how);
    }
    say("data:  %zu rows to train on and %zu held out, as %zu steps of %zu; %zu classes in column "
        "%zu\n",
        data.training_rows, held_out_, data.steps, data.width, data.classes, data.label_column + 1);
    const std::string place = chosen.gpu
                                  ? bench.manifest.get("cuda.device").value_or("")
                                  : "cpu, " + bench.manifest.get("isa").value_or("") +
                                        ", threads " + bench.manifest.get("threads").value_or("");
    say("model: %s of %zu units, seed %" PRIu64 ", %s, on %s\n", chosen.cell.c_str(), chosen.hidden,
        chosen.seed, chosen.reduction.c_str(), place.c_str());
    if (chosen.resume && first_step == 0) say("nothing to resume yet, so starting from step 0\n");
    if (first_step != 0) say("resuming after step %" PRIu64 "\n", first_step);
  }

  void trace(std::uint64_t step, float loss, const nn::parameters<float>& weights) {
    if (!trace_) return;
    trace_->record(step, "loss", loss);
    for (const nn::parameter<float>& p : weights)
      record(step, p.name() + ".gradient", p.gradient());
    for (const nn::parameter<float>& p : weights) record(step, p.name(), p.value());
  }

  void progress(std::uint64_t epoch, std::uint64_t step, double loss,
                std::optional<std::size_t> correct) const {
    say("epoch %3" PRIu64 "  step %5" PRIu64 "  loss %.4f", epoch, step, loss);
    if (correct) say("  held out %5.1f%%", percent(*correct));
    say("\n");
  }

  /// How far the weights of two runs are apart.
  void drift(std::uint64_t step, const nn::parameters<float>& one,
             const nn::parameters<float>& other) const {
    std::size_t count = 0;
    std::size_t different = 0;
    double farthest = 0;
    for (std::size_t i = 0; i < one.size(); ++i) {
      const std::vector<float> a = one[i].value().to_vector();
      const std::vector<float> b = other[i].value().to_vector();
      count += a.size();
      for (std::size_t j = 0; j < a.size(); ++j) {
        different += a[j] != b[j] ? 1U : 0U;
        farthest =
            std::fmax(farthest, std::fabs(static_cast<double>(a[j]) - static_cast<double>(b[j])));
      }
    }
    say("    drift  step %5" PRIu64 "  %zu of %zu weights differ between two runs, by up to %.1e\n",
        step, different, count, farthest);
  }

  void accuracy(std::size_t correct) const {
    say("held-out accuracy: %.1f%% (%zu of %zu)\n", percent(correct), correct, held_out_);
  }

  void digest(const char* title, const nn::parameters<float>& weights) const {
    say("%s: %016" PRIx64 "\n", title, weights.digest());
  }

  /// Before a checkpoint, so that no crash leaves the trace behind it.
  void flush_trace() {
    if (trace_) trace_->flush();
  }

  void close_trace() {
    if (trace_) trace_->close();
  }

 private:
  void record(std::uint64_t step, const std::string& name, const nn::tensor<float>& values) {
    const std::vector<float> copy = values.to_vector();
    trace_->record(step, name, copy, {.shape = {values.shape().begin(), values.shape().end()}});
  }

  [[nodiscard]] double percent(std::size_t correct) const {
    return 100 * static_cast<double>(correct) / static_cast<double>(held_out_);
  }

  // NOLINTNEXTLINE(cert-dcl50-cpp): so that the compiler checks the formats
  [[gnu::format(printf, 2, 3)]] void say(const char* format, ...) const {
    if (!speaks_) return;
    std::va_list values;
    va_start(values, format);
    const int length = std::vprintf(format, values);
    va_end(values);
    if (length < 0 || std::fflush(stdout) != 0) throw std::runtime_error{"cannot write the output"};
  }

  bool speaks_;
  std::size_t held_out_;
  std::unique_ptr<sb::audit::trace> trace_;
};

}  // namespace train_lstm
