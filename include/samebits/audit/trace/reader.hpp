// Reads a trace one record at a time.
//
// A trace reads the same with any line ending, a byte-order mark, in UTF-16, with commas,
// semicolons or spaces between cells, and with quotes, padding, empty rows, a title, comment lines
// or notes to the right of a check. Missing, repeated and reordered lines are damage. A spreadsheet
// that drops the last rows leaves a trace that is not closed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <samebits/audit/manifest/entries.hpp>
#include <samebits/audit/trace/record.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/detail/io/trace/parser.hpp>
#include <samebits/detail/prim/xxh64.hpp>

namespace samebits::SAMEBITS_DETAIL {

struct placed_record {
  audit::trace_record record;
  std::uint64_t line;
};

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::audit {

/// Throws `file_error` if the file cannot be read, and `format_error`, with the file, the line and
/// the cause, where it is damaged. A trace that a crash has cut short is not damaged: it gives its
/// whole records, and is then not `closed()`.
class trace_reader {
 public:
  SAMEBITS_API explicit trace_reader(const std::string& path) : cells_(path) {
    if (!cells_.advance() || !read_manifest()) cells_.refuse("the file ends within its manifest");
  }

  SAMEBITS_API trace_reader(trace_reader&&) = default;
  SAMEBITS_API trace_reader& operator=(trace_reader&&) = default;
  SAMEBITS_API ~trace_reader() = default;

  /// The next record, or nothing after the last.
  [[nodiscard]] SAMEBITS_API std::optional<trace_record> next() {
    return samebits::detail::in_default_mode([&] { return read_next(); });
  }

  /// That of the run that wrote the last record read. It changes where a run was resumed.
  [[nodiscard]] SAMEBITS_API const audit::manifest& manifest() const noexcept { return manifest_; }

  /// The line on which the last record read starts.
  [[nodiscard]] SAMEBITS_API std::uint64_t line() const noexcept { return line_; }

  /// After the last record: whether the writer finished the file.
  [[nodiscard]] SAMEBITS_API bool closed() const noexcept { return closed_; }

  /// After the last record: the line of one more that is incomplete, and otherwise 0.
  [[nodiscard]] SAMEBITS_API std::uint64_t cut_line() const noexcept {
    return cut_record_ != 0 ? cut_record_ : cells_.cut_line();
  }

 private:
  using placed_record = samebits::detail::placed_record;

  SAMEBITS_API std::optional<trace_record> read_next() {
    while (!at_end_ && cells_.advance()) {
      if (cells_.has("manifest")) {
        if (!read_manifest()) break;
      } else if (cells_.has("end")) {
        read_end();
      } else if (cells_.has("unsorted")) {
        read_unsorted();
      } else {
        line_ = cells_.line();
        return read_record("record");
      }
    }
    at_end_ = true;
    if (unsorted_.empty()) return std::nullopt;
    placed_record next = std::move(unsorted_.back());
    unsorted_.pop_back();
    line_ = next.line;
    return std::move(next.record);
  }

  SAMEBITS_API bool read_manifest() {
    std::uint64_t entries = cells_.take_unsigned("manifest");
    cells_.end_line();
    if (entries > trace_limits::manifest_entries) {
      cells_.refuse("the manifest has more than ", trace_limits::manifest_entries, " entries");
    }
    audit::manifest run;
    for (; entries != 0; --entries) {
      if (!cells_.advance()) return false;
      const std::string key = cells_.take_text("key");
      if (run.get(key)) cells_.refuse("the manifest repeats a key");
      run.set(key, cells_.take_text("value"));
      cells_.end_line();
    }
    manifest_ = std::move(run);
    return true;
  }

  SAMEBITS_API void take_count(const char* key) {
    const std::uint64_t stated = cells_.take_unsigned(key);
    if (stated == records_) return;
    cells_.refuse("the line belongs after ", stated, " records, but follows ", records_,
                  ": lines were removed, repeated or reordered");
  }

  SAMEBITS_API void read_end() {
    take_count("end");
    cells_.end_line();
    if (cells_.skip_line()) cells_.refuse("there is text after the end of the trace");
    closed_ = at_end_ = true;
  }

  /// The records of a parallel loop that the writer did not live to sort.
  SAMEBITS_API void read_unsorted() {
    do {
      const std::uint64_t line = cells_.line();
      std::optional<trace_record> record = read_record("unsorted");
      if (record) unsorted_.push_back({std::move(*record), line});
    } while (!at_end_ && cells_.advance());
    at_end_ = true;
    std::sort(unsorted_.begin(), unsorted_.end(), [](const auto& a, const auto& b) {
      return samebits::detail::sorts_before(b.record, a.record);
    });
  }

  SAMEBITS_API std::optional<trace_record> read_record(const char* key) {
    take_count(key);
    trace_record record;
    record.step = cells_.take_unsigned("step");
    record.name = cells_.take_text("name");
    record.type = cells_.take_type();
    record.shape = cells_.take_shape();
    record.digest = cells_.take_unsigned("digest", 16);
    record.min = cells_.take_real("min", samebits::detail::fits_float(record.type));
    record.max = cells_.take_real("max", samebits::detail::fits_float(record.type));
    record.sum = cells_.take_real("sum", false);
    record.nonfinite = cells_.take_unsigned("nonfinite");
    const std::uint64_t first_line = cells_.line();
    if (!cells_.has("data")) {
      cells_.end_line();
    } else if (!read_data(record)) {
      cut_record_ = first_line;
      at_end_ = true;
      return std::nullopt;
    }
    ++records_;
    return record;
  }

  /// Memory grows with the lines that are there, and not with what the shape claims.
  SAMEBITS_API bool read_data(trace_record& record) {
    const std::size_t size = samebits::detail::facts_of(record.type).size;
    const std::size_t count = samebits::detail::element_count(record.shape).value_or(0);
    if (count > trace_limits::data_bytes / size) {
      cells_.refuse("the record keeps more than the limit of ", trace_limits::data_bytes, " bytes");
    }
    std::vector<std::byte>& data = record.data.emplace();
    for (;;) {
      cells_.take_data(size, data);
      cells_.end_line();
      if (data.size() >= count * size) break;
      if (!cells_.advance()) return false;
      if (!cells_.has("from") || cells_.take_unsigned("from") != data.size() / size) {
        cells_.refuse("the data should go on from element ", data.size() / size,
                      ": lines were removed, repeated or reordered");
      }
    }
    if (data.size() != count * size || samebits::detail::xxh64::of(data) != record.digest) {
      cells_.refuse("the data does not have the record's shape and digest");
    }
    return true;
  }

  samebits::detail::trace_parser cells_;
  audit::manifest manifest_;
  std::vector<placed_record> unsorted_;  // the next one last
  std::uint64_t records_ = 0;
  std::uint64_t line_ = 0;
  std::uint64_t cut_record_ = 0;
  bool at_end_ = false;
  bool closed_ = false;
};

}  // namespace samebits::audit
