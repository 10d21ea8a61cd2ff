// The outcome of comparing two traces, as data and as text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <samebits/audit/diff/elements.hpp>
#include <samebits/audit/manifest/compare.hpp>
#include <samebits/audit/trace/record.hpp>
#include <samebits/detail/io/trace/cells.hpp>
#include <samebits/detail/platform/text.hpp>

namespace samebits::audit {

struct trace_side {
  std::string path;
  std::uint64_t records = 0;
  bool closed = false;         ///< As in `trace_reader`.
  std::uint64_t cut_line = 0;  ///< As in `trace_reader`.
  audit::manifest manifest;    ///< At the first record that differs, or else at the end.
  /// The first record that differs, and its line. Nothing if this trace has ended by then.
  std::optional<trace_record> record;
  std::uint64_t line = 0;
};

struct trace_difference {
  bool same = true;             ///< The manifests, and which data was kept, play no part.
  std::uint64_t agreeing = 0;   ///< The records before the first that differs.
  std::uint64_t differing = 0;  ///< Those that only one trace has count too.
  trace_side a;
  trace_side b;
  std::optional<array_difference> elements;    ///< If both kept that record's data.
  std::vector<manifest_difference> manifests;  ///< `compare` of the two manifests.
};

}  // namespace samebits::audit

namespace samebits::SAMEBITS_DETAIL {

/// What keeps two records from being values of the same thing, as in "step, shape".
inline std::string unlike_parts(const audit::trace_record& a, const audit::trace_record& b) {
  std::string parts;
  const auto note = [&](bool differs, const char* part) {
    if (differs) parts.append(parts.empty() ? "" : ", ").append(part);
  };
  note(a.step != b.step, "step");
  note(a.name != b.name, "name");
  note(a.type != b.type, "type");
  note(a.shape != b.shape, "shape");
  return parts;
}

inline std::string records_text(std::uint64_t count) {
  return std::to_string(count) + (count == 1 ? " record" : " records");
}

inline std::string record_title(const audit::trace_record& record) {
  return "step " + std::to_string(record.step) + ", \"" + printable(record.name) + '"';
}

inline std::string side_text(const audit::trace_side& side, bool with_title) {
  std::string text = "  " + printable(side.path);
  if (!side.record) return text + ": ends after " + records_text(side.records) + '\n';
  const audit::trace_record& record = *side.record;
  text += ':' + std::to_string(side.line) + ": " + (with_title ? record_title(record) + ", " : "");
  text.append(facts_of(record.type).name);
  if (!record.shape.empty()) text += " [" + joined(record.shape, ", ") + ']';
  append_hex(text += ", digest ", record.digest, 16);
  if (element_count(record.shape) > record.nonfinite) {
    text += ", min " + real_text(record.min, fits_float(record.type)) + ", max " +
            real_text(record.max, fits_float(record.type)) + ", sum " +
            real_text(record.sum, false);
  }
  if (record.nonfinite != 0) text += ", " + std::to_string(record.nonfinite) + " not finite";
  return text + '\n';
}

inline std::string first_difference_text(const audit::trace_difference& found,
                                         const audit::trace_record& record) {
  const std::optional<audit::trace_record>& a = found.a.record;
  const std::optional<audit::trace_record>& b = found.b.record;
  const std::string parts = a && b ? unlike_parts(*a, *b) : "";
  std::string text = "First difference: " + record_title(record) + '\n' +
                     side_text(found.a, !parts.empty()) + side_text(found.b, !parts.empty());
  if (!parts.empty()) {
    text += "  the records differ in " + parts + '\n';
  } else if (found.elements) {
    text += to_string(*found.elements, record.shape);
  } else if (a && b) {
    text += "  to see the elements, keep this record's data in both runs\n";
  }
  return text + "Records that agree before it: " + std::to_string(found.agreeing) +
         ". That differ in all: " + std::to_string(found.differing) + " of " +
         std::to_string(larger(found.a.records, found.b.records)) + ".\n";
}

inline std::string ending_text(const audit::trace_side& side) {
  if (side.closed) return "";
  const std::string place = printable(side.path);
  return (side.cut_line == 0 ? place + ": the trace was not closed"
                             : place + ':' + std::to_string(side.cut_line) +
                                   ": the last record is cut short, and was left out") +
         "; the run crashed or still runs, or the file was truncated.\n";
}

/// What to look for when two records differ and the manifests do not say why.
inline std::string hint_text(const audit::trace_difference& found) {
  if (!found.a.record || !found.b.record) return "";
  if (promises_nothing(found.a.manifest) || promises_nothing(found.b.manifest)) {
    return "A run's reduction is not reproducible. Use fixed_tree or exact, or for fast_atomic "
           "set\n"
           "SAMEBITS_DETERMINISTIC=1.\n";
  }
  if (!found.manifests.empty() && found.manifests.front().impact != audit::impact::none) return "";
  return "That does not explain it. Look for other input or code, or for a result that follows "
         "the\n"
         "threads' number or timing.\n";
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::audit::inline SAMEBITS_ABI {

/// What `samebits diff` prints.
[[nodiscard]] inline std::string to_string(const trace_difference& found) {
  return samebits::detail::in_default_mode([&] {
    const std::optional<trace_record>& record = found.a.record ? found.a.record : found.b.record;
    const std::string count = samebits::detail::records_text(found.agreeing);
    std::string text = record       ? samebits::detail::first_difference_text(found, *record)
                       : found.same ? "Same bits in " + count + ".\n"
                                    : "Only one trace is complete. They agree in " + count + ".\n";
    text += samebits::detail::ending_text(found.a) + samebits::detail::ending_text(found.b);
    if (found.same && found.manifests.empty()) return text;
    text += found.manifests.empty() ? "\nThe manifests are the same.\n"
                                    : "\nThe manifests differ.\n" + to_string(found.manifests);
    return text + samebits::detail::hint_text(found);
  });
}

}  // namespace samebits::audit::inline SAMEBITS_ABI
