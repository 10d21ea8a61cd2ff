// Which of a file's columns are metrics. docs/equivalence.md has the rules.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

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

/// The letters and digits of a name, without W&B's additions or a unit in brackets:
/// "run-1 - Wall time (s)" is "walltime".
inline std::string bare_name(std::string_view name) {
  if (const std::size_t dash = name.rfind(" - "); dash != input::npos) name.remove_prefix(dash + 3);
  name = name.substr(0, std::min({name.find_first_of("(["), name.find("__M")}));
  std::string bare;
  for (const char c : name) {
    if (input::is_digit(c) || input::to_lower(c) >= 'a' || (c & 0x80) != 0)
      bare += input::to_lower(c);
  }
  return bare;
}

using vocabulary = std::initializer_list<std::string_view>;

/// True if a column's name has one of the `keys`, and besides only `others` and a phase of
/// training. So "eval/epoch_time_s" is a clock, and "response_time" is not.
inline bool is_named(const column& each, vocabulary keys, vocabulary others) {
  const vocabulary phases{"train", "trainer", "training", "eval",  "val",       "valid",
                          "test",  "predict", "global",   "wandb", "loghistory"};
  const std::string name = bare_name(each.name);
  bool has_key = false;
  for (std::string_view rest = name; !rest.empty();) {
    std::string_view longest;
    for (const vocabulary list : {keys, others, phases}) {
      for (const std::string_view word : list) {
        if (word.size() > longest.size() && rest.starts_with(word)) longest = word;
      }
    }
    if (longest.empty()) return false;
    has_key = has_key || input::is_one_of(longest, keys);
    rest.remove_prefix(longest.size());
  }
  return has_key;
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
  if (!each.name.empty() && each.name != "#" && !each.name.starts_with("Unnamed: 0") &&
      !is_named(each,
                {"seed", "index", "idx", "level0", "level1", "id", "pid", "run", "trial", "fold",
                 "epoch", "step", "iteration", "iter"},
                {"random", "batch", "number"})) {
    return false;
  }
  // Fractions that also fall were measured, whatever their name.
  const std::vector<double>& all = each.numbers;
  const auto is_whole = [](double x) { return samebits::strict{x} == std::trunc(x); };
  const auto is_less = [](double x, double y) { return samebits::strict{x} < y; };
  return std::all_of(all.begin(), all.end(), is_whole) ||
         std::is_sorted(all.begin(), all.end(), is_less);
}

inline bool is_moment(const column& each) {
  return is_named(
      each, {"timestamp", "ts", "date", "datetime", "created", "updated", "starttime", "endtime"},
      {"time", "at", "unix", "utc"});
}

/// Or a speed, which is as much the machine's.
inline bool is_duration(const column& each) {
  return is_named(each, {"time", "runtime", "elapsed", "duration", "seconds", "persecond", "fps"},
                  {"wall", "clock", "relative", "total", "this", "epoch", "step", "steps", "iter",
                   "batch", "samples", "tokens", "run", "fit", "s", "sec", "ms"});
}

/// Under these names a number is a name too, such as a hash that has no letter.
inline bool is_label(const column& each) {
  return is_named(
      each, {"name", "model", "notes", "tags", "group", "sweep", "user", "commit", "hash", "sha"},
      {"run", "host", "git"});
}

inline bool has_same_numbers(const column& a, const column& b) {
  return std::equal(a.numbers.begin(), a.numbers.end(), b.numbers.begin(), b.numbers.end(),
                    [](double x, double y) {
                      return samebits::detail::to_bits(x) == samebits::detail::to_bits(y);
                    });
}

/// Also those that are not finite, and in the same order.
inline bool has_same_values(const column& a, const column& b) {
  return has_same_numbers(a, b) &&
         std::equal(a.not_finite.begin(), a.not_finite.end(), b.not_finite.begin(),
                    b.not_finite.end(), [](const examples::cell& x, const examples::cell& y) {
                      return x.numbers_above == y.numbers_above &&
                             input::is_one_of(x.text, {y.text});
                    });
}

/// For each column, why it is not compared unless it is asked for; empty for a metric.
inline std::vector<std::string_view> roles_in(const metrics& file) {
  std::map<std::string_view, const column*> by_name;
  for (const column& each : file.columns) by_name[each.name] = &each;
  const auto role_of = [&](const column& each) -> std::string_view {
    if (each.filled() == 0) return "empty";
    if (file.columns.size() == 1 && !each.numbers.empty()) return {};
    const std::string_view name = each.name;
    if (name.ends_with("__MIN") || name.ends_with("__MAX")) {
      const auto base = by_name.find(name.substr(0, name.size() - 5));
      if (base != by_name.end() && each.words.empty() && has_same_values(each, *base->second))
        return "copy";
    }
    if (is_index(file, each)) return "index";
    if (is_moment(each) || is_duration(each)) return "clock";
    return !each.words.empty() && (each.numbers.empty() || is_label(each)) ? "text" : "";
  };
  std::vector<std::string_view> roles(file.columns.size());
  std::transform(file.columns.begin(), file.columns.end(), roles.begin(), role_of);
  // In a file that has nothing else, the timings are the results.
  const auto is_result = [](std::string_view role) { return role.empty() || role == "empty"; };
  if (std::any_of(roles.begin(), roles.end(), is_result)) return roles;
  for (std::size_t j = 0; j < roles.size(); ++j) {
    const column& each = file.columns[j];
    if (roles[j] == "clock" && is_duration(each) && !each.numbers.empty()) roles[j] = {};
  }
  return roles;
}

/// True for "95%", "0.31 ± 0.01" and "[0.1, 0.2]". Not for a date, a time of day or "3fa9c1".
inline bool looks_measured(const examples::cell& word) {
  std::string shape;  // each run of digits as 0, and of letters as a
  for (const char c : word.text) {
    const char kind = input::is_digit(c) ? '0' : input::is_letter(c) ? 'a' : c;
    if (!shape.ends_with(kind)) shape += kind;
  }
  const auto has = [&](std::string_view part) { return shape.find(part) != input::npos; };
  if (has("0:0") && !has("(") && !shape.starts_with("0.0 ")) return false;
  if (shape.starts_with("0-0-0") || shape.starts_with("0/0/0") || shape.starts_with("0_0") ||
      shape == "0-0" || shape == "0 a 0")
    return input::fits_thousands(word.text, "_");
  if (shape == "0.0.0") return input::fits_thousands(word.text, ".");
  const bool is_remark = has("a (") || has("0 (");  // as in "V100 (16GB)"
  if (has("0") && (has("(") || has("[") || has("{")) && (!is_remark || has("0.0"))) return true;
  if (has(": 0.0") || has("'0.0'") || shape.ends_with("=0.0") || shape.ends_with(" 0.0"))
    return true;
  if (input::without_sign(word.text).starts_with("0x") && has(".")) return true;
  return input::resembles_number(word.text) &&
         (!has("a0") || input::read_cell(word.text).out_of_range) && !has("-a") && !has("_a");
}

}  // namespace tool
