// Turns manifests and records into a trace's lines. One thread uses it at a time.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <samebits/audit/manifest/entries.hpp>
#include <samebits/audit/trace/reader.hpp>
#include <samebits/audit/trace/record.hpp>
#include <samebits/detail/io/trace/cells.hpp>
#include <samebits/detail/io/trace/output.hpp>
#include <samebits/detail/platform/file.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Its calls need the default floating-point mode. After the first failure it writes nothing more,
/// so the file reads as that of a crash, and `check` raises that failure.
class trace_writer {
 public:
  trace_writer(const std::string& path, const audit::manifest& run,
               std::optional<std::uint64_t> resume_at)
      : path_(path), file_((check_limits(run), path)) {
    text_.append(trace_signature).append(trace_version) += '\n';
    line_start_ = text_.size();
    if (resume_at && file_.size() != 0) {
      resume(run, *resume_at);
    } else {
      if (file_.size() != 0) check_replaceable(path);
      note(file_.truncate(0));
      put_manifest(run);
      send();
    }
    check();
  }

  void add(const audit::trace_record& record) {
    settle();
    put_record("record", records_++, record);
    send();
  }

  /// For a record whose order of arrival means nothing. It goes to the file at once, in case of a
  /// crash, and `settle` writes it again in its place.
  void add_unsorted(audit::trace_record record) {
    if (unsorted_.empty()) settled_size_ = file_.size();
    if (file_.regular()) {
      put_record("unsorted", records_ + unsorted_.size(), record);
      send();
    }
    unsorted_.push_back(std::move(record));
  }

  void settle() {
    if (unsorted_.empty() || error_ != 0) return;
    std::sort(unsorted_.begin(), unsorted_.end(), sorts_before);
    note(file_.truncate(settled_size_));
    for (const audit::trace_record& record : unsorted_) put_record("record", records_++, record);
    send();
    unsorted_.clear();
  }

  void sync() noexcept { note(file_.sync()); }

  void close(bool complete) {
    settle();
    if (complete) {
      put("end", std::to_string(records_));
      end_line();
      send();
    }
    note(file_.close());
  }

  void check() const {
    if (error_ == 0) return;
    errno = error_;
    fail_on_file(trace_call, "write", path_);
  }

 private:
  static void check_limits(const audit::manifest& run) {
    using limits = audit::trace_limits;
    if (run.entries().size() > limits::manifest_entries) {
      fail(trace_call, "the manifest has more than ", limits::manifest_entries, " entries");
    }
    for (const audit::manifest::entry& entry : run.entries()) {
      if (entry.key.size() + entry.value.size() <= limits::name_bytes) continue;
      fail(trace_call, "the manifest's entry ", printable(entry.key.substr(0, 40)),
           " is longer than the limit of ", limits::name_bytes, " bytes");
    }
  }

  /// Copies the earlier records to a new file, which then takes the old one's place. So a failure
  /// loses nothing, and it does not matter how the old one was saved.
  void resume(const audit::manifest& run, std::uint64_t step) {
    audit::trace_reader old{path_};
    atomic_file draft{trace_call, path_};
    trace_output other{draft.temporary()};
    file_.swap(other);

    std::optional<audit::manifest> written;
    for (std::optional<audit::trace_record> record; (record = old.next()) && record->step < step;) {
      if (written != old.manifest()) put_manifest(written.emplace(old.manifest()));
      put_record("record", records_++, *record);
    }
    if (written != run) put_manifest(run);
    send();
    check();
    draft.commit();
  }

  void put_manifest(const audit::manifest& run) {
    put("manifest", std::to_string(run.entries().size()));
    end_line();
    for (const audit::manifest::entry& entry : run.entries()) {
      put("key", percent_encoded(entry.key));
      put("value", percent_encoded(entry.value));
      end_line();
    }
  }

  void put_record(std::string_view key, std::uint64_t index, const audit::trace_record& record) {
    put(key, std::to_string(index));
    put("step", std::to_string(record.step));
    put("name", percent_encoded(record.name));
    put("type", facts_of(record.type).name);
    put("shape", record.shape.empty() ? "scalar" : joined(record.shape, "x"));
    put("digest", "");
    append_hex(text_, record.digest, 16);
    put("min", real_text(record.min, fits_float(record.type)));
    put("max", real_text(record.max, fits_float(record.type)));
    put("sum", real_text(record.sum, false));
    put("nonfinite", std::to_string(record.nonfinite));
    if (record.data) put_data(*record.data, facts_of(record.type).size);
    end_line();
  }

  void put_data(const std::vector<std::byte>& data, std::size_t size) {
    put("data", "");
    for (std::size_t i = 0; i < data.size() / size; ++i) {
      if (i != 0 && i * size % data_bytes_per_line == 0) {
        end_line();
        put("from", std::to_string(i));
        put("data", "");
      }
      append_hex(text_, element_bits(data, size, i), 2 * size);
    }
  }

  void put(std::string_view key, std::string_view value) {
    if (text_.size() != line_start_) text_ += '\t';
    text_.append(key).append("=").append(value);
  }

  void end_line() {
    const std::uint64_t sum = check_of(std::string_view{text_}.substr(line_start_));
    append_hex(text_.append(check_key), sum, check_digits);
    text_ += '\n';
    line_start_ = text_.size();
    if (text_.size() >= std::size_t{1} << 20U) send();
  }

  void send() {
    if (error_ == 0) note(file_.append(text_));
    text_.clear();
    line_start_ = 0;
  }

  void note(bool succeeded) noexcept {
    if (!succeeded && error_ == 0) error_ = errno;
  }

  std::string path_;
  trace_output file_;
  std::string text_;  // not yet sent
  std::size_t line_start_ = 0;
  std::uint64_t records_ = 0;
  std::vector<audit::trace_record> unsorted_;
  std::uint64_t settled_size_ = 0;
  int error_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL
