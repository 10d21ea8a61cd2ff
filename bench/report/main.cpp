// Usage: bench_report FIGURES CHART.svg [PAGE.md]
//
// Draws the chart, and writes the full tables beside FIGURES, with the extension .md. Without a
// page it also prints them. In a page, it puts a summary between each "<!-- table NAME -->" and the
// next
// "<!-- end -->".
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "results.hpp"
#include "summaries.hpp"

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
    const std::string table = line.substr(opening.size(), line.rfind(" -->") - opening.size());
    while (line != closing) {
      if (!std::getline(page, line) || line.starts_with(opening)) {
        throw std::runtime_error{"the page has no end for the table " + table};
      }
    }
    text += "\n" + bench::page_table(run, table) + "\n";
    text += line + "\n";
    if (table == "machine") std::erase(unplaced, table);
    for (const bench::summary& placed : bench::summaries()) {
      if (placed.name != table) continue;
      for (const std::string& source : placed.tables) std::erase(unplaced, source);
    }
  }
  if (!unplaced.empty()) throw std::runtime_error{path + " has no summary of " + unplaced[0]};
  return text;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4) {
    std::cerr << "usage: bench_report FIGURES CHART.svg [PAGE.md]\n";
    return 2;
  }
  const bench::results run{argv[1]};
  const std::string tables = bench::full_tables(run);
  write_file(std::filesystem::path{argv[1]}.replace_extension(".md"), tables);
  if (argc == 4) {
    write_file(argv[3], with_tables(run, argv[3]));
    for (const std::string& row : bench::rows_left_out(run)) {
      std::cerr << "bench_report: no summary in summaries.cpp shows the row " << row << '\n';
    }
  } else {
    std::cout << '\n' << tables;
  }
  write_file(argv[2], bench::chart_svg(run));
  return 0;
} catch (const std::exception& failure) {
  std::cerr << "bench_report: " << failure.what() << '\n';
  return 1;
}
