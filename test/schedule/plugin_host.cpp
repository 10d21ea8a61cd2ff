// plugin_host PLUGIN [shared]
//
// Loads, calls and unloads a plugin many times. With `shared`, the program has a pool of its own,
// which must be the only one. Without, no thread may be left in the end.
#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>

#include <samebits/schedule/threads.hpp>

namespace {

[[noreturn]] void fail(const char* what) {
  static_cast<void>(std::fprintf(stderr, "it is not true that %s\n", what));
  std::abort();
}

void require(bool holds, const char* what) {
  if (!holds) fail(what);
}

int threads_in_process() {
  DIR* const folder = opendir("/proc/self/task");
  if (folder == nullptr) fail("the threads can be listed");
  int count = 0;
  while (const dirent* entry = readdir(folder)) count += entry->d_name[0] != '.' ? 1 : 0;
  closedir(folder);
  return count;
}

/// The deadline only ends a test that has failed.
bool comes_down_to(int threads) {
  for (int wait = 0; wait < 3000 && threads_in_process() > threads; ++wait) usleep(10'000);
  return threads_in_process() == threads;
}

void* load_call_unload(void* path) {
  void* const plugin = dlopen(static_cast<const char*>(path), RTLD_NOW);
  if (plugin == nullptr) fail("the plugin loads");
  reinterpret_cast<void (*)()>(dlsym(plugin, "call_plugin"))();
  require(dlclose(plugin) == 0, "the plugin closes");
  return nullptr;
}

/// The thread's end runs whatever destructors the plugin has left with it.
void use_from_a_thread(char* path) {
  pthread_t thread{};
  require(pthread_create(&thread, nullptr, load_call_unload, path) == 0, "a thread starts");
  pthread_join(thread, nullptr);
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): that fails the test
  require(argc > 1, "there is a plugin's path");
  const bool shared = argc > 2;
  alarm(100);
  if (shared) samebits::threads{2}.for_each(2, [](std::size_t) {});

  for (int round = 0; round < 20; ++round) {
    use_from_a_thread(argv[1]);
    if (round % 2 == 0) usleep(5000);  // so that the workers are asleep in the next
  }
  require(comes_down_to(shared ? 3 : 1), "only the program's threads are left");

  // Once more, after any workers have ended.
  use_from_a_thread(argv[1]);
  if (shared) {
    // The last thread's scratch memory held the plugin, until this next dlclose.
    if (void* const held = dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD)) dlclose(held);
    require(dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) == nullptr, "the plugin is gone");
    samebits::threads{3}.for_each(100, [](std::size_t) { usleep(100); });
  }
  return EXIT_SUCCESS;
}
