// Uniform and normal reals, beside Random123 and <random>.
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/generate.hpp>
#include <samebits/random/normal.hpp>
#include <samebits/random/uniform.hpp>

#include "peers.hpp"
#include "random_peers.hpp"
#include "sampling_peers.hpp"
#include "scaling.hpp"

namespace bench {
namespace {

template <class Dist, class Engine = sb::philox4x32, class T>
side our_draws(int threads, std::span<T> out) {
  const auto ctx = context_for<sb::fixed_tree, Engine>(threads);
  return ours([ctx, out, stream = ctx.rng()] { sb::generate(ctx, stream, Dist{}, out); });
}

/// With several threads, each fills a slice from a stream of its own.
template <class T, class Fill>
side peer_draws(const char* column, int threads, std::span<T> out, Fill fill) {
  if (threads == 1) return timed(column, [=] { fill(1, out); });
  return timed(column, [=] {
    peers::in_slices(out.size(), [&](std::size_t first, std::size_t count) {
      fill(static_cast<std::uint32_t>(first), out.subspan(first, count));
    });
  });
}

template <class T, class Engine = sb::philox4x32>
void add_uniform(const std::string& table, const std::string& row, std::size_t size, int threads) {
  add(table, row, type_name<T>, [=](trial& t) {
    std::vector<T> memory(fit(size));
    const std::span out{memory};
    const auto standard = [](std::uint32_t, std::span<T> part) { peers::std_uniform(part); };
    const double seconds =
        t.compare(our_draws<sb::uniform<T>, Engine>(threads, out),
                  {peer_draws("Random123", threads, out, peers::random123<T>::uniform),
                   peer_draws("Vectorised", threads, out, peers::random123<T>::uniform_vectorised),
                   peer_draws("`<random>`", threads, out, standard)},
                  threads);
    t.note_time(seconds, out.size());
  });
}

template <class T>
void add_normal(const std::string& row, std::size_t size, int threads) {
  add("normal", row, type_name<T>, [=](trial& t) {
    std::vector<T> memory(fit(size));
    const std::span out{memory};
    const auto standard = [](std::uint32_t, std::span<T> part) { peers::std_normal(part); };
    t.note_time(t.compare(our_draws<sb::normal<T>>(threads, out),
                          {peer_draws("`<random>`", threads, out, standard)}, threads),
                out.size());
  });
}

template <class T>
void add_uniform_and_normal() {
  for (const std::size_t size : {two_to(4), std::size_t{100}, two_to(15), two_to(24)}) {
    add_uniform<T>("uniform", count_name(size), size, 1);
    add_normal<T>(count_name(size), size, 1);
  }
  add_uniform<T>("uniform", "2^20, all threads", two_to(20), run.all_threads);
  add_normal<T>("2^20, all threads", two_to(20), run.all_threads);
}

template <class Dist>
call_maker draws_of() {
  return array_to_array([](int threads, std::span<const float>, std::span<float> out) {
    const auto ctx = context_for(threads);
    sb::generate(ctx, ctx.rng(), Dist{}, out);
  });
}

}  // namespace

void add_random() {
  add_uniform_and_normal<float>();
  add_uniform_and_normal<double>();
  add_uniform<float, sb::threefry4x32>("engines", "`threefry4x32`", two_to(15), 1);
  add_uniform<float, sb::threefry4x64>("engines", "`threefry4x64`", two_to(15), 1);
  add_uniform<float, sb::philox4x64>("engines", "`philox4x64`", two_to(15), 1);
  add_scaling("`uniform`", draws_of<sb::uniform<float>>());
  add_scaling("`normal`", draws_of<sb::normal<float>>());
}

}  // namespace bench
