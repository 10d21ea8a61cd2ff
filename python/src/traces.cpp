// Traces of tensors in host memory.
#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/audit/diff.hpp>
#include <samebits/audit/manifest.hpp>
#include <samebits/audit/trace.hpp>
#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/half.hpp>

#include "arrays.hpp"
#include "module.hpp"
#include "pytorch.hpp"

namespace extension {
namespace {

using sb::audit::trace;

void open_trace(trace* place, const std::string& path,
                const std::map<std::string, std::string>& facts,
                std::optional<std::uint64_t> resume_at) {
  sb::audit::manifest run =
      sb::audit::manifest_of(sb::context<sb::philox4x32, sb::fixed_tree, pytorch_threads>{});
  for (const auto& [key, value] : facts) run.set(key, value);
  new (place) trace{path, run, {.resume_at = resume_at}};
}

/// `flat` has the elements one after the other.
void record(trace& file, std::uint64_t step, const std::string& name, nb::handle flat,
            std::vector<std::size_t> shape) {
  const borrowed_tensor x = borrow_tensor(flat);
  const nb::gil_scoped_release released;
  with_type<float, double, sb::half, sb::bfloat16, bool, std::uint8_t, std::int32_t, std::int64_t>(
      "record", x.dtype(), [&]<class T>(std::type_identity<T>) {
        const auto view = x.view<const T>();
        file.record(step, name, std::span{view.data(), view.size()}, {.shape = std::move(shape)});
      });
}

/// Only the destructor, while an exception passes, closes a trace without marking it complete.
void leave_unfinished(nb::pointer_and_handle<trace> file) {
  try {
    const std::unique_ptr<PyObject, void (*)(nb::handle)> owner{file.h.ptr(), nb::inst_destruct};
    throw std::exception{};
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

std::optional<std::string> diff(const std::string& a, const std::string& b) {
  const sb::audit::trace_difference found = sb::audit::diff_traces(a, b);
  return found.same ? std::nullopt : std::optional{to_string(found)};
}

void add_traces(nb::module_& m) {
  const nb::exception<sb::file_error> bad_file{m, "FileError", PyExc_OSError};
  const nb::exception<sb::format_error> bad_format{m, "FormatError", PyExc_ValueError};
  nb::class_<trace>(m, "Trace")
      .def("__init__", open_trace)
      .def("record", record)
      .def("close", &trace::close)
      .def("leave_unfinished", leave_unfinished)
      // A forked child must never run the destructor, which writes to its parent's file.
      .def("abandon", [](nb::handle self) { nb::inst_set_state(self, false, false); });
  m.def("diff", diff, without_gil{});
}

const part traces_part{"traces", add_traces};

}  // namespace
}  // namespace extension
