// The parts of samebits._core, whose calls write to arrays that the package has made.
#pragma once

#include <nanobind/nanobind.h>

namespace extension {

void add_products(nanobind::module_& core);
void add_streams(nanobind::module_& core);
void add_sums(nanobind::module_& core);

}  // namespace extension
