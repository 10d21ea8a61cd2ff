// Which of a file's columns are metrics. docs/equivalence.md has the rules.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include <samebits/core/strict.hpp>

#include "read_metrics.hpp"

namespace tool {

/// In a chart, W&B calls a run's loss "RUN - loss", "RUN - loss__MIN" and "RUN - loss__MAX". This
/// gives "RUN - " if the file has one run.
inline std::string_view run_prefix(const metrics& file) {
  std::string_view prefix;
  for (const column& each : file.columns) {
    const std::size_t dash = each.name.rfind(" - ");
    if (dash == input::npos || !each.name.ends_with("__MIN")) continue;
    const std::string_view own = std::string_view{each.name}.substr(0, dash + 3);
    if (!prefix.empty() && own != prefix) return {};
    prefix = own;
  }
  return prefix;
}

/// The letters and digits of a name, without a group or a unit: "train/Wall time (s)" is
/// "walltime".
inline std::string bare_name(std::string_view name) {
  name = name.substr(0, name.find_first_of("(["));
  if (const std::size_t dash = name.rfind(" - "); dash != input::npos) name.remove_prefix(dash + 3);
  for (const std::string_view group : {"train/", "trainer/", "eval/", "test/", "time/"}) {
    if (name.starts_with(group)) name.remove_prefix(group.size());
  }
  std::string bare;
  for (const char c : name) {
    if (input::is_digit(c) || input::to_lower(c) >= 'a' || (c & 0x80) != 0)
      bare += input::to_lower(c);
  }
  return bare;
}

inline bool is_seed(const column& each) { return input::is_one_of(each.name, {"seed"}); }

inline bool is_index(const metrics& file, const column& each) {
  if (!file.named) {  // pandas' index under header=False
    bool counts =
        &each == file.columns.data() && file.columns.size() > 1 && each.numbers.size() > 2;
    for (std::size_t i = 0; counts && i < each.numbers.size(); ++i) {
      counts = samebits::strict{each.numbers[i]} == static_cast<double>(i);
    }
    return counts;
  }
  return each.name.empty() || each.name == "#" || each.name.starts_with("Unnamed: 0") ||
         input::is_one_of(
             bare_name(each.name),
             {"seed", "index", "idx", "level0", "id", "run", "runid", "trial", "trialid", "fold",
              "epoch", "step", "globalstep", "iteration", "iter", "trainingiteration"});
}

inline bool is_clock(const column& each) {
  return input::is_one_of(bare_name(each.name),
                          {"time",    "walltime",     "timestamp",   "date",         "datetime",
                           "created", "createdat",    "updated",     "starttime",    "endtime",
                           "runtime", "trainruntime", "evalruntime", "wandbruntime", "relativetime",
                           "elapsed", "elapsedtime",  "timeelapsed", "duration",     "epochtime"});
}

/// Under these names a number is a name too, such as a hash that has no letter.
inline bool is_label(const column& each) {
  return input::is_one_of(bare_name(each.name), {"name", "runname", "model", "notes", "tags",
                                                 "group", "sweep", "user", "commit", "hostname"});
}

inline bool has_same_numbers(const column& a, const column& b) {
  return std::equal(a.numbers.begin(), a.numbers.end(), b.numbers.begin(), b.numbers.end(),
                    [](double x, double y) {
                      return samebits::detail::to_bits(x) == samebits::detail::to_bits(y);
                    });
}

/// Why a column is not compared unless it is asked for; empty for a metric.
inline std::string_view role_of(const metrics& file, const column& each) {
  if (each.filled() == 0) return "empty";
  if (is_index(file, each)) return "index";
  if (is_clock(each)) {
    // A file of timings has nothing else.
    const auto is_other = [&](const column& other) {
      return &other != &each && !is_index(file, other);
    };
    if (each.numbers.empty() || std::any_of(file.columns.begin(), file.columns.end(), is_other))
      return "clock";
  }
  if (!each.words.empty() && (each.numbers.empty() || is_label(each))) return "text";
  if (each.name.ends_with("__MIN") || each.name.ends_with("__MAX")) {
    const std::string_view base = std::string_view{each.name}.substr(0, each.name.size() - 5);
    for (const column& other : file.columns) {
      if (other.name == base && each.filled() == other.filled() && has_same_numbers(each, other))
        return "copy";
    }
  }
  return {};
}

/// True for "95%", "0.31 ± 0.01" and "[0.1, 0.2]". Not for a date, a time of day or "3fa9c1".
inline bool looks_measured(const examples::cell& word) {
  std::string shape;  // each run of digits as 0, and of letters as a
  for (const char c : word.text) {
    const char kind = input::is_digit(c) ? '0' : input::is_letter(c) ? 'a' : c;
    if (!shape.ends_with(kind)) shape += kind;
  }
  const auto has = [&](std::string_view part) { return shape.find(part) != input::npos; };
  if (has("0:0") && !has("(")) return false;
  if (shape.starts_with("0-0-0") || shape.starts_with("0/0/0") || shape.starts_with("0_0") ||
      shape == "0-0")
    return false;
  if (shape == "0.0.0") return input::fits_thousands(word.text, ".");
  if (has("0") && (has("(") || has("[") || has("{") || has(": 0.0") || shape.ends_with("=0.0")))
    return true;
  return input::resembles_number(word.text) &&
         (!has("a0") || input::read_cell(word.text).out_of_range) && !has("-a") && !has("_a");
}

}  // namespace tool
