// The thread pool.
#include <doctest/doctest.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <samebits/algorithm/for_each.hpp>
#include <samebits/algorithm/sum.hpp>

#include "support/environment.hpp"
#include "support/errors.hpp"

namespace schedule_pool_test {

#if defined(__SANITIZE_THREAD__)
#define UNDER_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define UNDER_THREAD_SANITIZER
#endif
#endif

namespace {

namespace sb = samebits;
using test::message_of;

sb::context<> with_threads(std::size_t count) { return sb::context<>{0, sb::threads{count}}; }

/// Whether `count` bodies ran at the same time. The deadline only ends a test that has failed.
template <class Body = void (*)()>
bool all_meet(const sb::context<>& ctx, std::size_t count, const Body& then = +[] {}) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{30};
  std::atomic<std::size_t> arrived = 0;
  std::atomic<bool> met = true;
  sb::for_each(ctx, count, [&](std::size_t) {
    for (++arrived; arrived < count && met; std::this_thread::yield()) {
      if (std::chrono::steady_clock::now() > deadline) met = false;
    }
    then();
  });
  return met;
}

bool sums_correctly(const sb::context<>& ctx) {
  return sb::sum(ctx, std::vector<int>(100'000, 3)) == 300'000;
}

void check_refused(const std::string& value) {
  const std::string message = "samebits::threads: SAMEBITS_THREADS is \"" + value +
                              "\"; use a whole number from 1 to 4096, or 0 for one thread per "
                              "processor";
  CHECK(message_of([] { return sums_correctly(sb::context<>{}); }) == message);
  CHECK(message_of([] { return sb::threads{}.concurrency(); }) == message);
  CHECK(sums_correctly(with_threads(2)));
}

}  // namespace

TEST_CASE("a short loop gets all its threads") {
  for (const std::size_t count : {2U, 9U, 3U}) CHECK(all_meet(with_threads(count), count));
}

TEST_CASE("a call uses no more threads than it asks for") {
  REQUIRE(all_meet(with_threads(8), 8));
  std::atomic<int> running = 0;
  std::atomic<bool> exceeded = false;
  sb::for_each(with_threads(3), 60, [&](std::size_t) {
    if (++running > 3) exceeded = true;
    std::this_thread::sleep_for(std::chrono::microseconds{200});
    --running;
  });
  CHECK(!exceeded);
}

TEST_CASE("workers that have gone to sleep wake up") {
  for (int round = 0; round < 3; ++round) {
    CHECK(all_meet(with_threads(4), 4));
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
  }
}

TEST_CASE("calls nest, and an inner exception passes out through them") {
  const auto ctx = with_threads(4);
  std::vector<int> calls(512);
  const auto nested = [&](std::size_t fails_from) {
    sb::for_each(ctx, 8, [&](std::size_t i) {
      sb::for_each(ctx, 8, [&](std::size_t j) {
        sb::for_each(ctx, 8, [&](std::size_t k) {
          const std::size_t place = 64 * i + 8 * j + k;
          if (place >= fails_from) throw std::range_error{std::to_string(place)};
          ++calls[place];
        });
      });
    });
  };
  for (int round = 0; round < 20; ++round) nested(calls.size());
  CHECK(calls == std::vector<int>(512, 20));
  CHECK(message_of<std::range_error>([&] { nested(100); }) == "100");
  CHECK(all_meet(ctx, 4));
}

TEST_CASE("several threads call at once") {
  std::atomic<int> wrong = 0;
  std::vector<std::thread> callers;
  callers.reserve(6);
  for (std::size_t caller = 0; caller < 6; ++caller) {
    callers.emplace_back([&wrong, ctx = with_threads(1 + caller)] {
      for (std::size_t n = 0; n < 300; ++n) {
        std::vector<int> calls(n);
        sb::for_each(ctx, n, [&](std::size_t i) { ++calls[i]; });
        if (calls != std::vector<int>(n, 1) || (n % 16 == 0 && !sums_correctly(ctx))) ++wrong;
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  CHECK(wrong == 0);
}

// ThreadSanitizer forbids threads after a fork, and starts a thread of its own.
#if defined(__linux__) && !defined(UNDER_THREAD_SANITIZER)

namespace {

template <class Body>
bool holds_in_child(const Body& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(body() ? 0 : 1);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

std::ptrdiff_t threads_in_process() {
  return std::distance(std::filesystem::directory_iterator{"/proc/self/task"}, {});
}

template <class Test>
bool holds_on_three_threads(const Test& test) {
  std::atomic<int> passed = 0;
  return all_meet(with_threads(3), 3, [&] { passed += test() ? 1 : 0; }) && passed == 3;
}

bool starts_the_pool() { return all_meet(with_threads(3), 3); }

cpu_set_t own_processors() {
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  return own;
}

bool runs_on(const cpu_set_t& processors) {
  const cpu_set_t own = own_processors();
  return CPU_EQUAL(&own, &processors);
}

cpu_set_t pin_here() {
  cpu_set_t one{};
  CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
  sched_setaffinity(0, sizeof one, &one);
  return one;
}

bool blocks(int number) {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  return sigismember(&blocked, number) == 1;
}

}  // namespace

// Each of these runs in a child, which has no pool yet.

TEST_CASE("workers leave the process's signals to the program" * doctest::test_suite("fork")) {
  CHECK(holds_in_child([] {
    sigset_t some;
    sigemptyset(&some);
    sigaddset(&some, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &some, nullptr);
    const pthread_t caller = pthread_self();
    const bool masks_are_right = holds_on_three_threads([&] {
      const bool is_worker = pthread_equal(caller, pthread_self()) == 0;
      bool right = blocks(SIGSEGV) != is_worker && !blocks(SIGPROF) && !blocks(SIGPIPE);
      for (const int number : {SIGINT, SIGTERM, SIGCHLD, SIGUSR1, SIGALRM, SIGRTMIN}) {
        right = right && blocks(number) == is_worker;
      }
      return right;
    });

    sigaddset(&some, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &some, nullptr);
    kill(getpid(), SIGTERM);
    int taken = 0;
    return masks_are_right && sigwait(&some, &taken) == 0 && taken == SIGTERM;
  }));
}

TEST_CASE("a pinned first caller does not pin the workers" * doctest::test_suite("fork")) {
  const cpu_set_t all = own_processors();
  const std::size_t default_count = sb::threads{}.concurrency();
  const auto is_free = [&] {
    return holds_on_three_threads([&] { return runs_on(all); }) &&
           sb::threads{}.concurrency() == default_count;
  };
  CHECK(holds_in_child([&] {
    std::thread{[] {
      pin_here();
      starts_the_pool();
    }}.join();
    return is_free();
  }));
  // While the main thread is pinned, that is the binding of the process.
  CHECK(holds_in_child([&] {
    const cpu_set_t one = pin_here();
    return holds_on_three_threads([&] { return runs_on(one); }) &&
           sched_setaffinity(0, sizeof all, &all) == 0 && is_free();
  }));
}

TEST_CASE("a first caller's low priority does not stay with the workers" *
          doctest::test_suite("fork")) {
  const int usual = getpriority(PRIO_PROCESS, 0);
  const int usual_policy = sched_getscheduler(0);
  for (const int policy : {SCHED_OTHER, SCHED_BATCH, SCHED_IDLE}) {
    CAPTURE(policy);
    CHECK(holds_in_child([&] {
      // Root could raise a priority again, which others cannot.
      if (geteuid() == 0 && setuid(65534) != 0 && errno != EINVAL && errno != EPERM) return false;
      std::thread{[&] {
        const sched_param none{};
        sched_setscheduler(0, policy, &none);
        if (policy == SCHED_OTHER) setpriority(PRIO_PROCESS, 0, 19);
        starts_the_pool();
      }}.join();
      return holds_on_three_threads([&] {
        return getpriority(PRIO_PROCESS, 0) == usual && sched_getscheduler(0) == usual_policy;
      });
    }));
  }
}

TEST_CASE("a forked child and its own child get new workers, even if the pool was busy" *
          doctest::test_suite("fork")) {
  const auto ctx = with_threads(3);
  std::atomic<bool> stop = false;
  std::atomic<bool> started = false;
  std::thread busy{[&] {
    REQUIRE(all_meet(ctx, 3));
    for (started = true; !stop;) sb::for_each(ctx, 16, [](std::size_t) {});
  }};
  while (!started) std::this_thread::yield();
  const auto works = [&] { return all_meet(ctx, 3) && sums_correctly(ctx); };
  for (int round = 0; round < 10; ++round) {
    CHECK(holds_in_child([&] { return works() && holds_in_child(works); }));
  }
  stop = true;
  busy.join();
  CHECK(works());
}

TEST_CASE("a body may fork, and the child may use the pool" * doctest::test_suite("fork")) {
  const auto ctx = with_threads(3);
  std::atomic<int> passed = 0;
  CHECK(all_meet(ctx, 3,
                 [&] { passed += holds_in_child([&] { return all_meet(ctx, 3); }) ? 1 : 0; }));
  CHECK(passed == 3);
}

TEST_CASE_WITH_ENVIRONMENT("SAMEBITS_THREADS=3") {
  const sb::context<> ctx;
  CHECK(ctx.schedule().concurrency() == 3);
  CHECK(sb::threads{5}.concurrency() == 5);

  // The pool starts on first need, which a small built-in call is not, and then stays.
  const std::ptrdiff_t before = threads_in_process();
  CHECK(sb::sum(ctx, std::vector<int>(1000, 1)) == 1000);
  CHECK(threads_in_process() == before);
  for (int round = 0; round < 10; ++round) {
    CHECK(all_meet(ctx, 3));
    CHECK(threads_in_process() == before + 2);
  }

  // It outlasts everything that is destroyed at exit.
  CHECK(std::atexit([] {
          if (!all_meet(sb::context<>{}, 3)) std::abort();
        }) == 0);
}

TEST_CASE_WITH_ENVIRONMENT("SAMEBITS_THREADS=0") {
  cpu_set_t allowed;
  REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  const auto count = static_cast<std::size_t>(CPU_COUNT(&allowed));
  CHECK(sb::threads{}.concurrency() == sb::detail::cpu_quota(count));
  sb::program_state::quota_in_processors = 1;
  CHECK(sb::threads{}.concurrency() == 1);
  CHECK(sb::threads{3}.concurrency() == 3);
  sb::program_state::quota_in_processors = count + 1;
  CHECK(sb::threads{}.concurrency() == count);

  const cpu_set_t one = pin_here();
  CHECK(sb::threads{}.concurrency() == 1);
  const std::ptrdiff_t before = threads_in_process();
  CHECK(sums_correctly(sb::context<>{}));
  CHECK(threads_in_process() == before);

  CHECK(holds_on_three_threads([&] { return runs_on(one); }));
}

#endif

TEST_CASE_WITH_ENVIRONMENT("SAMEBITS_THREADS=-1") { check_refused("-1"); }
TEST_CASE_WITH_ENVIRONMENT("SAMEBITS_THREADS=4x") { check_refused("4x"); }
TEST_CASE_WITH_ENVIRONMENT("SAMEBITS_THREADS=18446744073709551617") {
  check_refused("18446744073709551617");
}

}  // namespace schedule_pool_test
