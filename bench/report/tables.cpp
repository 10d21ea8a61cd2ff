#include <algorithm>
#include <cstddef>
#include <fstream>
#include <iomanip>
#include <map>
#include <optional>
#include <regex>
#include <set>
#include <sstream>
#include <stdexcept>
#include <tuple>

#include "results.hpp"
#include "summaries.hpp"

namespace bench {
namespace {

using cells = std::vector<std::string>;

/// In order of first appearance.
cells distinct(const std::vector<figure>& figures, std::string figure::* field) {
  cells found;
  for (const figure& f : figures) {
    if (std::ranges::find(found, f.*field) == found.end()) found.push_back(f.*field);
  }
  return found;
}

std::size_t characters(const std::string& utf8) {
  return static_cast<std::size_t>(
      std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

/// Markdown that reads well in a terminal too.
std::string padded(std::vector<cells> lines) {
  std::vector<std::size_t> widths(lines[0].size(), 3);
  for (const cells& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i)
      widths[i] = std::max(widths[i], characters(line[i]));
  }
  cells& rule = *lines.emplace(lines.begin() + 1);
  for (const std::size_t width : widths) rule.emplace_back(width, '-');
  std::string text;
  for (const cells& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      text += "| " + line[i] + std::string(widths[i] - characters(line[i]) + 1, ' ');
    }
    text += "|\n";
  }
  return text;
}

/// Markdown without padding, outer pipes, or empty cells at the end of a row.
std::string compact(std::vector<cells> lines) {
  std::string text;
  for (cells& line : lines) {
    while (line.size() > 1 && line.back().empty()) line.pop_back();
    text += line[0];
    for (std::size_t i = 1; i < line.size(); ++i) text += line[i].empty() ? " |" : " | " + line[i];
    text += line.size() == 1 ? " |\n" : "\n";
    if (&line != lines.data()) continue;
    for (std::size_t i = 1; i < line.size(); ++i) text += "---|";
    text += "---\n";
  }
  return text;
}

std::string range_of(const std::vector<double>& values) {
  const auto [least, most] = std::ranges::minmax(values);
  return rounded(least) == rounded(most) ? rounded(least) : rounded(least) + "–" + rounded(most);
}

/// The range of a goal's figures, and whether they meet it as printed.
cells verdict(const std::vector<figure>& figures, double goal) {
  if (figures.empty()) return {"not measured", ""};
  std::vector<double> ratios;
  ratios.reserve(figures.size());
  for (const figure& f : figures) ratios.push_back(std::stod(rounded(std::stod(f.value))));
  const auto met = std::ranges::count_if(ratios, [goal](double ratio) { return ratio >= goal; });
  const std::string share = std::to_string(met) + '/' + std::to_string(ratios.size());
  return {range_of(ratios), met == std::ssize(ratios) ? "yes" : "**" + share + "**"};
}

std::vector<cells> goals_table(const results& run) {
  std::vector<cells> lines{{"Operation; peer", "Goal"}};
  for (const std::string& isa : run.isas())
    lines[0].insert(lines[0].end(), {"`" + isa + "`", "Met"});
  for (const selection& goal : goals) {
    std::ostringstream target;
    target << goal.goal;
    cells& line = lines.emplace_back(cells{std::string{goal.label}, target.str()});
    for (const std::string& isa : run.isas()) {
      const cells outcome = verdict(run.select(isa, goal), goal.goal);
      line.insert(line.end(), outcome.begin(), outcome.end());
    }
  }
  return lines;
}

std::vector<cells> full_table(const results& run, const std::string& table) {
  const std::vector<figure> figures = run.of_table(table);
  const cells columns = distinct(figures, &figure::column);
  std::vector<cells> lines{{table}};
  lines[0].insert(lines[0].end(), columns.begin(), columns.end());
  for (const std::string& row : distinct(figures, &figure::row)) {
    cells& line = lines.emplace_back(cells{row});
    for (const std::string& column : columns) {
      std::string& cell = line.emplace_back();
      for (const figure& f : figures) {
        if (f.row != row || f.column != column) continue;
        if (!cell.empty()) cell += ", ";
        cell += table == "machine" ? f.value : rounded(std::stod(f.value));
      }
    }
  }
  return lines;
}

std::string cell_name(const figure& f) { return f.table + ':' + f.row + ':' + f.column; }

/// Finds the part that takes a figure.
class sorter {
 public:
  explicit sorter(const std::vector<part>& parts) {
    patterns_.reserve(parts.size());
    for (const part& each : parts) patterns_.emplace_back(each.pattern);
  }

  [[nodiscard]] std::optional<std::size_t> place_of(const figure& f) const {
    const std::string name = cell_name(f);
    for (std::size_t i = patterns_.size(); i-- > 0;) {
      if (std::regex_search(name, patterns_[i])) return i;
    }
    return std::nullopt;
  }

 private:
  std::vector<std::regex> patterns_;
};

std::vector<figure> figures_of(const results& run, const summary& wanted) {
  std::vector<figure> found;
  for (const std::string& table : wanted.tables) {
    const std::vector<figure> more = run.of_table(table);
    found.insert(found.end(), more.begin(), more.end());
  }
  return found;
}

/// The variants that share a cell of a full table, such as float and double, keep a range each.
std::vector<cells> summary_table(const results& run, const summary& wanted) {
  const sorter rows{wanted.rows};
  const sorter columns{wanted.columns};
  std::map<std::string, std::size_t> variants;
  std::map<std::tuple<std::size_t, std::size_t, std::size_t>, std::vector<double>> values;
  for (const figure& f : figures_of(run, wanted)) {
    const std::optional<std::size_t> row = rows.place_of(f);
    const std::optional<std::size_t> column = columns.place_of(f);
    if (row && column)
      values[{*row, *column, variants[cell_name(f)]++}].push_back(std::stod(f.value));
  }
  std::vector<cells> lines{{wanted.corner}};
  for (const part& column : wanted.columns) lines[0].push_back(column.label);
  for (const part& row : wanted.rows) lines.emplace_back(lines[0].size())[0] = row.label;
  for (const auto& [place, range] : values) {
    std::string& cell = lines[std::get<0>(place) + 1][std::get<1>(place) + 1];
    cell += (cell.empty() ? "" : ", ") + range_of(range);
  }
  return lines;
}

}  // namespace

results::results(const std::string& path) {
  const auto key = [](const figure& f) {
    return std::tie(f.table, f.row, f.variant, f.column, f.isa);
  };
  std::ifstream file{path};
  for (figure next; file >> next;) {
    const auto same = std::ranges::find(figures_, key(next), key);
    (same == figures_.end() ? figures_.emplace_back() : *same) = next;
  }
  if (figures_.empty())
    throw std::runtime_error{path + " has no figures: run the benchmarks first"};
  isas_ = distinct(figures_, &figure::isa);
}

std::vector<figure> results::select(const std::string& isa, const selection& wanted) const {
  std::vector<figure> found = figures_;
  std::erase_if(found, [&](const figure& f) {
    return f.isa != isa || !wanted.has(f.table, f.row) ||
           !(wanted.column.empty() || f.column == wanted.column);
  });
  return found;
}

std::vector<figure> results::of_table(const std::string& table) const {
  return select(isas_[0], {"", table, "", ""});
}

std::vector<std::string> results::table_names() const { return distinct(figures_, &figure::table); }

std::string rounded(double value) {
  std::ostringstream text;
  text << std::fixed
       << std::setprecision(value >= 99.95 || value == 0 ? 0
                            : value >= 9.995             ? 1
                            : value >= 0.1               ? 2
                                                         : 3)
       << value;
  return text.str();
}

std::string full_tables(const results& run) {
  std::string text;
  for (const std::string& table : run.table_names()) text += padded(full_table(run, table)) + '\n';
  return text + padded(goals_table(run));
}

std::string page_table(const results& run, const std::string& name) {
  if (name == "goals") return compact(goals_table(run));
  if (name == "machine") {
    std::vector<cells> lines = full_table(run, name);
    lines[0] = {"Machine", "Detail"};
    return compact(lines);
  }
  const auto found = std::ranges::find(summaries(), name, &summary::name);
  if (found == summaries().end()) throw std::runtime_error{"there is no summary " + name};
  std::string text = compact(summary_table(run, *found));
  for (const std::string& table : found->tables) {
    if (run.of_table(table).empty()) text += "\n`" + table + "`: this run left it out.\n";
  }
  return text;
}

std::vector<std::string> rows_left_out(const results& run) {
  std::set<std::string> left;
  for (const std::string& table : run.table_names()) {
    if (table == "machine") continue;
    for (const figure& f : run.of_table(table)) left.insert(table + ':' + f.row);
  }
  for (const summary& wanted : summaries()) {
    const sorter rows{wanted.rows};
    for (const figure& f : figures_of(run, wanted)) {
      if (rows.place_of(f)) left.erase(f.table + ':' + f.row);
    }
  }
  return {left.begin(), left.end()};
}

}  // namespace bench
