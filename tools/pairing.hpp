// Which column of A is compared with which of B, and which are left out.
//
// A word above one column's numbers is a header, unless it stands for a missing value. A "#" line
// just above the rows is the header if it has a name for each column. pandas' header 0 or 0,1,2 is
// recognised above fractions, and its names of several levels are joined, as in loss/mean. A W&B
// chart of several runs needs --column NAME=OTHER.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "read_metrics.hpp"
#include "roles.hpp"

namespace tool {

/// Finds a file's columns by name.
class column_finder {
 public:
  explicit column_finder(const metrics& file) : file_(&file), prefix_(run_prefix(file)) {
    for (std::size_t j = 0; j < file.columns.size(); ++j) {
      const column& each = file.columns[j];
      exact_[each.name] = &each;
      if (!file.has_header) exact_.try_emplace(std::to_string(j + 1), &each);
      const auto [alike, is_first] = alike_.try_emplace(lower(short_name(each)), &each);
      if (!is_first) alike->second = nullptr;
    }
  }

  /// Without the name of the run.
  [[nodiscard]] std::string short_name(const column& each) const {
    return each.name.substr(each.name.starts_with(prefix_) ? prefix_.size() : 0);
  }

  /// The column of that name, or else the only one whose name differs from it just in case.
  /// Without a header, its number names it too.
  [[nodiscard]] const column* find(const std::string& name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
    const auto found = alike_.find(lower(name));
    return found == alike_.end() ? nullptr : found->second;
  }

  [[nodiscard]] const column& at(const std::string& name) const {
    if (const column* found = find(name)) return *found;
    const std::vector<column>& all = file_->columns;
    std::string known;
    for (std::size_t i = 0; i < std::min<std::size_t>(all.size(), 20); ++i) {
      known += (i == 0 ? "" : ", ") + quoted_name(all[i].name);
    }
    throw examples::input_error(
        file_->path,
        "has no column " + quoted_name(name) + ", only " + known +
            (all.size() > 20 ? " and more" : "") +
            (file_->named ? "; choose with --column NAME, or pair two with --column NAME=OTHER"
                          : ", as it has no header"));
  }

 private:
  static std::string lower(std::string name) {
    std::transform(name.begin(), name.end(), name.begin(), input::to_lower);
    return name;
  }

  const metrics* file_;
  std::map<std::string, const column*> exact_;
  std::map<std::string, const column*> alike_;  // null if there are several
  std::string_view prefix_;
};

struct column_pair {
  const column* a;
  const column* b;
  std::string title;  ///< empty for the files' only samples
};

inline std::vector<const column*> metrics_in(const metrics& file) {
  std::vector<const column*> found;
  const std::vector<std::string_view> roles = roles_in(file);
  for (std::size_t j = 0; j < roles.size(); ++j) {
    if (roles[j].empty()) found.push_back(&file.columns[j]);
  }
  return found;
}

/// A "#" line may be a remark with as many words as there are columns. So columns go by number if
/// the files do not share the names, unless a name that they do share says otherwise.
inline void settle_commented_names(metrics& a, metrics& b) {
  if (a.has_header || b.has_header) return;
  const column_finder in_b{b};
  bool all_shared = true;
  for (std::size_t j = 0; j < a.columns.size(); ++j) {
    const column* twin = a.named && b.named ? in_b.find(a.columns[j].name) : nullptr;
    if (twin != nullptr && twin - b.columns.data() != static_cast<std::ptrdiff_t>(j)) return;
    all_shared = all_shared && twin != nullptr;
  }
  if (all_shared || a.columns.size() != b.columns.size()) return;
  a.number_columns();
  b.number_columns();
}

/// Pairs the `chosen` columns, or else every metric and those that are `also` named. No metric that
/// only one file has is passed over.
inline std::vector<column_pair> pair_columns(const metrics& a, const metrics& b,
                                             const std::vector<std::string>& chosen,
                                             const std::vector<std::string>& also) {
  const column_finder in_a{a};
  const column_finder in_b{b};
  const std::vector<const column*> of_a = metrics_in(a);
  const std::vector<const column*> of_b = metrics_in(b);
  const auto is_alone = [](const metrics& file) {
    return file.columns.size() == (file.columns[0].name.empty() ? 2 : 1);
  };
  if (of_a.size() == 1 && of_b.size() == 1 &&
      (!a.named || !b.named || (is_alone(a) && is_alone(b)))) {
    const auto is_it = [&](const std::string& name) {
      return in_a.find(name) == of_a[0] || in_b.find(name) == of_b[0];
    };
    if (std::all_of(chosen.begin(), chosen.end(), is_it) &&
        std::all_of(also.begin(), also.end(), is_it)) {
      return {{of_a[0], of_b[0], ""}};
    }
  }

  std::vector<column_pair> pairs;
  std::set<std::pair<const column*, const column*>> paired;
  const auto add = [&](const column& x, const column& y, bool renamed = false) {
    if (!paired.emplace(&x, &y).second) return;
    const std::string title = renamed ? x.name + " and " + y.name : in_a.short_name(x);
    pairs.push_back(
        {&x, &y, title.empty() ? "the unnamed column" : (a.named ? "" : "column ") + title});
  };
  const auto add_from_a = [&](const column& x) { add(x, in_b.at(in_a.short_name(x))); };
  for (const std::string& name : chosen) {
    // A name may hold an equals sign too.
    std::size_t sign = in_a.find(name) != nullptr ? input::npos : name.rfind('=');
    while (sign != input::npos && sign != 0 && in_a.find(name.substr(0, sign)) == nullptr)
      sign = name.rfind('=', sign - 1);
    if (sign == input::npos || sign == 0) {
      add_from_a(in_a.at(name));
    } else {
      add(in_a.at(name.substr(0, sign)), in_b.at(name.substr(sign + 1)), true);
    }
  }
  if (!chosen.empty()) return pairs;
  for (const column* x : of_a) add_from_a(*x);
  for (const column* y : of_b) add(in_a.at(in_b.short_name(*y)), *y);
  for (const std::string& name : also) add_from_a(in_a.at(name));
  return pairs;
}

/// Text that may be results is no more to be passed over than numbers, unless both files agree on
/// it.
inline void check_text(const metrics& file, const column& each, const column* twin) {
  const std::vector<examples::cell>& words = each.words;
  const auto measured = std::count_if(words.begin(), words.end(), looks_measured);
  const auto with_digits = std::count_if(words.begin(), words.end(), [](const auto& word) {
    return std::any_of(word.text.begin(), word.text.end(), input::is_digit);
  });
  if (is_label(each) || 2 * measured <= with_digits) return;
  const auto texts = [](const column& from) {
    std::vector<std::string_view> all;
    all.reserve(from.words.size());
    for (const examples::cell& word : from.words) all.emplace_back(word.text);
    if (std::equal(all.begin() + (all.empty() ? 0 : 1), all.end(), all.begin()))
      all.resize(1);  // a constant
    return all;
  };
  if (twin != nullptr && texts(*twin) == texts(each)) return;
  const examples::cell& first = *std::find_if(words.begin(), words.end(), looks_measured);
  throw examples::input_error(
      file.path, first.line,
      input::excerpt(first.text) + " in column " + quoted_name(each.name) +
          " is not one plain number; save it as one, or choose the other columns with --column");
}

/// Lists the columns that are in no pair, each with the reason.
inline std::string left_out(const metrics& a, const metrics& b,
                            const std::vector<column_pair>& pairs) {
  std::set<const column*> compared;
  for (const column_pair& pair : pairs) compared.insert({pair.a, pair.b});
  std::string text;
  std::set<std::string> listed;
  const auto list = [&](const std::string& name, std::string_view role) {
    const std::string item =
        (name.empty() ? "the unnamed column" : quoted_name(name)) + " (" + std::string{role} + ')';
    if (listed.insert(item).second) text.append(text.empty() ? "" : ", ") += item;
  };
  for (const metrics* file : {&a, &b}) {
    const column_finder own{*file};
    const column_finder other{file == &a ? b : a};
    const std::vector<std::string_view> roles = roles_in(*file);
    for (std::size_t j = 0; j < roles.size(); ++j) {
      const column& each = file->columns[j];
      if (compared.contains(&each)) continue;
      if (roles[j] == "text") check_text(*file, each, other.find(own.short_name(each)));
      list(own.short_name(each), roles[j]);
    }
    for (const std::string& name : file->pickled) list(name, "pickled");
  }
  return text;
}

}  // namespace tool
