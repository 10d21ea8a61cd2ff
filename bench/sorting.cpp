// Sorts, top-k and the sampling of tokens. Each benchmark has many elements, or many rows in turn,
// so that no branch predictor learns them.
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/generate.hpp>
#include <samebits/algorithm/sample_tokens.hpp>
#include <samebits/algorithm/sort.hpp>
#include <samebits/random/normal.hpp>

#include "compare.hpp"
#include "data.hpp"
#include "sorting_peers.hpp"

namespace bench {
namespace {

template <class T>
std::vector<T> some_logits(std::size_t count) {
  std::vector<T> x(count);
  sb::generate(context_for(), sb::rng<>{1}, sb::normal<T>{0, 3}, x);
  return x;
}

std::string rows_name(std::size_t rows, std::size_t length) {
  return (rows == 1 ? "" : count_name(rows) + " × ") + count_name(length);
}

template <class T>
void add_sorts_of(std::size_t rows, std::size_t length, bool all = false) {
  add("sort", rows_name(rows, length) + (all ? ", all threads" : ""), type_name<T>, [=](trial& t) {
    using peer = peers::sorts<T>;
    const sb::per_axis<> shape{fit(rows, 8), fit(length, 512)};
    const std::vector<T> x = some_logits<T>(shape[0] * shape[1]);
    std::vector<T> out(x.size());
    std::vector<std::int64_t> order(x.size());
    const sb::tensor_view keys{x, shape};
    const int threads = thread_count(all);
    const auto ctx = context_for(threads);
    const double seconds =
        t.compare(ours([&] { sb::sort(ctx, keys, sb::tensor_view{out, shape}); }),
                  {timed("`std::sort`", [&] { peer::sort(x, shape[1], false, out); }),
                   timed("`std::stable_sort`", [&] { peer::sort(x, shape[1], true, out); })},
                  threads);
    t.note_time(seconds, x.size());
    t.compare(ours([&] { sb::argsort(ctx, keys, sb::tensor_view{order, shape}); }),
              {timed("`argsort`", [&] { peer::argsort(x, shape[1], false, order); }),
               timed("`argsort`", [&] { peer::argsort(x, shape[1], true, order); })},
              threads);
  });
}

template <class T>
void add_sorts() {
  for (const std::size_t length : {8U, 64U, 1024U}) add_sorts_of<T>(two_to(17) / length, length);
  add_sorts_of<T>(4, two_to(15));
  add_sorts_of<T>(1, two_to(20));
  add_sorts_of<T>(1, two_to(20), true);
}

void add_top_k(std::size_t rows, std::size_t length, std::size_t k) {
  add("top_k", count_name(k) + " of " + rows_name(rows, length), "float", [=](trial& t) {
    using peer = peers::sorts<float>;
    const sb::per_axis<> shape{fit(rows, 8), fit(length, 2048)};
    const sb::per_axis<> kept{shape[0], k};
    const std::vector<float> x = some_logits<float>(shape[0] * shape[1]);
    std::vector<float> values(shape[0] * k);
    std::vector<std::int64_t> positions(values.size());
    const auto select = [&] {
      sb::top_k(context_for(), sb::tensor_view{x, shape}, sb::tensor_view{values, kept},
                sb::tensor_view{positions, kept});
    };
    const double seconds = t.compare(
        ours(select),
        {timed("`std::partial_sort`", [&] { peer::top_k(x, shape[1], true, values, positions); }),
         timed("`std::nth_element`", [&] { peer::top_k(x, shape[1], false, values, positions); })});
    t.note("µs a row", 1e6 * seconds / static_cast<double>(shape[0]));
  });
}

void add_tokens(const std::string& row, const sb::sampling_options& options) {
  add("tokens", row, "float", [=](trial& t) {
    constexpr std::size_t rows = 8;
    const std::size_t vocabulary = fit(49152);
    const std::vector<float> x = some_logits<float>(rows * vocabulary);
    const std::array streams{sb::rng<>{2}};
    std::array<std::size_t, 1> position{};
    std::array<std::size_t, 1> token{};
    const auto next = [&] {
      return std::span{x}.subspan(++position[0] % rows * vocabulary, vocabulary);
    };
    const auto loop = [&] {
      token[0] =
          peers::sample_token(next(), options.top_k, static_cast<float>(options.top_p), 0.5F);
    };
    const auto draw = [&] {
      sb::sample_tokens(context_for(), next(), streams, position, token, options);
    };
    t.note("µs a row", 1e6 * t.compare(ours(draw), {timed("Loop", loop)}));
  });
}

}  // namespace

void add_sorting() {
  add_sorts<float>();
  add_sorts<double>();
  for (const std::size_t k : {1U, 50U, 1000U}) add_top_k(8, 50'000, k);
  add_top_k(2048, 64, 8);
  add_top_k(512, 256, 8);
  add_top_k(1, two_to(22), 100);
  add_tokens("No filter", {});
  add_tokens("top-k 50", {.top_k = 50});
  add_tokens("top-p 0.9", {.top_p = 0.9});
  add_tokens("top-k 50, top-p 0.9", {.top_k = 50, .top_p = 0.9});
}

}  // namespace bench
