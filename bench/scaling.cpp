#include "scaling.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <thread>

namespace bench {
namespace {

struct heap_watch {
  bool on;
  std::ptrdiff_t held;
  std::ptrdiff_t peak;
};

thread_local heap_watch watch{};

void count_block(void* block, int sign) {
  if (!watch.on) return;
  watch.held += sign * static_cast<std::ptrdiff_t>(malloc_usable_size(block));
  watch.peak = std::max(watch.peak, watch.held);
}

void* taken(void* block) {
  if (block == nullptr) throw std::bad_alloc{};
  count_block(block, 1);
  return block;
}

[[gnu::noinline]] void give_back(void* block) {
  count_block(block, -1);
  std::free(block);
}

/// The most heap that a first call holds. A new thread has kept no scratch from earlier calls.
double scratch_per_element(const std::function<void()>& call, std::size_t count) {
  std::ptrdiff_t peak = 0;
  std::thread{[&] {
    watch.on = true;
    call();
    peak = watch.peak;
  }}.join();
  return static_cast<double>(peak) / static_cast<double>(count);
}

}  // namespace

void add_scaling(const std::string& row, const call_maker& make, std::size_t small,
                 std::size_t large) {
  constexpr std::size_t smoke_size = two_to(13);
  if (run.all_threads > 1) {
    add("two_threads", row, "float", [=](trial& t) {
      for (const auto& [column, size] : {std::pair{"In cache", small}, {"Large", large}}) {
        const std::size_t count = fit(size, smoke_size);
        t.compare(ours(make(count, 2)), {timed(column, make(count, 1))}, 2);
      }
    });
  }
  add("ten_times", row, "float", [=](trial& t) {
    const std::size_t count = fit(large, smoke_size);
    const std::function<void()> tenfold = make(10 * count, 1);
    const std::function<void()> once = make(count, 1);
    const double before = scratch_per_element(once, count);
    const double after = scratch_per_element(tenfold, 10 * count);
    t.compare(ours(tenfold), {timed("Time", once)}, 1, 10);
    t.note("Memory", (sizeof(float) + before) / (sizeof(float) + after));
    t.note("Scratch", before);
    t.note("Scratch at ten times", after);
  });
}

}  // namespace bench

// The forms for arrays and without exceptions call these.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(std::size_t size) {
  return bench::taken(std::malloc(std::max<std::size_t>(size, 1)));
}
void* operator new(std::size_t size, std::align_val_t alignment) {
  return bench::taken(memalign(static_cast<std::size_t>(alignment), size));
}
void operator delete(void* block) noexcept { bench::give_back(block); }
void operator delete(void* block, std::size_t) noexcept { bench::give_back(block); }
void operator delete(void* block, std::align_val_t) noexcept { bench::give_back(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept {
  bench::give_back(block);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
