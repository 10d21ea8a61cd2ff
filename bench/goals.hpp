// The speed goals and the bars of the chart, as selections from the tables.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace bench {

struct selection {
  std::string_view label;
  std::string_view table;
  std::string_view rows;  // separated by |, or empty for all
  std::string_view column;
  double goal = 0;  // the least ratio that meets it

  [[nodiscard]] bool has(std::string_view in_table, std::string_view row) const {
    const auto fenced = [](std::string_view text) { return '|' + std::string{text} + '|'; };
    return in_table == table &&
           (rows.empty() || fenced(rows).find(fenced(row)) != std::string::npos);
  }
};

inline constexpr std::string_view squares = "64³|128³|256³|512³|1024³|2048³";

inline constexpr std::string_view factored =
    "QR, 64|QR, 256|QR, 1,024|Cholesky, 64|Cholesky, 256|Cholesky, 1,024|Solve, 64|Solve, 256|"
    "Solve, 1,024";

inline constexpr std::string_view elements_in_cache =
    "Flat, 2^15|A number, 2^15|A row of 512, 2^15|A row of 3, 2^15|A column, rows of 512, 2^15|"
    "64 channels of 7 × 7, first, 2^15|64 channels of 7 × 7, last, 2^15|Transposed, 2^15|"
    "Every second, 2^15|bfloat16, 2^15|`relu`, 2^15|`where`, 2^15";

inline constexpr std::string_view elements_in_memory =
    "Flat, 2^23|A number, 2^23|A row of 512, 2^23|A row of 3, 2^23|A column, rows of 512, 2^23|"
    "64 channels of 7 × 7, first, 2^23|64 channels of 7 × 7, last, 2^23|Transposed, 2^23|"
    "Every second, 2^23|bfloat16, 2^23|`relu`, 2^23|`where`, 2^23";

/// A label is the operation, then ; and the peer.
inline constexpr selection goals[] = {
    {"Sum from memory; order-free", "sum", "2^26", "Order-free", 1},
    {"Dot from memory; order-free", "dot", "2^26", "Order-free", 1},
    {"Sum in L2; order-free", "sum", "2^15", "Order-free", 0.9},
    {"Dot in L2; order-free", "dot", "2^15", "Order-free", 0.9},
    {"Sum of 100; order-free", "sum", "100", "Order-free", 0.5},
    {"Dot of 100; order-free", "dot", "100", "Order-free", 0.5},
    {"Sum in L2; TBB", "sum", "2^15", "TBB", 4},
    {"Dot in L2; TBB", "dot", "2^15", "TBB", 4},
    {"`fast_atomic`; order-free", "fast_atomic", "100|2^11|2^15|2^20|2^26", "", 1},
    {"Exact sum from memory; order-free", "exact", "2^26", "`sum`", 0.9},
    {"The same, wide data", "exact", "2^26", "Wide `sum`", 0.25},
    {"Uniform; Random123 by blocks", "uniform", "2^15", "Random123", 7},
    {"Uniform; Random123 vectorised", "uniform", "2^15", "Vectorised", 7},
    {"Normal; `std::normal_distribution`", "normal", "2^15", "`<random>`", 10},
    {"Stencil on `strict`; plain numbers", "strict", "7-point stencil", "Native", 0.9},
    {"Formula on `strict`; plain numbers", "strict", "Products and sums", "Native", 0.7},
    {"Scan in L2; `std::inclusive_scan`", "scan", "2^15", "`std::inclusive_scan`", 3},
    {"Scan from memory; a copy", "scan", "2^26", "`memcpy`", 1},
    {"Scatter-add of rows; a loop", "scatter_rows", "", "Loop", 1},
    {"Scatter-add of scalars; a loop", "scatter", "", "Loop", 0.3},
    {"Sparse product; Eigen", "sparse", "", "", 0.9},
    {"Scatter-add by a plan; a loop", "plan", "", "", 0.7},
    {"Several sums; a loop", "sums", "", "", 0.8},
    {"Matmul, 64³–2048³; OpenBLAS", "matmul", squares, "OpenBLAS", 1},
    {"LSTM step; PyTorch", "training", "LSTM, 8 × 8 × 64|LSTM, 64 × 128 × 256", "PyTorch", 1.5},
    {"Axes; PyTorch", "axes", "", "PyTorch", 1},
    {"Element-wise in L2; a loop", "elementwise", elements_in_cache, "Plain loop", 0.9},
    {"Element-wise from memory; a loop", "elementwise", elements_in_memory, "Plain loop", 0.9},
    {"Norms and softmaxes; PyTorch", "normalization", "", "PyTorch", 1},
    {"Attention; PyTorch", "attention", "", "PyTorch", 1},
    {"Factorizations and solves; OpenBLAS", "linalg", factored, "OpenBLAS", 0.8},
    {"Resampling and padding; PyTorch", "resampling", "", "PyTorch", 1},
    {"Convolution; PyTorch", "convolution", "", "PyTorch", 0.8},
    {"Depthwise convolution; PyTorch", "depthwise", "", "PyTorch", 1},
    {"Pooling; PyTorch", "pooling", "", "PyTorch", 1},
    {"Losses; PyTorch", "losses", "", "PyTorch", 1},
    {"CNN and transformer steps; PyTorch", "networks", "", "PyTorch", 1},
    {"Two threads in cache; one", "two_threads", "", "In cache", 1.8},
    {"Time per element at ten times the size", "ten_times", "", "Time", 0.9},
    {"Memory per element at ten times the size", "ten_times", "", "Memory", 0.9},
};

/// Each is one row. A label is the operation, then | and the peer.
inline constexpr selection bars[] = {
    {"sum, from memory|fastest order-free", "sum", "2^26", "Order-free"},
    {"sum, in L2|fastest order-free", "sum", "2^15", "Order-free"},
    {"sum of 100|fastest order-free", "sum", "100", "Order-free"},
    {"sum, in L2|TBB deterministic", "sum", "2^15", "TBB"},
    {"exact sum, from memory|fastest order-free", "exact", "2^26", "`sum`"},
    {"exact sum, in L2|fastest order-free", "exact", "2^15", "`sum`"},
    {"uniform|Random123, vectorised", "uniform", "2^15", "Vectorised"},
    {"normal|<random>", "normal", "2^15", "`<random>`"},
    {"exp|glibc", "math", "`exp`", "glibc"},
    {"exp|SLEEF", "math", "`exp`", "SLEEF"},
    {"scan, in L2|std::inclusive_scan", "scan", "2^15", "`std::inclusive_scan`"},
    {"scatter-add, rows|serial loop", "scatter_rows", "40,960 into 399", "Loop"},
    {"scatter-add, scalars|serial loop", "scatter", "1,000,000 into 30,000", "Loop"},
    {"matmul, 1024³|OpenBLAS", "matmul", "1024³", "OpenBLAS"},
    {"LSTM training step|PyTorch", "training", "LSTM, 64 × 128 × 256", "PyTorch"},
};

/// Whether a goal or the chart needs that row.
inline bool is_headline(std::string_view table, std::string_view row) {
  const auto needs = [=](const selection& s) { return s.has(table, row); };
  return std::ranges::any_of(goals, needs) || std::ranges::any_of(bars, needs);
}

}  // namespace bench
