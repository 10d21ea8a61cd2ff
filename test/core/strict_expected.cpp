// The answers for strict_loops.cpp, in a file that does not get that one's flags.
#include <vector>

#include "core/strict_formulas.hpp"

template std::vector<float> reference::strict::formula_results(
    const test::formula_arguments<float>&);
template std::vector<double> reference::strict::formula_results(
    const test::formula_arguments<double>&);
