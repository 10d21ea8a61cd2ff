// A run's saved figures, and what is made from them.
#pragma once

#include <string>
#include <vector>

#include "../figures.hpp"
#include "../goals.hpp"

namespace bench {

class results {
 public:
  /// A figure that was measured again replaces the earlier one.
  explicit results(const std::string& path);

  /// The instruction sets, in the order that they ran.
  [[nodiscard]] const std::vector<std::string>& isas() const { return isas_; }

  [[nodiscard]] std::vector<figure> select(const std::string& isa, const selection& wanted) const;

  /// Those of the first instruction set.
  [[nodiscard]] std::vector<figure> of_table(const std::string& table) const;
  [[nodiscard]] std::vector<std::string> table_names() const;

 private:
  std::vector<figure> figures_;
  std::vector<std::string> isas_;
};

/// Two decimals below 10, and fewer above.
std::string rounded(double value);

/// Every figure of the run in Markdown, with the goals last.
std::string full_tables(const results& run);

/// A table of the manual: "goals", "machine", or one of summaries().
std::string page_table(const results& run, const std::string& name);

/// The rows of the run that no summary shows, as "TABLE:ROW".
std::vector<std::string> rows_left_out(const results& run);

std::string chart_svg(const results& run);

}  // namespace bench
