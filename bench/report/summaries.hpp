// The tables of docs/performance.md, each of which sums up several of a run's full tables.
#pragma once

#include <string>
#include <vector>

namespace bench {

/// A row or a column. It takes the figures in whose "TABLE:ROW:COLUMN" the regular expression is
/// found, unless a later part takes them. So a general part comes before its exceptions.
struct part {
  std::string label;
  std::string pattern;
};

/// A cell is the range of the figures that both its row and its column take.
struct summary {
  std::string name;
  std::vector<std::string> tables;
  std::string corner;
  std::vector<part> columns;
  std::vector<part> rows;
};

const std::vector<summary>& summaries();

}  // namespace bench
