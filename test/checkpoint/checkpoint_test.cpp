#include <doctest/doctest.h>

#include <cstdint>
#include <string>
#include <vector>

#include <samebits/algorithm/digest.hpp>
#include <samebits/nn/checkpoint.hpp>
#include <samebits/nn/tape.hpp>

#include "checkpoint/files.hpp"
#include "support/bits.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace checkpoint_test {
namespace {

namespace sb = samebits;
namespace nn = samebits::nn;
using test::complaint;
using test::contents_of;
using test::fixture;

static_assert(nn::checkpoint_part<nn::sgd<double>> && nn::checkpoint_part<nn::tensor<int>>);
static_assert(!nn::checkpoint_part<const float> && !nn::checkpoint_part<std::vector<std::string>>);

const sb::context<> ctx{7, sb::threads{1}};

struct model {
  model() {
    weights.add("dense.weight", {3, 2});
    weights.add("dense.bias", {3});
  }

  nn::parameters<float> weights{ctx};
};

/// A variable of every kind.
struct run : model {
  run() {
    state.track("model", weights).track("optimizer", optimizer).track("pipeline", batches);
    state.track("counts", counts).track("best", best).track("stopped", stopped);
    state.track("history", history).track("note", note).track("anything", anything);
    state.require("cell", "lstm").require("layers", -2).require("sizes", std::vector<int>{3, 2});
  }

  /// Changes all of them, in a way that depends on all that is hidden in them.
  void step() {
    const auto sample = static_cast<float>(batches.next()[0]);
    for (nn::parameter<float>& p : weights) {
      for (std::size_t i = 0; i < p.value().size(); ++i) {
        p.gradient().values()[i] = sample - static_cast<float>(i);
      }
    }
    optimizer.step();
    optimizer.set_learning_rate(optimizer.learning_rate() / 2);
    counts.values()[optimizer.steps() % 2] += 1;
    best = test::from_bits<double>(0x7ff4000000000000 + optimizer.steps());  // a signalling NaN
    stopped = true;
    history.push_back(sample);
    note += "é";
    anything = {history, {1, history.size()}};
  }

  nn::adam<float> optimizer{weights, {.learning_rate = 0.5}};
  nn::pipeline<> batches{ctx, 10, 3};
  nn::tensor<std::int32_t> counts{ctx, {2}};
  double best = 0;
  bool stopped = false;
  std::vector<float> history;
  std::string note;
  nn::npy_array anything;
  nn::checkpoint state;
};

TEST_CASE("a run that is saved and loaded at any step ends as one that is not") {
  const test::scratch_folder folder;
  run straight;
  for (int i = 0; i < 9; ++i) straight.step();
  run{}.state.save(folder / "run.npz");
  for (int i = 0; i < 9; ++i) {
    run resumed;
    resumed.state.load(folder / "run.npz");
    resumed.step();
    resumed.state.save(folder / "run.npz");
  }
  CHECK(sb::digest(contents_of(folder / "run.npz")) == straight.state.digest());
  run last;
  last.state.load(folder / "run.npz");
  CHECK(last.weights.digest() == straight.weights.digest());
  CHECK(last.batches.state() == straight.batches.state());
  CHECK(last.history == straight.history);
}

TEST_CASE("buffers and the steps that frozen parameters skipped are saved") {
  struct tuned : model {
    tuned() { state.track("model", weights).track("optimizer", optimizer); }

    void step() {
      weights.unfreeze();
      if (optimizer.steps() < 2) weights.freeze("dense.bias");
      weights.at("dense.bias").gradient().assign(std::vector{1.0F, 2.0F, 3.0F});
      seen.value().values()[0] += 1;
      optimizer.step();
    }

    nn::parameter<float>& seen = weights.add_buffer("seen", {});
    nn::adam<float> optimizer{weights};
    nn::checkpoint state;
  };
  const test::scratch_folder folder;
  const std::string path = folder / "run.npz";
  tuned straight;
  tuned{}.state.save(path);
  for (int i = 0; i < 4; ++i) {
    tuned resumed;
    resumed.optimizer.skipped()[0].count = 9;
    resumed.state.load(path);
    resumed.step();
    resumed.state.save(path);
    straight.step();
  }
  CHECK(sb::digest(contents_of(path)) == straight.state.digest());
  nn::npz_arrays saved = nn::load_npz(path);
  CHECK(saved.at("optimizer/skipped/dense.bias").value<std::uint64_t>() == 2);
  CHECK(saved.size() == 12);
  saved["optimizer/skipped/dense.bias"] = std::uint64_t{5};
  nn::save_npz(path, saved);
  CHECK(complaint(path, [&] { straight.state.load(path); }) ==
        ": array 'optimizer/skipped/dense.bias' is 5, of 4 steps");

  tuned fresh;
  nn::save_weights(path, straight.weights);
  nn::load_weights(path, fresh.weights);
  CHECK(fresh.seen.value().to_vector() == std::vector{4.0F});
}

TEST_CASE("a checkpoint of version 1 always opens") {
  run old;
  old.state.load(fixture("checkpoint_version1.npz"));
  CHECK(old.optimizer.steps() == 5);
  CHECK(old.optimizer.learning_rate() == 0.5 / 32);
  CHECK(old.batches.state() == nn::pipeline_state{7, 1, 3});
  CHECK(old.counts.to_vector() == std::vector<std::int32_t>{2, 3});
  CHECK(test::bits_of(old.best) == 0x7ff4000000000005);
  CHECK(old.stopped);
  CHECK(old.note == "ééééé");
  CHECK(old.anything.description() == "float32 (1, 5)");
  run again;
  for (int i = 0; i < 5; ++i) again.step();
  CHECK(old.weights.digest() == again.weights.digest());
  CHECK(old.state.digest() == again.state.digest());
  static_assert(nn::checkpoint::version == 1, "keep the checks above, and add a file for this one");
  CHECK(again.state.digest() == sb::digest(contents_of(fixture("checkpoint_version1.npz"))));
}

TEST_CASE("a checkpoint that does not fit is refused, and changes nothing") {
  const test::scratch_folder folder;
  const std::string path = folder / "run.npz";
  const nn::npz_arrays good = nn::load_npz(fixture("checkpoint_version1.npz"));
  run target;
  const std::uint64_t before = target.state.digest();
  const auto refusal = [&](const std::string& file, nn::npz_limits limits = {}) {
    static_cast<void>(folder.with("run.npz", file));
    std::string cause = complaint(path, [&] { target.state.load(path, limits); });
    CHECK(target.state.digest() == before);
    return cause;
  };
  const auto with = [&](const std::string& name, const nn::npy_array& array) {
    nn::npz_arrays changed = good;
    changed[name] = array;
    return refusal(test::string_of(nn::to_npz_bytes(changed)));
  };
  CHECK(with("samebits_checkpoint_version", std::int64_t{2}) ==
        " has checkpoint format version 2, and this release reads version 1");
  CHECK(with("cell", "gru") ==
        " is from another run: its 'cell' is 'gru', but this run's is 'lstm'");
  CHECK(with("layers", 3) == " is from another run: its 'layers' is 3, but this run's is -2");
  CHECK(with("layers", std::int64_t{-2}) ==
        ": array 'layers' is int64 (), but this program needs int32 ()");
  CHECK(with("sizes", std::vector<int>{2, 3}) ==
        " is from another run: its 'sizes' has other values");
  CHECK(with("optimizer/kind", "sgd").ends_with("is 'sgd', but this run's is 'adam'"));
  CHECK(with("pipeline/samples", std::uint64_t{11}).ends_with("is 11, but this run's is 10"));
  CHECK(with("pipeline/position", std::uint64_t{11}) ==
        ": array 'pipeline/position' is 11, past the last sample");
  CHECK(with("optimizer/learning_rate", -1.0).ends_with("is -1, which no optimiser takes"));
  CHECK(with("model/dense.weight", {std::vector<float>(6), {2, 3}}) ==
        ": array 'model/dense.weight' is float32 (2, 3), but this program needs float32 (3, 2)");
  CHECK(with("model/extra", 1) == ": array 'model/extra' has no place in this program");

  for (const auto& [name, array] : good) {
    const std::string& which = name;
    CAPTURE(which);
    if (name != "anything") CHECK(with(name, std::vector<sb::half>(2)) != "nothing was thrown");
    nn::npz_arrays fewer = good;
    fewer.erase(name);
    CHECK(refusal(test::string_of(nn::to_npz_bytes(fewer)))
              .starts_with(name.starts_with("samebits") ? " is not a checkpoint"
                                                        : " has no array '" + name + "'"));
  }

  std::string file = contents_of(fixture("checkpoint_version1.npz"));
  CHECK(refusal(file, {.max_bytes = 1000}).starts_with(" is too large"));
  CHECK(refusal(file.substr(0, file.size() - 1)).starts_with(" is cut short"));
  file[file.find("PK\1\2") - 1] ^= 1;
  CHECK(refusal(file) == ": array 'stopped' is damaged: its checksum is wrong");
}

TEST_CASE("loading between a forward and a backward pass is noticed") {
  model old;
  nn::tape<float> tape{ctx};
  const nn::var<float> w = tape.use(old.weights[0]);
  const nn::var<float> loss = nn::sum(w * w);
  nn::load_weights(fixture("numpy_weights.npz"), old.weights);
  CHECK(test::message_of([&] { tape.backward(loss); }).find("has changed") != std::string::npos);
}

TEST_CASE("a part needs a name of its own") {
  run any;
  for (const char* const name : {"model", "cell", "samebits_checkpoint_version"}) {
    CHECK(test::message_of([&] { any.state.track(name, any.best); }).ends_with("' is taken"));
  }
  CHECK(test::message_of([&] { any.state.require("model/x", 1); }) ==
        "samebits::nn::checkpoint::require: the name 'model/x' is empty or has a slash");
}

TEST_CASE("weights load from NumPy's arrays, from a checkpoint and from save_weights") {
  model from_numpy;
  nn::load_weights(fixture("numpy_weights.npz"), from_numpy.weights);
  CHECK(from_numpy.weights[0].value().to_vector() ==
        std::vector<float>{0, 0.1F, 0.2F, 0.3F, 0.4F, 0.5F});
  CHECK(from_numpy.weights[1].value().to_vector() == std::vector<float>{1, 2, 3});

  run whole;
  whole.state.load(fixture("checkpoint_version1.npz"));
  model part;
  nn::load_weights(fixture("checkpoint_version1.npz"), part.weights);
  CHECK(part.weights.digest() == whole.weights.digest());

  const test::scratch_folder folder;
  const std::string path = folder / "weights.npz";
  nn::save_weights(path, from_numpy.weights);
  nn::load_weights(path, part.weights);
  CHECK(part.weights.digest() == from_numpy.weights.digest());

  model marked;
  marked.weights.add("samebits_checkpoint_version", {});
  CHECK(test::message_of([&] {
          nn::save_weights(path, marked.weights);
        }).ends_with("marks a checkpoint; give the parameter another"));
  nn::load_weights(path, part.weights);

  const nn::npy_array zeros{std::vector<float>(6), {3, 2}};
  const auto refusal = [&](const nn::npz_arrays& arrays) {
    nn::save_npz(path, arrays);
    return complaint(path, [&] { nn::load_weights(path, part.weights); });
  };
  CHECK(refusal({{"dense.weight", zeros}, {"arr_1", 0}}) ==
        " has no array 'dense.bias'; unused ones: 'arr_1'");
  CHECK(refusal({{"dense.weight", zeros}, {"dense.bias", std::vector<int>(3)}}) ==
        ": array 'dense.bias' is int32 (3,), but this program needs floats of shape (3,)");
  CHECK(refusal({{"dense.weight", zeros}, {"dense.bias", std::vector<float>(3)}, {"x", 0}}) ==
        ": array 'x' has no place in this program");
  CHECK(part.weights.digest() == from_numpy.weights.digest());
}

}  // namespace
}  // namespace checkpoint_test
