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
#include "margins.hpp"
#include "pairing.hpp"
#include "read_metrics.hpp"
#include "roles.hpp"

namespace {

namespace audit = samebits::audit;
namespace stats = samebits::detail::stats;
using audit::verdict;
using examples::input_error;
using examples::detail::counted;
using tool::quoted_name;

std::string decimal(double value, int digits = 6) {
  std::array<char, 32> text{};
  char* const end = text.data() + text.size();
  return {text.data(),
          std::to_chars(text.data(), end, value, std::chars_format::general, digits).ptr};
}

/// Rows of one seed are not independent, and would make any verdict look surer than it is.
void check_seeds(const tool::metrics& file) {
  for (const tool::column& each : file.columns) {
    if (!tool::is_seed(each)) continue;
    const std::vector<double> seeds = stats::sorted(each.numbers);
    for (std::size_t i = 1; i < seeds.size(); ++i) {
      // Above 2^53, different seeds may round to one double.
      if (stats::wide{seeds[i]} != seeds[i - 1] || abs(stats::wide{seeds[i]}) >= 0x1p53) continue;
      throw input_error(file.path, "seed " + decimal(seeds[i], 17) +
                                       " has more than one row; keep one result for each seed");
    }
  }
}

/// In a long table, as from pandas' melt, one column holds the values of several metrics.
void check_not_long(const tool::metrics& file, const tool::column& values) {
  if (!tool::input::is_one_of(values.name, {"value"})) return;
  for (const tool::column& each : file.columns) {
    if (!tool::input::is_one_of(each.name, {"variable", "metric", "tag", "key"})) continue;
    for (const examples::cell& word : each.words) {
      if (word.text == each.words[0].text) continue;
      throw input_error(file.path, word.line,
                        "column " + quoted_name(values.name) + " holds both " +
                            quoted_name(each.words[0].text) + " and " + quoted_name(word.text) +
                            "; give each a column (pandas: pivot), or pool them with --column");
    }
  }
}

void check_sample(const tool::metrics& file, const tool::column& each) {
  const std::string it = "column " + (file.named ? quoted_name(each.name) : each.name);
  const std::string others =
      file.columns.size() == 1 ? "" : "; --column picks the columns to compare";
  if (!each.words.empty()) {
    const examples::cell& word = each.words[0];
    if (!file.has_rows) throw input_error(file.path, it + " is " + word.text + ", not numbers");
    throw input_error(file.path, word.line,
                      examples::detail::why_not_a_number(word.text, it) + others);
  }
  if (each.numbers.empty()) {
    throw input_error(
        file.path, it + (each.not_finite.empty() ? " is empty" : " has no finite value") + others);
  }
  if (file.rows < 2)
    throw input_error(file.path, "the sample has one value; a test needs at least two");
}

/// Says which rows the figures do not cover.
std::string shortfall(const char* label, const tool::metrics& file, const tool::column& each) {
  std::string text;
  if (file.has_rows && each.filled() < file.rows) {
    text += label + counted(file.rows - each.filled(), "row") + " without a value\n";
  }
  if (each.not_finite.empty()) return text;
  const examples::cell& first = each.not_finite[0];
  return text + label + counted(each.not_finite.size(), "value") + " not finite, first " +
         quoted_name(first.text) +
         (first.line == 0 ? "" : " on line " + std::to_string(first.line)) + '\n';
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

struct judgement {
  verdict outcome;
  std::string reason;
  std::string figures;
  std::string_view advice = {};  // NOLINT(readability-redundant-member-init): if inconclusive
};

bool is_constant(const std::vector<double>& values) {
  return std::all_of(values.begin(), values.end(),
                     [&](double x) { return stats::wide{x} == values[0]; });
}

std::optional<double> margin_size(const tool::margin_option* margin, const tool::metrics& a,
                                  const tool::column& x) {
  if (margin == nullptr) return std::nullopt;
  const stats::wide unit = margin->percent ? abs(stats::moments_of(x.numbers).mean) / 100 : 1;
  if (unit == 0) {
    throw input_error(a.path, "the mean of " + quoted_name(x.name) +
                                  " is 0, so give its margin without a per cent sign");
  }
  return (unit * margin->size).value();
}

judgement judge(const tool::metrics& a, const tool::column_pair& pair,
                const tool::margin_option* margin, audit::comparison_options how) {
  const std::vector<double>& x = pair.a->numbers;
  const std::vector<double>& y = pair.b->numbers;
  if (!pair.a->not_finite.empty() && tool::has_same_values(*pair.a, *pair.b))
    return {verdict::identical, "the same values in the same order", ""};
  const bool constants = is_constant(x) && is_constant(y);
  const stats::wide distance = abs(stats::wide{x[0]} - y[0]);
  if (constants && distance == 0)
    return {verdict::identical, "every value is " + decimal(x[0]), ""};
  if (x.size() < 2 || y.size() < 2) {
    return {verdict::inconclusive, "a test needs two values on each side",
            "  A      " + counted(x.size(), "value") + ", the first " + decimal(x[0]) +
                "\n  B      " + counted(y.size(), "value") + ", the first " + decimal(y[0]) + '\n',
            " Add runs, or choose the other columns with --column."};
  }
  how.margin = margin_size(margin, a, *pair.a);
  if (constants) {
    const bool is_near = how.margin && distance < *how.margin;
    return {is_near ? verdict::equivalent : verdict::different,
            "always " + decimal(x[0], 17) + " in A and " + decimal(y[0], 17) + " in B" +
                (how.margin ? (is_near ? ", within" : ", not within") +
                                  (" the margin of " + decimal(*how.margin))
                            : ""),
            ""};
  }
  const audit::sample_comparison result = stats::judge(x, y, how);
  return {result.outcome, reason(result, how), figures(result, how.alpha),
          how.margin
              ? " More runs would narrow the interval."
              : " To test for equivalence, state the difference that would matter with --margin."};
}

std::string guess_of_header(const tool::metrics& file) {
  if (file.guessed_header == 0) return "";
  return samebits::detail::printable(file.path) + ':' + std::to_string(file.guessed_header) +
         " is read as pandas' numbers for the columns; if it is data, put a header above it\n";
}

}  // namespace

int tool::run_compare(const compare_request& request) {
  const samebits::fp_scope scope;
  const double alpha = positive_number("--alpha", request.alpha);
  if (samebits::strict{alpha} >= 0.5) throw usage_error{"--alpha must be below 0.5"};
  std::vector<margin_option> margins;
  std::vector<std::string> with_margins;
  for (const std::string& text : request.margins) {
    const margin_option& margin = margins.emplace_back(parse_margin(text));
    if (margin.column) with_margins.push_back(*margin.column);
  }
  metrics a = read_metrics(request.a);
  metrics b = read_metrics(request.b);
  check_seeds(a);
  check_seeds(b);
  settle_commented_names(a, b);

  const std::vector<column_pair> pairs = pair_columns(a, b, request.columns, with_margins);
  for (const column_pair& pair : pairs) {
    const bool is_same = has_same_values(*pair.a, *pair.b);
    if (!is_same && request.columns.empty()) {
      check_not_long(a, *pair.a);
      check_not_long(b, *pair.b);
    }
    // A metric that is NaN throughout both files does not keep the others from a verdict.
    const bool is_all_nan = pair.a->not_finite.size() == pair.a->filled() && pair.a->filled() != 0;
    if (is_same && is_all_nan && pair.b->words.empty() && pairs.size() > 1) continue;
    check_sample(a, *pair.a);
    check_sample(b, *pair.b);
  }
  const std::string others = request.columns.empty() ? left_out(a, b, pairs) : "";
  if (pairs.empty()) {
    for (const metrics* file : {&a, &b}) {
      for (const column& each : file->columns) {
        if (each.filled() == 0) check_sample(*file, each);
      }
    }
    throw input_error(a.path,
                      "has no metric, only " + others + "; --column can name an index or a clock");
  }
  for (margin_option& margin : margins) {
    if (margin.column)
      margin.column =
          pairs[0].title.empty() ? pairs[0].a->name : column_finder{a}.at(*margin.column).name;
  }

  std::string text;
  judgement worst{audit::verdict::identical, "", ""};
  for (const column_pair& pair : pairs) {
    judgement found = judge(a, pair, margin_for(margins, pair.a->name),
                            {.alpha = alpha, .metrics = pairs.size()});
    // A run that diverged is a result, so the others alone cannot show agreement.
    if (found.outcome != audit::verdict::different && !has_same_values(*pair.a, *pair.b) &&
        pair.a->not_finite.size() + pair.b->not_finite.size() != 0) {
      found = {audit::verdict::inconclusive, "some values are not finite", found.figures,
               " If a value that is not finite only marks a gap, write NA or null for it."};
    }
    if (!pair.title.empty()) text += samebits::detail::printable(pair.title) + ": ";
    text.append(verdict_name(found.outcome)) += " (" + found.reason + ")\n" + found.figures;
    text += shortfall("  A      ", a, *pair.a) + shortfall("  B      ", b, *pair.b) + '\n';
    if (found.outcome > worst.outcome ||
        (found.outcome == worst.outcome && margin_for(margins, pair.a->name) == nullptr))
      worst = found;
  }

  text += guess_of_header(a) + guess_of_header(b);
  if (!others.empty()) text += "Not compared: " + others + '\n';
  text.append("Verdict: ").append(verdict_name(worst.outcome)) += '.';
  text.append(worst.outcome == audit::verdict::inconclusive ? worst.advice : "") += '\n';
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout));
  return worst.outcome == audit::verdict::different      ? 1
         : worst.outcome == audit::verdict::inconclusive ? 3
                                                         : 0;
}
