#include <doctest/doctest.h>

#include <string>

#include <samebits/audit/manifest.hpp>
#include <samebits/context.hpp>
#include <samebits/simd/isa.hpp>

#include "support/environment.hpp"
#include "support/fp_modes.hpp"

namespace trace_manifest_test {
namespace {

namespace sb = samebits;
namespace audit = samebits::audit;

struct own_engine : sb::philox4x32 {};

TEST_CASE("a manifest describes the context and the calling thread") {
  const audit::manifest plain = audit::manifest_of();
  const test::in_mode scope{test::fp_modes[3]};
  const audit::manifest run =
      audit::manifest_of(sb::context<own_engine, sb::exact, sb::threads>{-1, sb::threads{77}});
  CHECK(run.get("seed") == "18446744073709551615");
  CHECK(run.get("engine") == "own_engine");
  CHECK(run.get("reduction") == "exact");
  CHECK(run.get("schedule") == "threads");
  CHECK(run.get("isa") == sb::isa_name(sb::active_isa()));
  CHECK(run.get("fp.rounding") == "down");
  CHECK(run.get("fp.subnormals") == "flushed");
  CHECK(to_string(plain).starts_with("library  "));

  std::string found;
  for (const audit::manifest_difference& difference : diff_manifests(plain, run)) {
    found += difference.key + std::to_string(static_cast<int>(difference.impact)) + ' ';
  }
  CHECK(found == "seed2 engine2 reduction2 fp.rounding1 fp.subnormals1 threads0 ");
}

TEST_CASE("threads can change bits only under a reduction that is not reproducible") {
  const auto impact_of_threads = [] {
    using atomic = sb::context<sb::philox4x32, sb::fast_atomic>;
    return diff_manifests(audit::manifest_of(atomic{sb::threads{1}}),
                          audit::manifest_of(atomic{sb::threads{2}}))
        .at(0)
        .impact;
  };
  CHECK(impact_of_threads() == audit::impact::results);
  sb::enable_determinism();
  CHECK(impact_of_threads() == audit::impact::none);
  sb::enable_determinism(false);
  CHECK(to_string(diff_manifests({}, audit::manifest{}.set("cpus", "\x1b"))) ==
        "Can change bits:\n  cpus: (not set) -> \\x1b (is the program's own entry, so it may "
        "matter)\n");
}

TEST_CASE("a program's own key can change bits, whatever it starts with") {
  const auto impact_of = [](const char* key) {
    return diff_manifests({}, audit::manifest{}.set(key, "1")).at(0).impact;
  };
  for (const char* key : {"schedule.warmup", "library.data", "env.name", "fp.bits", "cuda"}) {
    CAPTURE(key);
    CHECK(impact_of(key) == audit::impact::results);
  }
  for (const char* key : {"env.MKL_CBWR", "cuda.runtime", "cuda.driver", "cuda.device",
                          "cuda.architecture", "cuda.multiprocessors"}) {
    CAPTURE(key);
    CHECK(impact_of(key) == audit::impact::own_code);
  }
  CHECK(impact_of("env.SAMEBITS_ISA") == audit::impact::none);
}

TEST_CASE_WITH_ENVIRONMENT("MKL_CBWR=AVX2") {
  CHECK(audit::manifest_of().get("env.MKL_CBWR") == "AVX2");
  CHECK(!audit::manifest_of().get("env.PATH"));
}

}  // namespace
}  // namespace trace_manifest_test
