#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include <samebits/algorithm/for_each.hpp>
#include <samebits/algorithm/reduce.hpp>
#include <samebits/algorithm/transform.hpp>
#include <samebits/algorithm/transform_reduce.hpp>
#include <samebits/algorithm/while_loop.hpp>
#include <samebits/audit/diff.hpp>
#include <samebits/audit/trace.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/schedule/shuffled.hpp>

#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/fp_modes.hpp"
#include "trace/files.hpp"

namespace trace_writer_test {
namespace {

namespace sb = samebits;
namespace audit = samebits::audit;
using test::message_of;
using test::scratch_file;
using floats = std::vector<float>;

std::string names_in(const scratch_file& file) {
  std::string names;
  for (const audit::trace_record& record : test::records_of(file.path()))
    names += record.name + ' ';
  return names;
}

void write_version1(const std::string& path) {
  audit::manifest run;
  run.set("library", "0.1.0").set("seed", "18446744073709551615");
  run.set("cpu", "Some CPU, \"fast\"").set("data set", "");
  constexpr float infinity = std::numeric_limits<float>::infinity();
  std::vector<std::uint32_t> squares(300);
  for (std::uint32_t i = 0; i < squares.size(); ++i) squares[i] = i * i;
  std::vector<std::int16_t> ramp(3000);
  std::iota(ramp.begin(), ramp.end(), std::int16_t{-1000});

  audit::trace trace{path, run};
  trace.record(0, "loss", sb::strict<float>{0.1f});
  trace.record(0, "weights", floats{1e30f, 1, -1e30f, 0.25f, infinity, 1e-45f}, {.shape = {2, 3}});
  trace.record(0, "tab\there\r\nnew line, \"quoted\"; 50% = \u635f\u5931 \U0001F600",
               std::array{5e-324, -0.0, 0.0, std::numeric_limits<double>::quiet_NaN()});
  trace.record(1, "=SUM(A1)", std::array<std::int64_t, 3>{INT64_MIN, INT64_MAX, -7});
  trace.record(1, "", floats{});
  trace.record(1, {"\xff\0", 2}, std::vector<bool>{true, false, true});
  trace.record(1, "half", std::array{sb::half{65504}, sb::half{-0.5}});
  trace.record(1, "1/2", std::array{sb::bfloat16{1}, sb::bfloat16{-3}});
  trace.record(2, "kept", squares, {.keep_data = true});
  trace.record(2, "not kept", ramp);
  trace.record(UINT64_MAX, "overflow", std::array{1.7e308, 1.7e308});
}

// The fixture was made by a separate program in Python, with xxHash, NumPy and exact fractions.
TEST_CASE("the writer gives the version 1 fixture, on any instruction set and in any mode") {
  const scratch_file file{"samebits-trace=0\nan older trace, which is replaced"};
  for (const sb::isa set : sb::all_isas) {
    const sb::isa before = sb::limit_isa(set);
    for (const test::fp_mode& mode : test::fp_modes) {
      const test::in_mode scope{mode};
      write_version1(file.path());
      CHECK(file.text() == test::contents_of(test::version1_trace));
    }
    sb::limit_isa(before);
  }
}

TEST_CASE("any name, and any statistic, comes back as written") {
  const scratch_file file;
  test::dice roll{5};
  std::vector<std::string> names{std::string(audit::trace_limits::name_bytes, '\n')};
  while (names.size() < 300) {
    for (char& c : names.emplace_back(roll.size(6), ' ')) c = static_cast<char>(roll.next());
  }
  const floats narrow = test::full_range<float>(names.size());
  const std::vector<double> wide = test::full_range<double>(names.size());
  {
    audit::trace trace{file.path(), {}};
    for (std::size_t i = 0; i < names.size(); ++i) {
      trace.record(i, names[i], narrow[i]);
      trace.record(i, names[i], wide[i]);
    }
  }
  const std::vector<audit::trace_record> records = test::records_of(file.path());
  REQUIRE(records.size() == 2 * names.size());
  for (std::size_t i = 0; i < records.size(); ++i) {
    const double value = i % 2 == 0 ? static_cast<double>(narrow[i / 2]) : wide[i / 2];
    CHECK(records[i].name == names[i / 2]);
    CHECK((records[i].min == value && records[i].max == value && records[i].sum == value));
  }
}

/// Records in program order around a loop, which `loop(count, body)` runs.
template <class Loop>
std::string traced_with(const Loop& loop) {
  const scratch_file file;
  audit::trace trace{file.path(), {}};
  for (int step = 0; step < 3; ++step) {
    trace.record(step, "z before", 1.0f);
    loop(200, [&](std::size_t i) {
      trace.record(step, "part " + std::to_string(i % 7), static_cast<float>(i));
    });
    trace.record(step, "a after", 2.0f);
  }
  trace.close();
  CHECK(names_in(file).starts_with("z before part 0 part 0 "));
  CHECK(names_in(file).ends_with(" part 6 a after "));
  return file.text();
}

TEST_CASE("thread timing does not change the order") {
  const auto under = [](auto schedule) {
    return traced_with([&](int count, const auto& body) {
      sb::for_each(sb::context<sb::philox4x32, sb::exact, decltype(schedule)>{schedule}, count,
                   body);
    });
  };
  const std::string expected = under(sb::threads{1});
  for (int trial = 0; trial < 4; ++trial) {
    CHECK(under(sb::threads{2 + trial}) == expected);
    CHECK(under(sb::shuffled{trial}) == expected);
  }
  CHECK(traced_with([](std::size_t count, const auto& body) {
          const audit::trace::unordered scope;
          std::thread other{[&] {
            for (std::size_t i = 0; i < count; i += 2) body(i);
          }};
          for (std::size_t i = 1; i < count; i += 2) body(i);
          other.join();
        }) == expected);
#if defined(_OPENMP)
  for (const int team : {1, 3}) {
    const auto loop = [&](std::size_t count, const auto& body) {
#pragma omp parallel for num_threads(team) schedule(dynamic)
      for (std::size_t i = 0; i < count; ++i) body(i);
    };
    CHECK(traced_with(loop) == expected);
  }
#endif
}

TEST_CASE("callables' records are sorted even where the calling thread makes them all") {
  const sb::context<> alone{sb::threads{1}};
  const scratch_file file;
  audit::trace trace{file.path(), {}};
  const auto noted = [&](int i) {
    trace.record(0, std::to_string(i), 0);
    return i;
  };
  std::array values{2, 1};
  sb::transform(alone, values, values, noted);
  trace.record(0, "|", 0);
  CHECK(sb::transform_reduce(alone, values, 0, sb::plus{}, noted) == 3);
  trace.record(0, "|", 0);
  const auto noted_sum = [&](int a, int b) { return noted(a) + b; };
  CHECK(sb::reduce(alone, values, 1, noted_sum) == 4);
  trace.record(0, "|", 0);
  int state = 2;
  sb::while_loop(
      alone, alone.rng("loop"), [](int left) { return left != 0; },
      [](std::size_t, sb::rng<>) { return 1; },
      [&](int& left, int done) { left = noted(left) - done; }, state);
  trace.close();
  CHECK(names_in(file) == "1 2 | 1 2 | 1 2 | 1 2 ");
}

TEST_CASE("a later thread is not taken for the one that made the trace") {
  const scratch_file file;
  std::optional<audit::trace> trace;
  std::thread{[&] { trace.emplace(file.path(), audit::manifest{}); }}.join();
  std::thread{[&] {  // the system gives it the handle of the first
    for (const char* name : {"b", "a"}) trace->record(0, name, 0);
  }}
      .join();
  trace.reset();
  CHECK(names_in(file) == "a b ");
}

TEST_CASE("flush ends a sorted run, and a trace made inside a loop keeps program order") {
  const scratch_file file;
  sb::sequential{}.for_each(1, [&](std::size_t) {
    audit::trace trace{file.path(), {}};
    trace.record(0, "z", 0);
    trace.record(0, "y", 0);
    const audit::trace::unordered scope;
    trace.record(1, "c", 0);
    trace.record(0, "d", 0);
    trace.flush();
    trace.record(0, "b", 0);
    trace.record(0, "a", 0);
  });
  CHECK(names_in(file) == "z y d c a b ");
}

TEST_CASE("every record survives a crash, also within a loop") {
  const scratch_file file;
  const pid_t child = fork();
  if (child == 0) {
    audit::trace trace{file.path(), {}};
    trace.record(0, "z", 0);
    const audit::trace::unordered scope;
    for (const char* name : {"b", "c", "a"}) trace.record(0, name, 0);
    static_cast<void>(std::raise(SIGKILL));
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(WIFSIGNALED(status));
  CHECK(names_in(file) == "z a b c ");
  CHECK(!audit::diff_traces(file.path(), file.path()).a.closed);

  CHECK(message_of([&] {
          const audit::trace trace{file.path(), {}};
          throw sb::argument_error{"the run failed"};
        }) == "the run failed");
  CHECK(!audit::diff_traces(file.path(), file.path()).a.closed);
}

TEST_CASE("a trace on standard output follows what is there") {
  const scratch_file log{"# earlier\n"};
  const pid_t child = fork();
  if (child == 0) {
    const int file = open(log.path().c_str(), O_WRONLY | O_APPEND);
    if (file < 0 || dup2(file, STDOUT_FILENO) < 0) _exit(1);
    write_version1("/dev/stdout");
    _exit(0);
  }
  REQUIRE(waitpid(child, nullptr, 0) == child);
  CHECK(log.text() == "# earlier\n" + test::contents_of(test::version1_trace));
}

void run_steps(const scratch_file& file, std::uint64_t first, std::uint64_t last,
               const char* cpu = "one") {
  audit::trace trace{file.path(), audit::manifest{}.set("cpu", cpu), {1000, first}};
  for (std::uint64_t step = first; step < last; ++step) {
    trace.record(step, "w", test::order_sensitive<float>(300, step));
    trace.record(step, "loss", step);
  }
}

TEST_CASE("a resumed run writes the file of an uninterrupted one") {
  const scratch_file whole;
  run_steps(whole, 0, 5);
  const std::string text = whole.text();
  const std::size_t step3 = text.find("record=6");
  for (const std::size_t length : {step3, step3 + 20, step3 + 2300, text.size()}) {
    const scratch_file crashed{test::replaced(text.substr(0, length), "\n", ",,\r\n")};
    run_steps(crashed, 3, 5);
    CHECK(crashed.text() == text);
  }

  const scratch_file moved{text};
  run_steps(moved, 2, 5, "other");
  run_steps(moved, 4, 5, "other");
  const audit::trace_difference found = audit::diff_traces(whole.path(), moved.path());
  CHECK((found.same && found.agreeing == 10 && found.manifests.size() == 1));
  CHECK(audit::trace_reader{moved.path()}.manifest().get("cpu") == "one");

  const scratch_file late;
  run_steps(late, 3, 5);
  CHECK(!audit::diff_traces(whole.path(), late.path()).same);
  CHECK(audit::diff_traces(whole.path(), late.path(), {.from_step = 3}).agreeing == 4);

  const std::string damage = test::replaced(text, "step=1", "step=0");
  const scratch_file damaged{damage};
  CHECK(message_of<sb::format_error>([&] {
          run_steps(damaged, 3, 5);
        }).ends_with(":7: the line was changed or damaged: its check does not match"));
  CHECK(damaged.text() == damage);
}

TEST_CASE("resuming keeps a link and the permissions, and leaves other files alone") {
  const test::scratch_folder folder;
  const std::string text = test::contents_of(test::version1_trace);
  const std::string path = folder.with("run", text);
  const std::string link = folder / "latest";
  const std::string neighbour = folder.with("latest.resuming", "notes");
  REQUIRE((chmod(path.c_str(), 0600) == 0 && symlink("run", link.c_str()) == 0));
  audit::trace resumed{link, {}, {.resume_at = 1}};
  CHECK(message_of<sb::file_error>([&] {
          audit::trace{path, {}}.close();
        }).ends_with("give each process a file of its own"));
  resumed.record(1, "new", 0);
  resumed.close();
  CHECK(test::records_of(path).size() == 4);
  struct stat facts{};
  CHECK((stat(link.c_str(), &facts) == 0 && (facts.st_mode & 0777) == 0600));

  const std::string damaged = folder.with("damaged", test::replaced(text, "=loss", "=lost"));
  CHECK_THROWS_AS((audit::trace{damaged, {}, {.resume_at = 1}}), sb::format_error);
  CHECK(folder.file_count() == 4);
  CHECK(test::contents_of(neighbour) == "notes");
}

TEST_CASE("a trace replaces no file but a trace") {
  for (const std::string& text : {std::string{"a,b\n1,2\n"}, std::string(9000, '\0') + "data"}) {
    const scratch_file other{text};
    CHECK(
        message_of<sb::file_error>([&] {
          audit::trace{other.path(), {}}.close();
        }).ends_with(": it holds something other than a trace; remove it or choose another path"));
    CHECK(other.text() == text);
  }
  std::string wide = "\xff\xfe";
  for (const char c : std::string{"Title\r\n\"samebits-trace=1\",,"}) (wide += c) += '\0';
  for (const std::string& text : {wide, std::string{"samebits-tr"}}) {
    const scratch_file older{text};
    audit::trace{older.path(), {}}.close();
    CHECK(older.text().starts_with("samebits-trace=1\nmanifest=0"));
  }
}

TEST_CASE("the writer's errors name the cause, and lose nothing") {
  const scratch_file file;
  audit::trace trace{file.path(), {}};
  const std::string call = "samebits::audit::trace::record: ";
  trace.record(0, "first", 0);
  CHECK(message_of([&] { trace.record(-1, "x", 0); }) == call + "the step is negative: -1");
  CHECK(message_of([&] { trace.record(0, "x", floats(5), {.shape = {2, 3}}); }) ==
        call + "\"x\" has 5 elements, but its shape is 2x3");
  CHECK(message_of([&] { trace.record(0, "x", 0, {.shape = std::vector<std::size_t>(33, 1)}); }) ==
        call + "\"x\" has more than 32 extents");
  CHECK(message_of([&] { trace.record(0, std::string(4097, 'x'), 0); }) ==
        call + "the name has 4097 bytes; the limit is 4096");
  CHECK(message_of([&] {
          audit::trace{file.path(), audit::manifest{}.set("k", std::string(4096, 'v'))}.close();
        }).ends_with("the manifest's entry k is longer than the limit of 4096 bytes"));
  const auto opening = [](const std::string& path) {
    return message_of<sb::file_error>([&] { audit::trace{path, {}}.close(); });
  };
  CHECK(opening(file.path()).ends_with("; give each process a file of its own"));
  CHECK(opening(file.path() + "/x").ends_with("/x: Not a directory"));
  CHECK(opening("/dev/full").ends_with("cannot write /dev/full: No space left on device"));
  trace.record(0, "second", 0);
  trace.close();
  CHECK(message_of([&] { trace.record(0, "x", 0); }).ends_with("the trace is closed"));
  CHECK(names_in(file) == "first second ");
}

}  // namespace
}  // namespace trace_writer_test
