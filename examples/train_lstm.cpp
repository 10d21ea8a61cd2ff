// Trains a recurrent network on handwritten digits, or on your own table, and prints the digest of
// its weights. No thread count, instruction set, compiler, device or interruption changes that.
//
//   g++ -std=c++20 -O2 -Iinclude examples/train_lstm.cpp
//   nvcc -std=c++20 -O2 -Iinclude -x cu examples/train_lstm.cpp                    for --device gpu
//   mpicxx -std=c++20 -O2 -Iinclude -DSAMEBITS_EXAMPLE_MPI examples/train_lstm.cpp  for mpirun
//
// From top to bottom: the options, the network, a step of training, the output, the loop over
// steps, and the command line.
#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <samebits/algorithm/digest.hpp>
#include <samebits/algorithm/generate.hpp>
#include <samebits/audit/trace.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/nn.hpp>
#include <samebits/nn/checkpoint.hpp>
#include <samebits/nn/pipeline.hpp>
#include <samebits/random/uniform.hpp>
#include <samebits/schedule/shuffled.hpp>
#include <samebits/schedule/threads.hpp>

#include "input/arguments.hpp"
#include "input/dataset.hpp"
#include "train_lstm/ranks.hpp"
#include "train_lstm/workbench.hpp"

#if defined(__CUDACC__) && !defined(SAMEBITS_EXAMPLE_CUDA)  // CMake compiles that file apart
#include "train_lstm/gpu.cu"
#endif

namespace train_lstm {
namespace {

using examples::dataset;
using examples::usage_error;

// The program's own arithmetic is `strict`, so that no compiler flag changes it.
using real = sb::strict<float>;
using var = nn::var<float>;

constexpr float first_rate = 0.02F;
constexpr float least_rate = 0.0005F;
constexpr float steps_to_half_rate = 300;
constexpr float most_noise = 0.25F;  // added to the values, which span [-1, 1]
constexpr double dropout_rate = 0.1;

struct options {
  std::string file;
  std::string label;
  std::size_t width = 0;  // 0, here and for the batch and the threads, stands for the default
  std::uint64_t seed = 42;
  std::string cell = "lstm";
  std::size_t hidden = 64;
  std::size_t batch = 0;
  std::size_t shards = ranks::default_shards;
  std::string reduction = "fixed_tree";
  std::uint64_t epochs = 30;
  std::uint64_t steps = std::numeric_limits<std::uint64_t>::max();
  std::size_t threads = 0;
  bool gpu = false;
  std::string checkpoint;
  std::optional<std::string> resume;
  std::string trace;
};

/// A recurrent cell, whose last state goes through dropout to one score for each class.
class network {
 public:
  network(nn::parameters<float>& weights, const sb::rng<>& init, const options& chosen,
          const dataset& data)
      : cell_(chosen.cell == "gru"
                  ? make_cell<nn::gru<float>>(weights, init, data.width, chosen.hidden)
                  : make_cell<nn::lstm<float>>(weights, init, data.width, chosen.hidden)),
        head_(weights, "head", init.child("head"), chosen.hidden, data.classes) {}

  /// (steps, rows, width) to (rows, classes).
  var operator()(const var& x) const { return head_(cell_(x)); }

  /// The same in training, for the rows of a batch from `first_row` on.
  var operator()(const var& x, const sb::rng<>& mask, std::size_t first_row) const {
    return head_(nn::dropout(cell_(x), mask, dropout_rate, first_row));
  }

 private:
  using layer = std::function<var(const var&)>;

  template <class Cell>
  static layer make_cell(nn::parameters<float>& weights, const sb::rng<>& init, std::size_t width,
                         std::size_t hidden) {
    const Cell cell{weights, "cell", init.child("cell"), width, hidden};
    return [cell](const var& x) { return cell(x).hidden; };
  }

  layer cell_;
  nn::dense<float> head_;
};

/// One run of training.
class training {
 public:
  training(const options& chosen, const dataset& data, const ranks& team,
           std::unique_ptr<workbench> bench)
      : data_(&data),
        shards_(chosen.shards),
        host_(chosen.seed, sb::threads{chosen.threads}),
        bench_(std::move(bench)),
        network_(bench_->weights, host_.rng("weights"), chosen, data),
        optimizer_(bench_->weights),
        batches_(host_, data.training_rows,
                 chosen.batch != 0 ? chosen.batch
                                   : std::clamp<std::size_t>(data.training_rows / 16, 4, 64)),
        gradients_(team, chosen.shards, chosen.reduction == "exact", bench_->weights) {
    state_.track("model", bench_->weights).track("optimizer", optimizer_);
    state_.track("pipeline", batches_).track("epoch_loss", epoch_loss_);
    state_.require("seed", chosen.seed);
    state_.require("cell", chosen.cell).require("hidden", chosen.hidden);
    state_.require("batch", batches_.batch_size()).require("shards", chosen.shards);
    state_.require("reduction", chosen.reduction).require("width", data.width);
    state_.require("data_digest", sb::digest(data.values));
    state_.require("labels_digest", sb::digest(data.labels));
  }

  /// Learns from the next batch, and returns its loss.
  float step() {
    nn::parameters<float>& weights = bench_->weights;
    nn::tape<float>& tape = bench_->tape;
    const nn::sample_batch<> batch = batches_.next();
    const sb::rng<> mask = host_.rng("dropout").child(steps());

    const auto [first, count] = gradients_.mine();
    for (std::size_t shard = first; shard < first + count; ++shard) {
      const nn::sample_batch<> rows = batch.shard(shard, shards_);
      tape.clear();
      weights.zero_gradients();
      float loss = 0;
      if (rows.size() != 0) {
        const var x = input(rows, 0, true);
        const var scores = network_(x, mask, rows.position() - batch.position());
        const real share = real{rows.size()} / real{batch.size()};
        const var part = nn::softmax_cross_entropy(scores, labels_) * share.value();
        tape.backward(part);
        loss = part.item();
      }
      gradients_.keep(shard, loss);
    }
    const float loss = gradients_.add_up();

    // The rate does not depend on --epochs, so a finished run can be resumed for more.
    const real age = real{steps()} / steps_to_half_rate;
    optimizer_.set_learning_rate((first_rate / (1 + age * age) + least_rate).value());
    weights.clip_gradient_norm(1);
    optimizer_.step();

    if (batch.position() == 0) epoch_loss_ = 0;
    epoch_loss_ = (epoch_loss_ + real{loss} * real{batch.size()}).value();
    return loss;
  }

  /// How many of the held-out rows get the highest score for their own class.
  std::size_t count_correct() {
    nn::pipeline held_out{host_, data_->held_out_rows(), batches_.batch_size(), {.shuffle = false}};
    std::size_t correct = 0;
    while (held_out.state().epoch == 0) {
      bench_->tape.clear();
      const var x = input(held_out.next(), data_->training_rows, false);
      const std::vector<float> scores = network_(x).to_vector();
      for (std::size_t row = 0; row < labels_.size(); ++row) {
        const std::span<const float> own{&scores[row * data_->classes], data_->classes};
        if (std::max_element(own.begin(), own.end()) - own.begin() == labels_[row]) ++correct;
      }
    }
    return correct;
  }

  /// Over the rows of the latest epoch so far.
  [[nodiscard]] double mean_loss() const {
    const std::uint64_t rows = between_epochs() ? batches_.samples() : batches_.state().position;
    return static_cast<double>(epoch_loss_) / static_cast<double>(rows);
  }

  [[nodiscard]] std::uint64_t steps() const { return optimizer_.steps(); }
  [[nodiscard]] std::uint64_t steps_per_epoch() const { return batches_.batches_per_epoch(); }
  [[nodiscard]] bool between_epochs() const { return batches_.state().position == 0; }
  [[nodiscard]] const nn::parameters<float>& weights() const { return bench_->weights; }
  [[nodiscard]] const sb::audit::manifest& manifest() const { return bench_->manifest; }
  [[nodiscard]] const nn::checkpoint& state() const { return state_; }

 private:
  /// Puts the rows on the tape as (steps, rows, width), and their classes in `labels_`. A row's
  /// noise comes from its own stream, so it does not matter which thread or process makes it.
  var input(const nn::sample_batch<>& rows, std::size_t first_sample, bool noisy) {
    const std::size_t steps = data_->steps;
    const std::size_t width = data_->width;
    values_.resize(steps * rows.size() * width);
    noise_.assign(values_.size(), 0);
    labels_.resize(rows.size());
    const auto gather = [&](std::size_t row, std::size_t sample, const sb::rng<>& stream) {
      const std::span<float> noise{&noise_[row * steps * width], steps * width};
      if (noisy) sb::generate(host_, stream, sb::uniform<float>{-most_noise, most_noise}, noise);
      for (std::size_t t = 0; t < steps; ++t) {
        const std::span<const float> clean = data_->at(first_sample + sample, t);
        for (std::size_t i = 0; i < width; ++i) {
          values_[(t * rows.size() + row) * width + i] = sb::plus{}(clean[i], noise[t * width + i]);
        }
      }
      labels_[row] = data_->labels[first_sample + sample];
    };
    nn::map_samples(host_, rows, gather, 1 + 16384 / (steps * width));
    return bench_->tape.constant(values_, {steps, rows.size(), width});
  }

  const dataset* data_;
  std::size_t shards_;
  sb::context<> host_;
  std::unique_ptr<workbench> bench_;
  network network_;
  nn::adam<float> optimizer_;
  nn::pipeline<> batches_;
  shard_gradients gradients_;
  float epoch_loss_ = 0;  // summed over rows
  nn::checkpoint state_;
  std::vector<float> values_;
  std::vector<float> noise_;
  std::vector<int> labels_;
};

void print_start(const options& chosen, const dataset& data, const training& run) {
  std::printf(
      "data:  %zu rows to train on and %zu held out, as %zu steps of %zu; %zu classes in column "
      "%zu\n",
      data.training_rows, data.held_out_rows(), data.steps, data.width, data.classes,
      data.label_column + 1);
  const auto entry = [&](const char* key) { return run.manifest().get(key).value_or(""); };
  const std::string place =
      chosen.gpu ? entry("cuda.device") : "cpu, " + entry("isa") + ", threads " + entry("threads");
  std::printf("model: %s of %zu units, seed %" PRIu64 ", %s, on %s\n", chosen.cell.c_str(),
              chosen.hidden, chosen.seed, chosen.reduction.c_str(), place.c_str());
  if (run.steps() != 0) {
    std::printf("resuming after step %" PRIu64 "\n", run.steps());
  } else if (chosen.resume) {
    std::printf("nothing to resume yet, so starting from step 0\n");
  }
  examples::flush_output();
}

double percent_of_held_out(std::size_t rows, const dataset& data) {
  return 100 * static_cast<double>(rows) / static_cast<double>(data.held_out_rows());
}

void print_progress(training& run, const dataset& data) {
  std::printf("epoch %3" PRIu64 "  step %5" PRIu64 "  loss %.4f",
              (run.steps() - 1) / run.steps_per_epoch() + 1, run.steps(), run.mean_loss());
  if (run.between_epochs())
    std::printf("  held out %5.1f%%", percent_of_held_out(run.count_correct(), data));
  std::printf("\n");
  examples::flush_output();
}

/// How far the weights of two runs are apart.
void print_drift(const training& one, const training& other) {
  std::size_t count = 0;
  std::size_t different = 0;
  double farthest = 0;
  for (std::size_t i = 0; i < one.weights().size(); ++i) {
    const std::vector<float> a = one.weights()[i].value().to_vector();
    const std::vector<float> b = other.weights()[i].value().to_vector();
    count += a.size();
    for (std::size_t j = 0; j < a.size(); ++j) {
      different += a[j] != b[j] ? 1U : 0U;
      farthest = std::fmax(farthest, std::fabs(double{a[j]} - double{b[j]}));
    }
  }
  std::printf("    drift  step %5" PRIu64
              "  %zu of %zu weights differ between two runs, by up to %.1e\n",
              one.steps(), different, count, farthest);
  examples::flush_output();
}

void record_step(sb::audit::trace& trace, const training& run, float loss) {
  const auto record = [&](const std::string& name, const nn::tensor<float>& x) {
    trace.record(run.steps(), name, x.to_vector(), {.shape = {x.shape().begin(), x.shape().end()}});
  };
  trace.record(run.steps(), "loss", loss);
  for (const nn::parameter<float>& p : run.weights()) record(p.name() + ".gradient", p.gradient());
  for (const nn::parameter<float>& p : run.weights()) record(p.name(), p.value());
}

void train(const options& chosen, const ranks& team) {
  const sb::fp_scope mode;  // a program that is linked with -ffast-math starts in another
  const dataset data = examples::read_dataset(chosen.file, chosen.label, chosen.width);
  training run{chosen, data, team,
               chosen.gpu
                   ? gpu_workbench(chosen.reduction, chosen.seed)
                   : workbench_on(chosen.reduction, chosen.seed, sb::threads{chosen.threads})};

  // Under fast_atomic, a second run shows the drift. A network this small gives host threads few
  // chances to overtake each other, so its tasks finish in a shuffled order, as on a busy machine.
  std::optional<training> rival;
  if (chosen.reduction == "fast_atomic") {
    rival.emplace(chosen, data, team,
                  chosen.gpu
                      ? gpu_workbench(chosen.reduction, chosen.seed)
                      : workbench_with<sb::fast_atomic>(chosen.seed, sb::shuffled{chosen.seed}));
  }

  if (chosen.resume &&
      (chosen.resume != chosen.checkpoint || std::filesystem::exists(*chosen.resume))) {
    run.state().load(*chosen.resume);
    if (rival) rival->state().load(*chosen.resume);
  }
  const std::uint64_t first = run.steps();
  const std::uint64_t last = std::min(chosen.steps, chosen.epochs * run.steps_per_epoch());
  if (first > last) {
    throw usage_error{"the checkpoint is after step " + std::to_string(first) +
                      ", but --epochs or --steps stops at " + std::to_string(last)};
  }
  if (!ranks::agree_on(run.state().digest()) || !ranks::agree_on(last)) {
    throw std::runtime_error{"the ranks have different options, data or checkpoints"};
  }

  const auto step_both = [&] {
    if (rival) rival->step();
    return run.step();
  };
  if (!team.leads()) {
    while (run.steps() < last) step_both();
    return;
  }

  std::optional<sb::audit::trace> trace;
  if (!chosen.trace.empty()) {
    sb::audit::trace_options how;
    if (first != 0) how.resume_at = first + 1;
    trace.emplace(chosen.trace, run.manifest(), how);
  }
  const auto save = [&] {
    if (chosen.checkpoint.empty()) return;
    if (trace) trace->flush();  // so that no crash leaves the trace behind the checkpoint
    run.state().save(chosen.checkpoint);
  };

  print_start(chosen, data, run);
  if (first == last) save();
  for (std::uint64_t step = first + 1; step <= last; ++step) {
    const float loss = step_both();
    if (trace) record_step(*trace, run, loss);
    const bool milestone = run.between_epochs() || step % 1000 == 0 || step == last;
    if (rival && (milestone || step - first <= 20)) print_drift(run, *rival);
    if (milestone) {
      save();
      print_progress(run, data);
    }
  }
  if (trace) trace->close();

  if (last != chosen.steps) {
    const std::size_t correct = run.count_correct();
    std::printf("held-out accuracy: %.1f%% (%zu of %zu)\n", percent_of_held_out(correct, data),
                correct, data.held_out_rows());
  }
  if (rival) std::printf("the other run : %016" PRIx64 "\n", rival->weights().digest());
  std::printf("weights digest: %016" PRIx64 "\n", run.weights().digest());
}

constexpr const char* usage = R"(Usage: train_lstm [FILE] [OPTION]...

Trains a recurrent network to classify rows, and prints the digest of its weights.

  FILE               a table with a sample in each row, or - for standard input
                     (default: examples/data/digits.csv)

These decide the weights:
  --label COLUMN     the name or number of the column with the classes (default: one
                     named label, class or target, or one of words, or the last)
  --width COUNT      values in each time step (default: about as many as there
                     are steps, so the digits are 8 steps of 8)
  --seed SEED        (default: 42)
  --cell CELL        lstm or gru (default: lstm)
  --hidden COUNT     units in the cell (default: 64)
  --batch COUNT      rows in each step (default: 64, or fewer for a small table)
  --shards COUNT     pieces of a batch, which MPI ranks share (default: 1; 4 with MPI)
  --reduction NAME   fixed_tree, exact or fast_atomic (default: fixed_tree);
                     fast_atomic trains twice, and shows the runs drift apart
  --epochs COUNT     stop after this many passes in all (default: 30)
  --steps COUNT      stop after this many steps in all, if that is sooner

These do not:
  --threads COUNT    (default: SAMEBITS_THREADS, or one for each processor)
  --device DEVICE    cpu, or gpu (also cuda) in a build with CUDA (default: cpu)
  --checkpoint FILE  save the state there, as .npz, with each line of progress
  --resume [FILE]    go on from that checkpoint; by default from the file of
                     --checkpoint, or from the start if that is not there yet
  --trace FILE       record each step's loss, gradients and weights, for
                     samebits diff
  --help             this text

The exit status is 2 if the program could not run.
)";

void check_not_overwritten(const std::string& file, const std::string& option,
                           const std::string& output) {
  std::error_code ignored;
  if (output.empty() || (file != output && !std::filesystem::equivalent(file, output, ignored))) {
    return;
  }
  throw usage_error{option + " would overwrite '" + file + "'"};
}

/// The last of a repeated option counts.
options options_from(const examples::command_line& line) {
  options chosen;
  chosen.file = line.file.empty() ? examples::digits_file() : line.file;
  for (const examples::option& given : line.options) {
    const std::string& name = given.name;
    // clang-format off
    if (name == "--label") chosen.label = given.text();
    else if (name == "--width") chosen.width = given.number(1, 1'000'000);
    else if (name == "--seed") chosen.seed = given.number();
    else if (name == "--cell") chosen.cell = given.one_of({"lstm", "gru"});
    else if (name == "--hidden") chosen.hidden = given.number(1, 4096);
    else if (name == "--batch") chosen.batch = given.number(1, 1'000'000);
    else if (name == "--shards") chosen.shards = given.number(1, 1024);
    else if (name == "--reduction")
      chosen.reduction = given.one_of({"fixed_tree", "exact", "fast_atomic"});
    else if (name == "--epochs") chosen.epochs = given.number(0, 1'000'000'000);
    else if (name == "--steps") chosen.steps = given.number();
    else if (name == "--threads") chosen.threads = given.number(0, 4096);
    else if (name == "--device") chosen.gpu = given.one_of({"cpu", "gpu", "cuda"}) != "cpu";
    else if (name == "--checkpoint") chosen.checkpoint = given.text();
    else if (name == "--resume") chosen.resume = given.value;
    else if (name == "--trace") chosen.trace = given.text();
    else throw given.unknown();
    // clang-format on
  }
  if (chosen.resume == "") chosen.resume = chosen.checkpoint;
  if (chosen.resume == "") throw usage_error{"--resume needs a file after it, or --checkpoint"};
  check_not_overwritten(chosen.file, "--checkpoint", chosen.checkpoint);
  for (const std::string& file : {chosen.file, chosen.checkpoint, chosen.resume.value_or("")}) {
    check_not_overwritten(file, "--trace", chosen.trace);
  }
  return chosen;
}

}  // namespace
}  // namespace train_lstm

// NOLINTNEXTLINE(bugprone-exception-escape): run_program catches what the lambda throws
int main(int argc, char** argv) {
  const train_lstm::ranks team;
  const auto run = [&](const examples::command_line& line) {
    train_lstm::train(train_lstm::options_from(line), team);
    return 0;
  };
  const int status =
      examples::run_program("train_lstm", team.leads() ? train_lstm::usage : "", argc, argv, run);
  if (status != 0) team.stop_all(status);
  return status;
}
