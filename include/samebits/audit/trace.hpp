// Records named values, so that two runs can be compared step by step.
//
// A trace that another writer has open is refused. A name is any bytes, and `char` and `wchar_t`
// count as unsigned. An operator of a scan needs an `unordered` scope, like another library's loop.
// Sorted records stay in memory until the next ordered one, `flush` or `close`. A pipe gets them
// only then, and a crash while they are being rewritten in order can lose them.
//
// `resume_at` starts a missing file, and leaves the old one untouched if it fails. If the manifest
// has changed, the file gets a second one.
//
// On one core of an AMD EPYC, with GCC 12 at -O2, recording a million single floats takes 2.0 s and
// 189 MB, and an array without its data 2.6 ns for each float. `samebits diff` of two traces of a
// million records takes 2.4 s and 3 MB of memory.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/algorithm/digest.hpp>
#include <samebits/audit/manifest.hpp>
#include <samebits/audit/trace/reader.hpp>
#include <samebits/audit/trace/record.hpp>
#include <samebits/context.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/tasks.hpp>
#include <samebits/detail/io/trace/summary.hpp>
#include <samebits/detail/io/trace/writer.hpp>
#include <samebits/schedule/sequential.hpp>

namespace samebits::program_state {

SAMEBITS_PROGRAM_WIDE std::atomic<std::uint64_t> numbered_threads{0};
SAMEBITS_PROGRAM_WIDE thread_local std::uint64_t thread_number = 0;

}  // namespace samebits::program_state

namespace samebits::SAMEBITS_DETAIL {

/// Null in a program without OpenMP. A weak declaration would weaken the user's own calls too.
__attribute__((weakref("omp_get_level"))) static int openmp_level() noexcept;

/// Unlike a thread's handle, it is not given out again when the thread has ended.
inline std::uint64_t this_thread_number() noexcept {
  std::uint64_t& number = program_state::thread_number;
  if (number == 0) number = ++program_state::numbered_threads;
  return number;
}

/// The calling thread, and how deep in parallel loops it is.
struct call_site {
  std::uint64_t thread = this_thread_number();
  int depth = program_state::loop_depth + (openmp_level != nullptr ? openmp_level() : 0);

  friend bool operator==(const call_site&, const call_site&) = default;
};

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::audit {

struct trace_options {
  /// Records of at most this many elements keep their data.
  std::size_t keep_data_up_to = 16;
  /// Continues the file: it keeps what precedes its first record of this step or a later one.
  std::optional<std::uint64_t> resume_at = std::nullopt;
};

struct record_options {
  /// The extents, the slowest first. By default a range has one, and a single value none.
  std::vector<std::size_t> shape = {};  // NOLINT(readability-redundant-member-init): may be omitted
  /// Overrides `keep_data_up_to`.
  std::optional<bool> keep_data = std::nullopt;
};

/// Writes a trace file. Any thread may record, and a record outlives a crash once the call returns.
///
/// Order: records from the thread that made the trace keep their order. Those from other threads,
///        from within a parallel loop of the library's or OpenMP's, or from the time of an
///        `unordered` scope are sorted among themselves by step, name and contents, up to the next
///        ordered one.
class trace {
 public:
  /// While one lives on the trace's own thread, that thread's records are sorted too. It is for
  /// other libraries' loops, in which that thread takes part.
  using unordered = samebits::detail::in_loop;

  /// An older trace at `path` is replaced, and any other file that is not empty is refused.
  SAMEBITS_API trace(const std::string& path, const manifest& run,
                     const trace_options& options = {})
      : writer_(samebits::detail::in_default_mode(
            [&] { return samebits::detail::trace_writer{path, run, options.resume_at}; })),
        keep_data_up_to_(options.keep_data_up_to) {}

  /// Closes the file, but does not mark it complete if an exception is ending the run.
  SAMEBITS_API ~trace() {
    if (open_) finish(std::uncaught_exceptions() <= exceptions_);
  }

  trace(const trace&) = delete;
  trace& operator=(const trace&) = delete;

  /// Records a range in the context's memory. The record does not depend on the context. On the
  /// GPU the call waits for the stream.
  template <any_context Context, integer Step, indexed_range X>
    requires traceable<element_t<X>>
  SAMEBITS_API void record(const Context& ctx, Step step, std::string_view name, X&& x,
                           record_options options = {}) {
    const samebits::detail::executor_for<Context> on{ctx.schedule(), call};
    const auto elements = samebits::detail::read_only(on.view(x, "x"));
    if (options.shape.empty()) options.shape = {elements.size()};
    add(on, samebits::detail::checked_size(call, "the step", step), name, elements,
        std::move(options));
  }

  /// Records a single value of the host's.
  template <any_context Context, integer Step, traceable T>
  SAMEBITS_API void record(const Context& /*ctx*/, Step step, std::string_view name, T value,
                           record_options options = {}) {
    add(samebits::detail::executor{call}, samebits::detail::checked_size(call, "the step", step),
        name, range_view<const T*>{&value, 1}, std::move(options));
  }

  /// Records a single value, or a range in host memory.
  template <integer Step, class X>
    requires traceable<std::remove_cvref_t<X>> || traceable<element_t<X>>
  SAMEBITS_API void record(Step step, std::string_view name, X&& x, record_options options = {}) {
    record(context<philox4x32, fixed_tree, sequential>{}, step, name, x, std::move(options));
  }

  /// Ends a run of sorted records, and waits until the file would survive a loss of power. Call it
  /// outside parallel loops.
  SAMEBITS_API void flush() {
    with_writer([&] {
      writer_.settle();
      writer_.sync();
    });
  }

  /// Marks the file complete. Unlike the destructor, it reports a failure.
  SAMEBITS_API void close() {
    const std::lock_guard lock{mutex_};
    if (open_) finish(true);
    writer_.check();
  }

 private:
  static constexpr const char* call = "audit::trace::record";

  template <class Executor, class Iterator>
  SAMEBITS_API void add(const Executor& on, std::uint64_t step, std::string_view name,
                        const range_view<Iterator>& x, record_options options) {
    using element = std::remove_cv_t<std::iter_value_t<Iterator>>;
    trace_record made =
        start(step, name, samebits::detail::element_type_of<element>(), x.size(), options);
    samebits::detail::record_summary summary{made};
    hash_elements(on, x, summary);
    summary.finish();
    store(made);
  }

  [[nodiscard]] SAMEBITS_API trace_record start(std::uint64_t step, std::string_view name,
                                                element_type type, std::size_t count,
                                                record_options& options) const {
    using samebits::detail::fail;
    using samebits::detail::printable;
    if (name.size() > trace_limits::name_bytes) {
      fail(call, "the name has ", name.size(), " bytes; the limit is ", trace_limits::name_bytes);
    }
    if (options.shape.size() > trace_limits::rank) {
      fail(call, "\"", printable(name), "\" has more than ", trace_limits::rank, " extents");
    }
    if (samebits::detail::element_count(options.shape) != count) {
      fail(call, "\"", printable(name), "\" has ", count, " elements, but its shape is ",
           samebits::detail::joined(options.shape, "x"));
    }
    trace_record made;
    made.step = step;
    made.name = name;
    made.type = type;
    made.shape = std::move(options.shape);
    const std::size_t size = samebits::detail::facts_of(type).size;
    const std::size_t most = trace_limits::data_bytes / size;
    if (options.keep_data.value_or(count <= samebits::detail::smaller(keep_data_up_to_, most))) {
      if (count > most) {
        fail(call, "\"", printable(name), "\" is too large to keep; the limit is ",
             trace_limits::data_bytes, " bytes");
      }
      made.data.emplace().reserve(count * size);
    }
    return made;
  }

  SAMEBITS_API void store(trace_record& made) {
    with_writer([&] {
      if (samebits::detail::call_site{} == home_) {
        writer_.add(made);
      } else {
        writer_.add_unsorted(std::move(made));
      }
    });
  }

  template <class Use>
  SAMEBITS_API void with_writer(const Use& use) {
    const std::lock_guard lock{mutex_};
    if (!open_) samebits::detail::fail(samebits::detail::trace_call, "the trace is closed");
    samebits::detail::in_default_mode(use);
    writer_.check();
  }

  SAMEBITS_API void finish(bool complete) {
    open_ = false;
    samebits::detail::in_default_mode([&] { writer_.close(complete); });
  }

  std::mutex mutex_;
  samebits::detail::trace_writer writer_;
  std::size_t keep_data_up_to_;
  samebits::detail::call_site home_;
  int exceptions_ = std::uncaught_exceptions();
  bool open_ = true;
};

}  // namespace samebits::audit
