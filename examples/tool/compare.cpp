// `samebits compare`: a verdict on two samples, or on two tables of metrics. See
// docs/equivalence.md.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/audit/compare_samples.hpp>
#include <samebits/core/fp_scope.hpp>

#include "commands.hpp"
#include "compare_options.hpp"
#include "read_metrics.hpp"

namespace {

namespace audit = samebits::audit;
namespace stats = samebits::detail::stats;
using audit::verdict;
using examples::input_error;
using tool::quoted_name;

constexpr std::string_view compare_help = R"(Usage: samebits compare [OPTION...] A B

Judges whether two sets of results agree, where their bits cannot. Each file is one
sample, or a table with a row for each seed and a column for each metric: text,
.npy or .npz. Columns are matched by name. One named "seed" is left out, as are
columns of text.

  --margin [NAME=]SIZE[%]  The largest difference of means that does not matter, for
                           one column or all; with %, relative to A's mean. Nothing is
                           called equivalent without one.
  --column NAME            Compare only this column. May be repeated.
  --alpha CHANCE           The accepted chance of a wrong verdict. The default is 0.05.

Exit status: 0 if equivalent or identical, 1 if different, 2 on trouble, and 3 if
inconclusive: no difference was shown, but neither was equivalence.
Limits: 1 GiB for a file, 16 MiB for a line, and 10,000 columns.
)";

std::string decimal(double value, int digits = 6) {
  std::array<char, 32> text{};
  char* const end = text.data() + text.size();
  return {text.data(),
          std::to_chars(text.data(), end, value, std::chars_format::general, digits).ptr};
}

bool is_seed(const std::string& name) {
  return examples::detail::equals_ignoring_case(name, "seed");
}

/// Rows of one seed are not independent, and would make any verdict look surer than it is.
void check_seeds(const tool::metrics& file) {
  for (const tool::metric& column : file.columns) {
    if (!is_seed(column.name)) continue;
    const std::vector<double> seeds = stats::sorted(column.values);
    for (std::size_t i = 1; i < seeds.size(); ++i) {
      // Above 2^53, different seeds may round to one double.
      if (stats::wide{seeds[i]} != seeds[i - 1] || abs(stats::wide{seeds[i]}) >= 0x1p53) continue;
      throw input_error(file.path, "seed " + decimal(seeds[i], 17) +
                                       " has more than one row; keep one result for each seed");
    }
  }
}

const tool::metric& column_of(const tool::metrics& file, const std::string& name) {
  if (const tool::metric* found = file.find(name)) return *found;
  std::string known;
  for (std::size_t i = 0; i < std::min<std::size_t>(file.columns.size(), 20); ++i) {
    known += (i == 0 ? "" : ", ") + quoted_name(file.columns[i].name);
  }
  throw input_error(file.path, "has no column " + quoted_name(name) + ", only " + known +
                                   (file.columns.size() > 20 ? " and more" : "") +
                                   (file.named ? "; choose those to compare with --column"
                                               : ", as it has no header"));
}

/// As `a` spells them. No metric that only one file has is passed over in silence.
std::vector<std::string> names_to_compare(const tool::compare_options& options,
                                          const tool::metrics& a, const tool::metrics& b) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    const std::string& own = column_of(a, name).name;
    static_cast<void>(column_of(b, own));
    if (std::find(names.begin(), names.end(), own) == names.end()) names.push_back(own);
  };
  for (const std::string& name : options.columns) add(name);
  for (const tool::metrics* file : {&a, &b}) {
    for (const tool::metric& column : file->columns) {
      if (options.columns.empty() && !is_seed(column.name)) add(column.name);
    }
  }
  if (names.empty()) throw input_error(a.path, "has no column but the seeds");
  return names;
}

const std::vector<double>& sample_of(const tool::metrics& file, const std::string& name) {
  const std::vector<double>& values = column_of(file, name).values;
  const bool alone = file.columns.size() == 1;
  try {
    stats::check_sample("", alone ? "the sample" : ("column " + quoted_name(name)).c_str(), values);
  } catch (const samebits::argument_error& fault) {
    const std::string cause = fault.what();
    throw input_error(file.path, cause.substr(cause.find(": ") + 2) +
                                     (alone ? "" : "; --column picks the columns to compare"));
  }
  return values;
}

std::string reason(const audit::sample_comparison& result, const audit::comparison_options& how) {
  const std::string margin = how.margin ? "the margin of " + decimal(*how.margin) : "";
  if (result.outcome == verdict::identical) return "the same values in the same order";
  if (result.outcome == verdict::equivalent) return "the means are within " + margin;
  if (result.outcome == verdict::different) {
    return (result.means_differ ? "the means differ" : "the distributions differ") +
           (how.margin ? " by more than " + margin : "");
  }
  return how.margin ? "the data cannot tell whether the means are within " + margin
                    : "no difference was shown, which is not evidence of equivalence";
}

std::string figures(const audit::sample_comparison& result, double alpha) {
  const auto summary = [](const char* label, const audit::sample_summary& x) {
    return label + std::to_string(x.count) + " values, mean " + decimal(x.mean) +
           ", standard deviation " + decimal(x.stddev) + '\n';
  };
  return summary("  A      ", result.a) + summary("  B      ", result.b) + "  A - B  " +
         decimal(result.difference) + ", " + decimal(100 - 200 * alpha, 12) + "% interval " +
         decimal(result.low) + " to " + decimal(result.high) + "\n  p      Welch " +
         decimal(result.welch.p_value, 3) + ", Kolmogorov-Smirnov " +
         decimal(result.ks.p_value, 3) +
         (result.tost ? ", TOST " + decimal(result.tost->p_value, 3) : "") + '\n';
}

/// A metric such as "tensor(0.95)" is text too, and the verdict does not cover it.
std::string skipped_text(const tool::metrics& file) {
  std::string names;
  for (const std::string& name : file.skipped) {
    names.append(names.empty() ? "" : ", ").append(quoted_name(name));
  }
  if (names.empty()) return "";
  return "Not compared, as they are text in " + samebits::detail::printable(file.path) + ": " +
         names + '\n';
}

int run_compare(tool::arguments words) {
  const samebits::fp_scope scope;
  tool::compare_options options = tool::parse_compare_options(words);
  tool::metrics a = tool::read_metrics(options.paths[0]);
  tool::metrics b = tool::read_metrics(options.paths[1]);
  const bool lone = tool::are_lone_samples(a, b);
  if (lone) (a.named ? b : a).columns[0].name = (a.named ? a : b).columns[0].name;
  check_seeds(a);
  check_seeds(b);
  for (tool::margin_option& margin : options.margins) {
    if (margin.column) margin.column = column_of(a, *margin.column).name;
  }

  const std::vector<std::string> names = names_to_compare(options, a, b);
  std::string text;
  verdict worst = verdict::identical;
  bool lacks_margin = false;
  for (const std::string& name : names) {
    const std::vector<double>& x = sample_of(a, name);
    const std::vector<double>& y = sample_of(b, name);
    audit::comparison_options how{.alpha = options.alpha, .metrics = names.size()};
    if (const tool::margin_option* margin = options.margin_for(name)) {
      const stats::wide unit = margin->percent ? abs(stats::moments_of(x).mean) / 100 : 1;
      if (unit == 0) {
        throw input_error(a.path, "the mean of " + quoted_name(name) +
                                      " is 0, so give its margin without a per cent sign");
      }
      how.margin = (unit * margin->size).value();
    }
    const audit::sample_comparison result = audit::compare_samples(x, y, how);
    worst = std::max(worst, result.outcome);
    lacks_margin = lacks_margin || (result.outcome == verdict::inconclusive && !how.margin);
    if (!lone) text += (a.named ? "" : "column ") + samebits::detail::printable(name) + ": ";
    text.append(verdict_name(result.outcome)).append(" (").append(reason(result, how));
    text.append(")\n").append(figures(result, options.alpha)) += '\n';
  }

  if (options.columns.empty()) text += skipped_text(a) + skipped_text(b);
  text.append("Verdict: ").append(verdict_name(worst)) += '.';
  if (worst == verdict::inconclusive) {
    text += lacks_margin ? " To test for equivalence, state the difference that would matter with "
                           "--margin."
                         : " More runs would narrow the interval.";
  }
  text += '\n';
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout));
  return worst == verdict::different ? 1 : worst == verdict::inconclusive ? 3 : 0;
}

}  // namespace

tool::command tool::compare_command() {
  return {"compare", "Judge two samples, or two sets of per-seed metrics, whose bits cannot match",
          compare_help, run_compare};
}
