#include <algorithm>
#include <cstddef>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <tuple>

#include "results.hpp"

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

/// The columns are padded, so that it reads well in a terminal too.
std::string markdown(std::vector<cells> lines) {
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

/// The range of a goal's figures, and whether they meet it as printed.
cells verdict(const std::vector<figure>& figures, double goal) {
  if (figures.empty()) return {"not measured", ""};
  std::vector<double> ratios;
  ratios.reserve(figures.size());
  for (const figure& f : figures) ratios.push_back(std::stod(rounded(std::stod(f.value))));
  const auto [least, most] = std::ranges::minmax(ratios);
  const auto met = std::ranges::count_if(ratios, [goal](double ratio) { return ratio >= goal; });
  return {least == most ? rounded(least) : rounded(least) + " to " + rounded(most),
          least >= goal ? "yes"
          : met == 0    ? "**no**"
                     : "**no**: " + std::to_string(met) + " of " + std::to_string(ratios.size())};
}

std::string goals_text(const results& run) {
  std::vector<cells> lines{{"Operation", "Goal"}};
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
  return markdown(lines);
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

std::string table_text(const results& run, const std::string& table, const std::string& corner) {
  if (table == "goals") return goals_text(run);
  const std::vector<figure> figures = run.of_table(table);
  if (figures.empty()) return "This run left it out.\n";
  const cells columns = distinct(figures, &figure::column);
  std::vector<cells> lines{{corner}};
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
  return markdown(lines);
}

}  // namespace bench
