// The parts of samebits._core, whose calls write to arrays that the package has made.
#pragma once

#include <nanobind/nanobind.h>

#include <utility>

// What both compilers build gets a namespace for each.
#ifdef __CUDACC__
#define EXTENSION_SIDE device
#else
#define EXTENSION_SIDE host
#endif

namespace extension {

void add_device_parts(nanobind::module_& core);
void add_products(nanobind::module_& core);
void add_pytorch(nanobind::module_& core);
void add_streams(nanobind::module_& core);
void add_sums(nanobind::module_& core);

inline namespace EXTENSION_SIDE {

/// Defining one adds functions to the submodule of that name.
class part {
 public:
  part(const char* name, void (*add)(nanobind::module_&)) noexcept
      : name_(name), add_(add), earlier_(std::exchange(last, this)) {}

  static void add_all(nanobind::module_& core) {
    for (const part* each = last; each != nullptr; each = each->earlier_) {
      nanobind::module_ submodule = core.def_submodule(each->name_);
      each->add_(submodule);
    }
  }

 private:
  static inline const part* last = nullptr;

  const char* name_;
  void (*add_)(nanobind::module_&);
  const part* earlier_;
};

}  // namespace EXTENSION_SIDE
}  // namespace extension
