// Checks the library, and the caller's own arithmetic, as this file is compiled.
//
// There are 62 answers: one for each definition of the reductions, scans, scatters, matrix product,
// statistics, elementary functions, 16-bit formats, engines and distributions, and for each
// framework's streams. The first groups run on ordinary, subnormal and extreme data. Functions and
// real distributions run in both precisions, and algorithms in float. The layers of networks and
// MPI have none; test/golden reaches more kernels.
//
// The probes are compiled anew for each file that calls it, so that the linker cannot substitute
// another's: do not call it from an inline function in a header. The kernels are the copies that
// the rest of the program uses. It runs in 0.02 s on an AMD EPYC, and 0.4 s in the PTX simulator.
// Such a file takes 26 CPU seconds to compile with GCC 12 at -O2, 15 at -O1, and 36 with nvcc 13. A
// file that only includes this header compiles none of it.
#pragma once

#include <cstddef>

#include <samebits/audit/self_test/report.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/detail/audit/isa_scope.hpp>
#include <samebits/detail/audit/self_test/algorithms.hpp>
#include <samebits/detail/audit/self_test/formulas.hpp>
#include <samebits/detail/audit/self_test/frameworks.hpp>
#include <samebits/detail/audit/self_test/probes.hpp>
#include <samebits/schedule/schedule.hpp>
#include <samebits/schedule/threads.hpp>

#if defined(__CUDACC__)
#include <samebits/detail/audit/self_test/device.cuh>
#endif

namespace samebits::SAMEBITS_DETAIL::self_test {

template <class Local, class Schedule>
answer_sheet take_test(const Schedule& how) {
  answer_sheet sheet;
  for (std::size_t round = 0; round < rounds; ++round) {
    bench<Schedule> on{how, sheet};
    const floats x = on.input(first_operand<float>(round));
    const floats y = on.input(second_operand<float>());
    real_formula_cases<Local>(on, round, x, y);
    real_formula_cases<Local>(on, round, on.input(first_operand<double>(round)),
                              on.input(second_operand<double>()));
    integer_formula_cases<Local>(on, round, x);
    range_formula_cases(on, round, x);
    sum_cases(on, x, y);
    scatter_cases(on, x, y);
    statistics_cases(on, x, y);
    if (round == 0) framework_cases(on);
  }
  return sheet;
}

template <class Local, class Schedule>
void examine(const Schedule& how, audit::self_test_report& report) {
  const auto take = [&how] { return take_test<Local>(how); };
  if constexpr (is_device_schedule<Schedule>) {
    answer_sheet sheet = in_default_mode(take);
    add_answers(report, "", sheet);
    bench<Schedule> on{how, sheet};
    const auto found = on.template zeros<unsigned>(1);
    samebits::for_each(on.tree, 1, probe_into<Local>{found.data()});
    unsigned symptoms = 0;
    on.read(found, &symptoms);
    add_symptoms(report, true, symptoms);
  } else {
    const isa_scope scope;
    for (const isa set : scope.sets()) {
      limit_isa(set);
      add_answers(report, isa_name(set), in_default_mode(take));
    }
    add_symptoms(report, false, host_symptoms<Local>());
  }
}

}  // namespace samebits::SAMEBITS_DETAIL::self_test

namespace samebits::audit::inline SAMEBITS_ABI {

/// Checks a pinned answer of every definition where `how` runs: on each instruction set of the
/// host, or on the GPU. Then probes what this file's flags, and this thread's floating-point mode,
/// do to plain arithmetic. Each file that calls it compiles a copy of its own.
template <schedule Schedule, class Local = detail::self_test::this_file>
[[nodiscard]] self_test_report self_test(const Schedule& how) {
  self_test_report report;
  detail::self_test::examine<Local>(how, report);
  return report;
}

/// The same on the host and, in a file that nvcc compiles, on the GPU if there is one.
template <class Local = detail::self_test::this_file>
[[nodiscard]] self_test_report self_test() {
  self_test_report report;
  detail::self_test::examine<Local>(threads{}, report);
#if defined(__CUDACC__)
  if (cuda_available()) detail::self_test::examine<Local>(cuda_grid{}, report);
#endif
  return report;
}

}  // namespace samebits::audit::inline SAMEBITS_ABI
