// Finds the first record in which two traces differ.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <samebits/audit/diff/elements.hpp>
#include <samebits/audit/diff/report.hpp>
#include <samebits/audit/manifest/compare.hpp>
#include <samebits/audit/trace/reader.hpp>
#include <samebits/audit/trace/record.hpp>

namespace samebits::audit {

struct diff_options {
  /// Records of earlier steps are left out, as for a run that began at a checkpoint.
  std::uint64_t from_step = 0;
};

}  // namespace samebits::audit

namespace samebits::SAMEBITS_DETAIL {

/// One of the two traces, and what is known of it so far.
class compared_trace {
 public:
  compared_trace(const std::string& path, std::uint64_t from_step, audit::trace_side& side)
      : reader_(path), from_step_(from_step), side_(side) {
    side.path = path;
  }

  const std::optional<audit::trace_record>& advance() {
    do {
      record_ = reader_.next();
    } while (record_ && record_->step < from_step_);
    side_.records += record_ ? 1U : 0U;
    side_.closed = reader_.closed();
    side_.cut_line = reader_.cut_line();
    return record_;
  }

  /// Hands over the current record, if any, as the first that differs.
  void report() {
    side_.line = record_ ? reader_.line() : 0;
    side_.record = std::move(record_);
    side_.manifest = reader_.manifest();
  }

 private:
  audit::trace_reader reader_;
  std::uint64_t from_step_;
  audit::trace_side& side_;
  std::optional<audit::trace_record> record_;
};

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::audit::inline SAMEBITS_ABI {

/// Compares the records' steps, names, types, shapes and digests, in order. It reads both files to
/// the end, a record at a time, and throws what `trace_reader` does. A closed trace is never the
/// same as one that is not.
[[nodiscard]] inline trace_difference diff_traces(const std::string& path_a,
                                                  const std::string& path_b,
                                                  const diff_options& options = {}) {
  trace_difference found;
  samebits::detail::compared_trace a{path_a, options.from_step, found.a};
  samebits::detail::compared_trace b{path_b, options.from_step, found.b};
  for (;;) {
    const std::optional<trace_record>& x = a.advance();
    const std::optional<trace_record>& y = b.advance();
    if (!x && !y) break;
    const bool alike = x && y && samebits::detail::unlike_parts(*x, *y).empty();
    if (alike && x->digest == y->digest) {
      found.agreeing += found.differing == 0 ? 1U : 0U;
    } else if (found.differing++ == 0) {
      if (alike && x->data && y->data) {
        found.elements = diff_elements(x->type, *x->data, *y->data);
      }
      a.report();
      b.report();
    }
  }
  if (found.differing == 0) {
    a.report();
    b.report();
  }
  found.manifests = diff_manifests(found.a.manifest, found.b.manifest);
  // What an unclosed trace has lost, its run may have written.
  found.same = found.differing == 0 && found.a.closed == found.b.closed;
  return found;
}

}  // namespace samebits::audit::inline SAMEBITS_ABI
