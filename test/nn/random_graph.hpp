// Random formulas, in which values are shared, joined to themselves, viewed, and often empty.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "nn/cases.hpp"
#include "support/data.hpp"

namespace test::nn {

/// One operation on x, and perhaps y. Both are matrices with the kit's columns, as is the result.
template <class Kit, class Var>
Var random_operation(Kit& kit, dice& roll, const Var& x, const Var& y) {
  const std::size_t rows = x.shape()[0];
  const std::size_t columns = kit.sizes.columns;
  const std::size_t first = roll.below(rows + 1);
  const std::size_t count = roll.below(rows - first + 1);
  const std::size_t cut = roll.below(columns + 1);
  switch (roll.below(rows > 40 ? 2 : 16)) {
    case 0:
    case 1:
    case 2:
      return slice(x, first, count);
    case 3:
      return reshape(reshape(x, {x.size()}), x.shape());
    case 4:
      return rows == y.shape()[0] ? x * y : detach(x) + x;
    case 5:
      return tanh(x) - sum(y, 0);
    case 6:
      return concatenate(slice(x, cut, columns - cut, 1), slice(x, 0, cut, 1), 1);
    case 7:
      return softmax(matmul(x, matmul(transpose(y), y)));
    case 8:
      return gather(x, indices(count, rows, cut));
    case 9:
      return x * reshape(sum(x, 1), {rows, std::size_t{1}});
    case 10: {
      const Var h = slice(y, 0, y.shape()[0] < rows ? 0 : rows);
      const Var steps = slice(concatenate(x, x), 0, 2 * h.shape()[0]);
      const Var sequence = reshape(steps, {std::size_t{2}, h.shape()[0], columns});
      const auto lstm = kit.lstm(sequence, h, h);
      return cut == 0 ? lstm.cell : kit.gru(lstm.outputs, lstm.hidden).hidden;
    }
    case 11: {  // parts of a gradient that overlap, and come before the rest of it
      const Var grown = concatenate(x, y);
      const Var parts = concatenate(slice(grown, first, count), slice(grown, 0, rows));
      return concatenate(concatenate(grown, y), parts);
    }
    case 12: {  // two results that could both lie behind one value
      const Var grown = concatenate(concatenate(x, y), x);
      const Var one = concatenate(grown, x);
      return one * concatenate(grown, tanh(x));
    }
    case 13: {  // views of a concatenation, of which only parts are read
      const Var view = slice(concatenate(y, x), y.shape()[0], rows);
      const Var flat = reshape(view, {x.size()});
      const Var part = reshape(slice(flat, first * columns, count * columns), {count, columns});
      return part * slice(view, rows - count, count) + slice(view, first, count);
    }
    default:
      return concatenate(x, y);
  }
}

/// The gradients of all parameters. The kit has as many units as columns.
template <class Kit>
std::vector<typename Kit::real> random_gradients(Kit& kit, std::uint64_t seed) {
  using var = typename Kit::var;
  dice roll{seed};
  std::vector<var> pool{kit.use("a"), kit.use("b")};
  const auto any = [&] { return pool[pool.size() - 1 - roll.below(1 + roll.below(pool.size()))]; };
  for (int i = 0; i < 20; ++i) {
    const var x = any();
    const var y = any();
    pool.push_back(random_operation(kit, roll, x, y));
  }
  var loss = weighed(kit, pool.back());
  for (int i = 0; i < 4; ++i) {
    const var part = weighed(kit, any());
    loss = roll.below(2) == 0 ? loss + part : part + loss;
  }
  return kit.gradients_of(loss);
}

}  // namespace test::nn
