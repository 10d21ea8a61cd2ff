// One translation unit, so that the kernels are compiled once.
#include "statistics/arguments.hpp"
#include "statistics/extremes.hpp"
#include "statistics/hard_rows.hpp"
#include "statistics/ranges.hpp"
#include "statistics/rows.hpp"
