// The input pipeline.

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include <samebits/nn/pipeline.hpp>

#include "loop/schedules.hpp"
#include "reference/loop.hpp"
#include "support/allocations.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"

namespace loop_pipeline_test {
namespace {

namespace sb = samebits;
using sb::nn::pipeline;
using sb::nn::pipeline_state;
using test::message_of;

using context = sb::context<sb::philox4x32, sb::fixed_tree, test::chosen_schedule>;
using numbers = std::vector<std::uint64_t>;

static_assert(std::is_trivially_copyable_v<sb::nn::sample_batch<>>);

constexpr sb::context<> seeded{42};

/// Appends each row's sample, and a draw from its stream.
void map_into(numbers& list, const context& ctx, const sb::nn::sample_batch<>& rows) {
  const std::size_t start = list.size();
  list.resize(start + 2 * rows.size());
  sb::nn::map_samples(ctx, rows, [&](std::size_t row, std::size_t sample, sb::rng<> stream) {
    list[start + 2 * row] = sample;
    list[start + 2 * row + 1] = stream.block(0)[0];
  });
}

void append_expected(numbers& list, const pipeline_state& from, std::size_t count,
                     std::uint64_t samples, bool shuffle = true) {
  for (std::uint64_t at = from.position; at < from.position + count; ++at) {
    const std::uint64_t sample =
        shuffle ? reference::sample_at(from.seed, from.epoch, samples, at) : at;
    list.push_back(sample);
    list.push_back(reference::sample_stream(from.seed, from.epoch, sample).bits<std::uint32_t>(0));
  }
}

TEST_CASE("samples and streams are the reference's for any batch size, shards and workers") {
  test::dice roll{1};
  const std::vector<context> workers{context{test::on_threads(1)}, context{test::on_threads(3)},
                                     context{test::serially_backwards()}};
  for (int trial = 0; trial < 64 / test::thrift; ++trial) {
    const std::size_t samples = 1 + roll.size(8);
    const std::size_t batch = 1 + roll.size(7);
    const sb::nn::pipeline_options options{
        .shuffle = roll.below(4) != 0, .drop_remainder = batch <= samples && roll.below(2) == 0};
    CAPTURE(trial);
    pipeline data{seeded, samples, batch, options};
    pipeline validation{seeded, 7, 2, {.shuffle = false}};
    numbers actual;
    numbers expected;
    numbers ignored;
    for (std::uint64_t epoch = 0; epoch < 2; ++epoch) {
      for (std::size_t i = 0; i < data.batches_per_epoch(); ++i) {
        const pipeline_state saved = data.state();
        REQUIRE(saved == pipeline_state{42, epoch, i * batch});
        if (roll.below(4) == 0) {  // as after a restart, here with another seed
          data = pipeline{sb::context<>{1}, samples, batch, options};
          data.restore(saved);
        }
        const auto rows = data.next();
        REQUIRE((rows.epoch() == epoch && rows.position() == saved.position));
        const std::size_t shards = 1 + roll.below(5);
        for (std::size_t k = 0; k < shards; ++k)
          map_into(actual, workers[roll.below(3)], rows.shard(k, shards));
        map_into(ignored, workers[0], validation.next());
      }
      const std::size_t used = options.drop_remainder ? samples - samples % batch : samples;
      append_expected(expected, {42, epoch, 0}, used, samples, options.shuffle);
    }
    CHECK(test::difference(actual, expected) == "");
  }
}

TEST_CASE("an epoch has each sample once, and the next has another order") {
  pipeline data{seeded, 1000, 1000};
  const auto first = data.next();
  const auto second = data.next();
  std::vector<int> seen(1000);
  int unmoved = 0;
  for (std::size_t row = 0; row < 1000; ++row) {
    ++seen[first[row]];
    unmoved += first[row] == second[row] ? 1 : 0;
  }
  CHECK(seen == std::vector<int>(1000, 1));
  CHECK(unmoved < 10);
  CHECK(first.rng(3).identity() ==
        seeded.rng("pipeline").child("sample").child(0).child(first[3]).identity());
}

TEST_CASE("shards are consecutive and even, and may be empty") {
  pipeline data{seeded, 13, 10};
  const auto cuts = [](const sb::nn::sample_batch<>& rows) {
    numbers list;
    for (int k = 0; k < 4; ++k)
      list.insert(list.end(), {rows.shard(k, 4).position(), rows.shard(k, 4).size()});
    return list;
  };
  CHECK(cuts(data.next()) == numbers{0, 3, 3, 3, 6, 2, 8, 2});
  CHECK(cuts(data.next()) == numbers{10, 1, 11, 1, 12, 1, 13, 0});
}

TEST_CASE("a state resumes at any batch size, and far into a huge epoch") {
  constexpr std::uint64_t huge = std::uint64_t{1} << 62;
  pipeline data{seeded, huge, 5};
  const pipeline_state far{9, std::uint64_t{1} << 40, huge - 3};
  data.restore(far);
  numbers actual;
  numbers expected;
  map_into(actual, context{test::on_threads(1)}, data.next());
  append_expected(expected, far, 3, huge);
  CHECK(actual == expected);
  CHECK(data.state() == pipeline_state{9, far.epoch + 1, 0});

  pipeline whole{seeded, 10, 4, {.drop_remainder = true}};
  whole.restore({1, 2, 6});
  CHECK(whole.state() == pipeline_state{1, 2, 6});
  whole.restore({1, 2, 7});
  CHECK(whole.state() == pipeline_state{1, 3, 0});
}

TEST_CASE("the pipeline refuses bad arguments, and then is as it was") {
  CHECK(message_of([] { return pipeline{seeded, 0, 4}; }) ==
        "samebits::pipeline: the number of samples is 0; it must be at least 1");
  CHECK(message_of([] { return pipeline{seeded, 9, -4}; }) ==
        "samebits::pipeline: the batch size is -4; it must be at least 1");
  CHECK(message_of([] { return pipeline{seeded, 3, 4, {.drop_remainder = true}}; }) ==
        "samebits::pipeline: a batch of 4 is more than the 3 samples, so drop_remainder would "
        "leave nothing");
  pipeline data{seeded, 9, 4};
  const auto rows = data.next();
  CHECK(message_of([&] { data.restore({1, 1, 10}); }) ==
        "samebits::pipeline::restore: the position is 10, but an epoch has 9 samples");
  CHECK(data.state() == pipeline_state{42, 0, 4});
  CHECK(message_of([&] { return rows[4]; }) ==
        "samebits::sample_batch: the row is past the end: 4 of 4");
  CHECK(message_of([&] { return rows.shard(2, 2); }) ==
        "samebits::sample_batch::shard: there is no shard 2 among 2");
}

TEST_CASE("the pipeline allocates nothing") {
  const context ctx{test::on_threads(2)};
  numbers list;
  pipeline data{seeded, 100, 32};
  map_into(list, ctx, data.next());
  const std::size_t count = test::allocations_in([&] {
    for (int batch = 0; batch < 10; ++batch) {
      list.clear();
      map_into(list, ctx, data.next().shard(1, 2));
    }
  });
  CHECK(count == 0);
}

}  // namespace
}  // namespace loop_pipeline_test
