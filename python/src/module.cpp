#include "module.hpp"

#include <nanobind/nanobind.h>

#include <samebits/core/error.hpp>

#include "arrays.hpp"

NB_MODULE(_core, core) {
  namespace nb = nanobind;
  // NumPy's users expect the one base, and PyTorch's the other.
  const nb::tuple bases =
      nb::make_tuple(nb::handle{PyExc_ValueError}, nb::handle{PyExc_RuntimeError});
  const nb::exception<samebits::argument_error> bad_argument{core, "ArgumentError", bases};
  const nb::exception<extension::unsupported> no_kernel{core, "Unsupported"};

  extension::add_products(core);
  extension::add_pytorch(core);
  extension::add_streams(core);
  extension::add_sums(core);
  extension::part::add_all(core);
#ifdef EXTENSION_HAS_CUDA
  extension::add_device_parts(core);
  core.attr("has_cuda") = true;
#else
  core.attr("has_cuda") = false;
#endif
}
