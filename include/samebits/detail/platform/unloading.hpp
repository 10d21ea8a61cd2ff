// For code in a plugin that leaves a thread or a callback behind.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <cstdint>

#include <samebits/core/config.hpp>

namespace samebits::program_state {

/// Whether the calling code is known to lie in the program itself. Each library has its own.
[[gnu::visibility("hidden")]] inline constinit bool is_program = false;

}  // namespace samebits::program_state

namespace samebits::SAMEBITS_DETAIL {

/// What holds the calling code.
enum class code_holder : std::uint8_t { unknown, program, library, closing_library };

// These names are hidden, so that the program and each of its libraries has its own.
[[gnu::visibility("hidden")]] inline constinit std::atomic<code_holder> this_holder{};

#if defined(__PIC__) && !defined(__PIE__)

// Before version 2.34, glibc has these in libdl. A process without that cannot unload anything.
__attribute__((weakref("dladdr"))) static int find_library(const void*, Dl_info*) noexcept;
__attribute__((weakref("dlsym"))) static void* find_symbol(void*, const char*) noexcept;

/// dlclose runs this before the destructors of static objects, for which it is too late to stay.
/// It runs for every file, whatever its flags, so it has only instructions that any processor has.
[[gnu::destructor]] static void note_closing() noexcept {
  if (this_holder.load(std::memory_order_relaxed) == code_holder::unknown) {
    this_holder.store(code_holder::closing_library, std::memory_order_relaxed);
  }
}

#else

/// A file with these flags cannot be part of a shared library.
[[gnu::constructor]] static void note_program() noexcept { program_state::is_program = true; }

#endif

[[gnu::visibility("hidden")]] inline bool is_being_unloaded() noexcept {
  return this_holder.load() == code_holder::closing_library;
}

/// Makes dlclose leave the calling code in place, unless it has begun to remove it. The first call
/// takes the dynamic loader's lock, so the caller should hold none.
[[gnu::visibility("hidden")]] inline code_holder stay_loaded() noexcept {
  code_holder holder = this_holder.load();
  if (holder != code_holder::unknown) return holder;
  holder = code_holder::program;
#if defined(__PIC__) && !defined(__PIE__)
  Dl_info file{};
  if (find_library != nullptr && find_symbol != nullptr && find_library(&this_holder, &file) != 0) {
    // Naming dlopen itself would draw a warning from a static link.
    const auto open =
        reinterpret_cast<void* (*)(const char*, int)>(find_symbol(RTLD_DEFAULT, "dlopen"));
    if (open != nullptr &&
        open(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) != nullptr) {
      holder = code_holder::library;
    }
  }
#endif
  this_holder.store(holder);
  return holder;
}

}  // namespace samebits::SAMEBITS_DETAIL
