// Trains a recurrent network on handwritten digits, or on your own table, and prints the digest of
// its weights. No thread count, instruction set, compiler, device or interruption changes that.
//
//   g++ -std=c++20 -O2 -Iinclude examples/train_lstm.cpp
//   nvcc -std=c++20 -O2 -Iinclude -x cu examples/train_lstm.cpp                    for --device gpu
//   mpicxx -std=c++20 -O2 -Iinclude -DSAMEBITS_EXAMPLE_MPI examples/train_lstm.cpp  for mpirun
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <samebits/algorithm/digest.hpp>
#include <samebits/algorithm/generate.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/nn.hpp>
#include <samebits/nn/checkpoint.hpp>
#include <samebits/nn/pipeline.hpp>
#include <samebits/random/uniform.hpp>

#include "train_lstm/dataset.hpp"
#include "train_lstm/devices.hpp"
#include "train_lstm/options.hpp"
#include "train_lstm/ranks.hpp"
#include "train_lstm/report.hpp"
#include "train_lstm/shard_gradients.hpp"
#include "train_lstm/workbench.hpp"

namespace train_lstm {
namespace {

// The program's own arithmetic is `strict`, so that no compiler flag changes it.
using real = sb::strict<float>;
using var = nn::var<float>;

constexpr float first_rate = 0.02F;
constexpr float least_rate = 0.0005F;
constexpr float steps_to_half_rate = 300;
constexpr float most_noise = 0.25F;  // added to the values, which span [-1, 1]
constexpr double dropout_rate = 0.1;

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
        gradients_(chosen, team, bench_->weights) {
    state_.track("model", bench_->weights)
        .track("optimizer", optimizer_)
        .track("pipeline", batches_);
    state_.track("epoch_loss", epoch_loss_);
    state_.require("seed", chosen.seed)
        .require("cell", chosen.cell)
        .require("hidden", chosen.hidden);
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
  [[nodiscard]] const workbench& bench() const { return *bench_; }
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

void train(const options& chosen, const ranks& team) {
  const sb::fp_scope mode;  // a program that is linked with -ffast-math starts in another
  const dataset data = read_dataset(chosen);
  training run{chosen, data, team, make_workbench(chosen)};
  std::optional<training> rival;
  if (chosen.reduction == "fast_atomic")
    rival.emplace(chosen, data, team, make_rival_workbench(chosen));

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

  const nn::parameters<float>& weights = run.bench().weights;
  report out{team.leads(), chosen, data, run.bench(), first};
  if (first == last && team.leads() && !chosen.checkpoint.empty())
    run.state().save(chosen.checkpoint);
  while (run.steps() < last) {
    const std::uint64_t step = run.steps() + 1;
    out.trace(step, run.step(), weights);
    if (rival) rival->step();
    if (!team.leads()) continue;

    const bool milestone = run.between_epochs() || step % 1000 == 0 || step == last;
    if (rival && (milestone || step - first <= 20))
      out.drift(step, weights, rival->bench().weights);
    if (!milestone) continue;
    if (!chosen.checkpoint.empty()) {
      out.flush_trace();
      run.state().save(chosen.checkpoint);
    }
    out.progress((step - 1) / run.steps_per_epoch() + 1, step, run.mean_loss(),
                 run.between_epochs() ? std::optional{run.count_correct()} : std::nullopt);
  }
  out.close_trace();
  if (team.leads() && last != chosen.steps) out.accuracy(run.count_correct());
  if (rival) out.digest("the other run ", rival->bench().weights);
  out.digest("weights digest", weights);
}

}  // namespace
}  // namespace train_lstm

int main(int argc, char** argv) {
  using train_lstm::ranks;
  const ranks team;
  std::string complaint;
  try {
    train_lstm::options defaults;
    defaults.shards = ranks::default_shards;
    const train_lstm::options chosen = train_lstm::parse_options({argv + 1, argv + argc}, defaults);
    if (!chosen.help) {
      train_lstm::train(chosen, team);
    } else if (team.leads()) {
      static_cast<void>(std::fputs(train_lstm::usage, stdout));
    }
    return 0;
  } catch (const train_lstm::usage_error& failure) {
    complaint = std::string{failure.what()} + "; see --help";
  } catch (const std::bad_alloc&) {
    complaint = "out of memory";
  } catch (const std::exception& failure) {
    complaint = failure.what();
  }
  static_cast<void>(std::fprintf(stderr, "train_lstm: %s\n", complaint.c_str()));
  team.stop_all(2);
  return 2;
}
