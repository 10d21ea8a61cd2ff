#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string>
#include <vector>

#include <samebits/audit/diff.hpp>
#include <samebits/audit/trace.hpp>

#include "support/data.hpp"
#include "trace/files.hpp"

namespace trace_diff_test {
namespace {

namespace audit = samebits::audit;
using test::scratch_file;
using floats = std::vector<float>;

TEST_CASE("diff names the first record, its element and the manifests' differences") {
  const auto write = [](const scratch_file& file, const floats& w, const char* threads, bool keep) {
    audit::trace trace{file.path(), audit::manifest{}.set("threads", threads)};
    trace.record(6, "w", floats{1, 2});
    trace.record(7, "w\n", w, {.shape = {2, w.size() / 2}, .keep_data = keep});
    trace.record(8, "loss", w[2]);
  };
  const scratch_file a;
  const scratch_file b;
  const auto report = [&] {
    const std::string text = to_string(audit::diff_traces(a.path(), b.path()));
    return test::replaced(test::replaced(text, a.path(), "A"), b.path(), "B");
  };
  write(a, {0, 1, 2, 4}, "1", true);
  write(b, {0, 1, 2, 4}, "1", false);
  CHECK(report() == "Same bits in 3 records.\n");

  write(b, {0, 1, 0x1.000002p1f, 0x1.fffffap1f}, "8", true);
  const std::string text = report();
  CHECK(text.starts_with("First difference: step 7, \"w\\n\"\n  A:5: float32 [2, 2], digest "));
  CHECK(text.ends_with(R"(
  elements that differ: 2 of 4
  first is element 2 [1, 0]: 2 (0x40000000) -> 2.0000002 (0x40000001), 1 ulp
  furthest is element 3 [1, 1]: 4 (0x40800000) -> 3.9999993 (0x407ffffd), 3 ulps
Records that agree before it: 1. That differ in all: 2 of 3.

The manifests differ.
Cannot change bits:
  threads: 1 -> 8 (decides only the time taken)
That does not explain it. Look for other input or code, or for a result that follows the
threads' number or timing.
)"));

  write(b, {0, 1, 2, 5}, "1", false);
  CHECK(report().find("keep this record's data in both runs") != std::string::npos);
  write(b, {0, 1, 2, 4, 0, 0}, "1", true);
  CHECK(report().find("the records differ in shape\n") != std::string::npos);
}

TEST_CASE("diff's memory does not grow with the number of records" *
          doctest::skip(test::thrift != 1)) {  // the sanitizers hold on to freed memory
  const scratch_file file;
  audit::trace trace{file.path(), {}};
  for (int step = 0; step < 50'000; ++step) trace.record(step, std::string(200, 'x'), step);
  trace.close();
  const pid_t child = fork();  // for a peak of its own
  if (child == 0) {
    rusage before{};
    rusage after{};
    getrusage(RUSAGE_SELF, &before);
    const bool same = audit::diff_traces(file.path(), file.path()).agreeing == 50'000;
    getrusage(RUSAGE_SELF, &after);
    _exit(same && after.ru_maxrss - before.ru_maxrss < 8192 ? 0 : 1);  // KiB; the file has 17 MB
  }
  int status = 1;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
}

}  // namespace
}  // namespace trace_diff_test
