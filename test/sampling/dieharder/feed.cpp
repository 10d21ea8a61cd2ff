// Writes random 32-bit words to standard output until the reader closes it.
//
//   feed SEED        the seed's root stream
//   feed SEED COUNT  word 0 of each of its first COUNT numbered children, then word 1, and so on
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include <samebits/algorithm/generate.hpp>
#include <samebits/context.hpp>
#include <samebits/random/bits.hpp>
#include <samebits/schedule/sequential.hpp>

namespace sb = samebits;

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.empty() || arguments.size() > 2) {
    static_cast<void>(std::fputs("usage: feed SEED [COUNT]\n", stderr));
    return 2;
  }
  const sb::context<sb::philox4x32, sb::fixed_tree, sb::sequential> ctx{std::stoull(arguments[0])};
  const int children = arguments.size() == 2 ? std::stoi(arguments[1]) : 0;
  std::vector<sb::rng<>> streams;
  streams.reserve(static_cast<std::size_t>(children));
  for (int i = 0; i < children; ++i) streams.push_back(ctx.rng(i));
  if (streams.empty()) streams.push_back(ctx.rng());

  std::vector<std::uint32_t> run(1024);
  std::vector<std::uint32_t> mixed(run.size() * streams.size());
  for (std::uint64_t offset = 0;; offset += run.size()) {
    for (std::size_t s = 0; s < streams.size(); ++s) {
      sb::generate(ctx, streams[s], sb::bits<>{}, run, offset);
      for (std::size_t i = 0; i < run.size(); ++i) mixed[i * streams.size() + s] = run[i];
    }
    if (std::fwrite(mixed.data(), sizeof mixed[0], mixed.size(), stdout) != mixed.size()) return 0;
  }
} catch (const std::exception& failure) {
  static_cast<void>(std::fprintf(stderr, "feed: %s\n", failure.what()));
  return 1;
}
