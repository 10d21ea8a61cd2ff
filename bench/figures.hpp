// The saved output of a run: a line of tab-separated fields for each figure.
#pragma once

#include <istream>
#include <ostream>
#include <string>

namespace bench {

struct figure {
  std::string isa;
  std::string table;
  std::string row;
  std::string variant;
  std::string column;
  std::string value;  // a number, except in the table "machine"
};

inline std::ostream& operator<<(std::ostream& out, const figure& f) {
  return out << f.isa << '\t' << f.table << '\t' << f.row << '\t' << f.variant << '\t' << f.column
             << '\t' << f.value << '\n';
}

inline std::istream& operator>>(std::istream& in, figure& f) {
  for (std::string* field : {&f.isa, &f.table, &f.row, &f.variant, &f.column}) {
    std::getline(in, *field, '\t');
  }
  return std::getline(in, f.value);
}

/// A label without its Markdown.
inline std::string plain(std::string label) {
  std::erase(label, '`');
  return label;
}

}  // namespace bench
