// Usage: bench_report FIGURES CHART.svg [PAGE.md]
//
// Draws the chart. Without a page it prints the tables, with the goals last. In a page, it rewrites
// what lies between each "<!-- table NAME: CORNER -->" and the next "<!-- end -->".
#include <exception>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "results.hpp"

namespace {

void write_file(const std::string& path, const std::string& text) {
  if (!(std::ofstream{path} << text << std::flush))
    throw std::runtime_error{"cannot write " + path};
}

std::string with_tables(const bench::results& run, const std::string& path) {
  constexpr std::string_view opening = "<!-- table ";
  constexpr std::string_view closing = "<!-- end -->";
  std::ifstream page{path};
  if (!page) throw std::runtime_error{"cannot read " + path};
  std::vector<std::string> unplaced = run.table_names();
  std::string text;
  for (std::string line; std::getline(page, line);) {
    text += line + "\n";
    if (!line.starts_with(opening)) continue;
    const std::string marker = line.substr(opening.size(), line.rfind(" -->") - opening.size());
    const auto colon = marker.find(": ");
    const std::string table = marker.substr(0, colon);
    const std::string corner = colon == std::string::npos ? "" : marker.substr(colon + 2);
    while (line != closing) {
      if (!std::getline(page, line) || line.starts_with(opening)) {
        throw std::runtime_error{"the page has no end for the table " + table};
      }
    }
    text += "\n" + bench::table_text(run, table, corner) + "\n";
    text += line + "\n";
    std::erase(unplaced, table);
  }
  if (!unplaced.empty()) throw std::runtime_error{path + " has no marker for " + unplaced[0]};
  return text;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4) {
    std::cerr << "usage: bench_report FIGURES CHART.svg [PAGE.md]\n";
    return 2;
  }
  const bench::results run{argv[1]};
  if (argc == 4) {
    write_file(argv[3], with_tables(run, argv[3]));
  } else {
    for (const std::string& table : run.table_names()) {
      std::cout << '\n' << bench::table_text(run, table, table);
    }
    std::cout << '\n' << bench::table_text(run, "goals", "");
  }
  write_file(argv[2], bench::chart_svg(run));
  return 0;
} catch (const std::exception& failure) {
  std::cerr << "bench_report: " << failure.what() << '\n';
  return 1;
}
