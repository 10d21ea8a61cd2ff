// What `samebits --help` and `samebits COMMAND --help` print.
#pragma once

namespace tool::help {

inline constexpr const char* overview = R"(Usage: samebits COMMAND [ARGUMENT...]

  doctor    Check this build and this machine, with a remedy for each finding
  diff      Find where two traces, or two files of arrays, differ
  compare   Judge two samples, or two sets of per-seed metrics, whose bits cannot match

'samebits COMMAND --help' tells more, and 'samebits --version' the release.
)";

inline constexpr const char* doctor = R"(Usage: samebits doctor [--strict] [--device]

Prints the manifest, checks a pinned answer of every definition on each instruction
set and on the GPU, and probes whether plain arithmetic is fused, reassociated,
approximated or flushed. Each finding comes with a remedy.

The probes see the flags that this program was built with. For your own flags, call
samebits::audit::self_test() in your own program.

  --strict   Fail on any finding, also one about plain arithmetic.
  --device   Do not pass without a GPU to test.

Exit status: 0 if the library's answers are right, 1 if not, 2 on trouble, and 77
(which test runners take for "skipped") if --device finds no GPU.
)";

inline constexpr const char* diff = R"(Usage: samebits diff [OPTION...] A B

Compares the bits in two traces, or in two .npy, .npz or .safetensors files. For traces it
names the first record that differs and lists the manifests' differences. For arrays it lists
each that differs. Where the data is there, it gives the element and the distance in ulps. A
trace may be -, for standard input. A model's folder stands for its safetensors, also in shards.

  --from-step N   leave out the records of steps before N
  -q, --quiet     print nothing but errors

Exit status: 0 if they are the same, 1 if they differ, 2 on trouble.
)";

inline constexpr const char* compare = R"(Usage: samebits compare [OPTION...] A B

Judges whether two sets of results agree, where their bits cannot. Each file is one
sample, or a table with a row for each seed and a column for each metric: text, JSON
Lines, .npy or .npz. Columns are matched by name. Those of indices, clocks or text are
left out, and listed.

  --margin [NAME=]SIZE[%]  The largest difference of means that does not matter, for
                           one column or all; with %, relative to A's mean. Nothing is
                           called equivalent without one.
  --column NAME[=OTHER]    Compare only this column, with B's column OTHER if that is
                           given. May be repeated.
  --alpha CHANCE           The accepted chance of a wrong verdict. The default is 0.05.

Exit status: 0 if equivalent or identical, 1 if different, 2 on trouble, and 3 if
inconclusive: no difference was shown, but neither was equivalence.
Limits: 1 GiB for a file, 16 MiB for a line, and 10,000 columns.
)";

}  // namespace tool::help
