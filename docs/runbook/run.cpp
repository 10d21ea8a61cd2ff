// The runbook's fixture: three steps of a model, traced.
//
//   run FILE           sums with the library
//   run FILE --faulty  from step 1 on, sums a piece for each thread, as much parallel code does
#include <cstddef>
#include <cstdio>
#include <span>
#include <string_view>
#include <vector>

#include <samebits/algorithm/generate.hpp>
#include <samebits/algorithm/sum.hpp>
#include <samebits/audit/trace.hpp>
#include <samebits/random/uniform.hpp>

namespace sb = samebits;

int main(int argc, char** argv) try {
  if (argc < 2) throw sb::argument_error{"usage: run FILE [--faulty]"};
  const bool faulty = argc > 2 && std::string_view{argv[2]} == "--faulty";
  const sb::context<> ctx{42};
  sb::audit::trace trace{argv[1], sb::audit::manifest_of(ctx)};

  std::vector<float> errors(9000);
  for (int step = 0; step < 3; ++step) {
    sb::generate(ctx, ctx.rng("errors").child(step), sb::uniform<float>{}, errors);
    trace.record(step, "errors", errors);

    const std::size_t pieces = faulty && step >= 1 ? ctx.schedule().concurrency() : 1;
    sb::strict<float> loss = 0;
    for (std::size_t i = 0; i < pieces; ++i) {
      const std::size_t first = errors.size() * i / pieces;
      const std::size_t last = errors.size() * (i + 1) / pieces;
      loss += sb::sum(ctx, std::span{errors}.subspan(first, last - first));
    }
    trace.record(step, "loss", loss);
  }
  trace.close();
  return 0;
} catch (const sb::error& failure) {
  static_cast<void>(std::fprintf(stderr, "%s\n", failure.what()));
  return 2;
}
