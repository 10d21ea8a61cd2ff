// Bars on a logarithmic scale, which go left from 1 for a loss. There is no background, and the
// colours have contrast against both white and black.
#include <algorithm>
#include <cmath>
#include <sstream>
#include <string_view>

#include "results.hpp"

namespace bench {
namespace {

constexpr std::string_view ink = "#767d87";
constexpr std::string_view faster = "#2f81f7";
constexpr std::string_view slower = "#db6d28";

constexpr int chart_width = 860;
constexpr int peer_left = 195;
constexpr int level = 585;  // where the ratio is 1
constexpr int per_doubling = 44;
constexpr int least_power = -4;
constexpr int most_power = 5;
constexpr int chart_top = 62;
constexpr int row_height = 32;
constexpr int bar_height = 12;

/// The figure beside a bar stays true when the bar is cut at the edge.
int place_of(double ratio) {
  const double power = std::clamp<double>(std::log2(ratio), least_power, most_power);
  return level + static_cast<int>(std::lround(per_doubling * power));
}

void write_text(std::ostream& svg, int x, int y, std::string_view style, std::string_view words) {
  svg << "<text x='" << x << "' y='" << y << "' " << style << ">";
  for (const char c : words) svg << (c == '<' ? "&lt;" : c == '&' ? "&amp;" : std::string{c});
  svg << "</text>\n";
}

void write_box(std::ostream& svg, int x, int y, int width, int height, std::string_view colour,
               double opacity) {
  svg << "<rect x='" << x << "' y='" << y << "' width='" << width << "' height='" << height
      << "' fill='" << colour << "' opacity='" << opacity << "'/>\n";
}

void write_row(std::ostream& svg, int middle, std::string_view label,
               const std::vector<figure>& figures) {
  const auto cut = label.find('|');
  write_text(svg, 8, middle + 5, "font-weight='bold'", label.substr(0, cut));
  write_text(svg, peer_left, middle + 5, "", label.substr(cut + 1));
  int y = middle - static_cast<int>(figures.size()) * (bar_height + 1) / 2;
  for (const figure& f : figures) {
    const double ratio = std::stod(f.value);
    const int end = place_of(ratio);
    const bool loss = std::stod(rounded(ratio)) < 1;
    write_box(svg, std::min(end, level), y, std::max(std::abs(end - level), 1), bar_height,
              loss ? slower : faster, f.variant == "double" ? 0.6 : 1);
    write_text(svg, loss ? end - 4 : end + 5, y + bar_height - 2,
               loss ? "font-size='12' text-anchor='end'" : "font-size='12'", rounded(ratio) + "×");
    y += bar_height + 1;
  }
}

}  // namespace

std::string chart_svg(const results& run) {
  std::ostringstream rows;
  int bottom = chart_top;
  for (const selection& bar : bars) {
    const std::vector<figure> figures = run.select(run.isas()[0], bar);
    if (figures.empty()) continue;
    if ((bottom - chart_top) / row_height % 2 == 0) {
      write_box(rows, 0, bottom, chart_width, row_height, ink, 0.07);
    }
    write_row(rows, bottom + row_height / 2, bar.label, figures);
    bottom += row_height;
  }

  std::ostringstream svg;
  const int height = bottom + 48;
  svg << "<svg xmlns='http://www.w3.org/2000/svg' width='" << chart_width << "' height='" << height
      << "' viewBox='0 0 " << chart_width << ' ' << height << "' role='img' fill='" << ink
      << "' font-family='Helvetica, Arial, sans-serif' font-size='14'>\n"
      << "<title>The speed of samebits, as a multiple of each peer's</title>\n";
  write_text(svg, 8, 22, "font-size='17' font-weight='bold'",
             "The speed of samebits, as a multiple of each peer's");
  write_text(svg, 8, chart_top - 9, "font-style='italic'", "Operation");
  write_text(svg, peer_left, chart_top - 9, "font-style='italic'", "Peer");
  write_text(svg, level - 10, chart_top - 9, "text-anchor='end' fill='" + std::string{slower} + "'",
             "← slower");
  write_text(svg, level + 10, chart_top - 9, "fill='" + std::string{faster} + "'", "faster →");
  for (int power = least_power; power <= most_power; ++power) {
    const int x = level + power * per_doubling;
    write_box(svg, x, chart_top, 1, bottom - chart_top, ink, power == 0 ? 1 : 0.15);
    write_text(svg, x, bottom + 16, "font-size='12' text-anchor='middle'",
               (power < 0 ? "1/" : "") + std::to_string(1 << std::abs(power)));
  }
  std::string caption = "The upper bar is float, and the lower double. One thread";
  for (const figure& f : run.of_table("machine")) {
    if (f.row == "Processor" || f.row == "Instruction set" || f.row == "Smoke run") {
      caption += ", " + f.value;
    }
  }
  write_text(svg, 8, bottom + 40, "font-size='12'", caption + ".");
  svg << rows.str() << "</svg>\n";
  return svg.str();
}

}  // namespace bench
