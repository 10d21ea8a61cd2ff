// A plugin that uses the pool at the moment that PLUGIN_WORKS names: `load`, `call` or `unload`.
#include <sched.h>

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <string_view>

#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/schedule/threads.hpp>

namespace {

bool works_at(std::string_view moment) {
  const char* const named = std::getenv("PLUGIN_WORKS");
  return named != nullptr && named == moment;
}

/// Each of three tasks takes scratch memory, as a product's do. With `together`, each also waits
/// for the others, so that it has a thread of its own.
// NOLINTNEXTLINE(bugprone-exception-escape): an exception should end the test
void work(bool together) noexcept {
  std::atomic<int> arrived = 0;
  samebits::threads{3}.for_each(3, [&](std::size_t) {
    const samebits::detail::scratch<char> held{samebits::detail::executor{}, 1000};
    samebits::detail::keep_scratch(held.size());
    for (++arrived; together && arrived < 3;) sched_yield();
  });
  if (arrived != 3) std::abort();
}

const struct lifetime {
  lifetime() noexcept {
    if (works_at("load")) work(true);
  }
  ~lifetime() {
    if (works_at("unload")) work(false);
  }
} of_plugin;

}  // namespace

extern "C" [[gnu::visibility("default")]] void call_plugin() {
  if (works_at("call")) work(true);
}
