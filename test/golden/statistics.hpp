// Pinned answers of the statistics.
#pragma once

#include <cstddef>
#include <vector>

#include <samebits/algorithm/extremes.hpp>
#include <samebits/algorithm/layer_norm.hpp>
#include <samebits/algorithm/softmax.hpp>
#include <samebits/algorithm/statistics.hpp>

#include "golden/harness.hpp"
#include "reference/statistics.hpp"
#include "support/data.hpp"

namespace golden::statistics {

namespace sb = samebits;

inline constexpr std::size_t rows = 19;
inline constexpr std::size_t columns = 141;

/// Ordinary rows, then a tiny one, a huge one, a masked one, and one with a NaN.
inline std::vector<float> matrix() {
  using s = test::special<float>;
  std::vector<float> x = test::order_sensitive<float>((rows - 4) * columns, 1, 3);
  for (const auto& row :
       {test::tiny<float>(columns), test::with_exponents<float>(columns, 2, 220, 230),
        test::order_sensitive<float>(2 * columns, 3, 3)}) {
    x.insert(x.end(), row.begin(), row.end());
  }
  x[(rows - 2) * columns + 5] = test::from_bits<float>(s::sign | s::infinity);
  x[(rows - 1) * columns + 7] = test::from_bits<float>(s::odd_nan);
  return x;
}

template <class Platform>
void run(Platform& on) {
  using row = std::vector<float>;
  const auto ctx = on.context();
  const reference::statistics<float> of;
  const row x = matrix();
  const row weight = test::order_sensitive<float>(columns, 4);
  const row bias = test::order_sensitive<float>(columns, 5);
  const auto each = [&x](auto of_row) {
    return [&x, of_row] {
      row all;
      for (const float* first = x.data(); first != x.data() + x.size(); first += columns) {
        const row results{of_row(row(first, first + columns))};
        all.insert(all.end(), results.begin(), results.end());
      }
      return all;
    };
  };

  const auto input = on.array(x);
  auto results = on.template zeros<float>(rows);
  auto mapped = on.template zeros<float>(x.size());
  const sb::matrix_view from{input.data(), rows, columns};
  const sb::matrix_view to{mapped.data(), rows, columns};

  sb::row_means(ctx, from, results);
  on.check("row_means", 0x36d7afa0dbdd2c4e, results,
           each([&](const row& r) { return of.mean(r); }));
  sb::row_variances(ctx, from, results, 1);
  on.check("row_variances", 0xed2b8afd4e07d27e, results,
           each([&](const row& r) { return of.variance(r, 1); }));
  sb::row_norms(ctx, from, results);
  on.check("row_norms", 0x3415c71a9dd00c96, results,
           each([&](const row& r) { return of.norm(r); }));
  sb::logsumexp(ctx, from, results);
  on.check("logsumexp", 0x4e2584aa208056da, results,
           each([&](const row& r) { return of.logsumexp(r); }));
  sb::softmax(ctx, from, to);
  on.check("softmax", 0xb45a3655365d84d5, mapped,
           each([&](const row& r) { return of.softmax(r); }));
  sb::log_softmax(ctx, from, to);
  on.check("log_softmax", 0xf1bc6524b1130d74, mapped,
           each([&](const row& r) { return of.log_softmax(r); }));
  sb::layer_norm(ctx, from, on.array(weight), on.array(bias), to);
  on.check("layer_norm", 0x0517a41988f21bc8, mapped,
           each([&](const row& r) { return of.layer_norm(r, weight, bias, 1e-5F); }));
  sb::rms_norm(ctx, from, on.array(weight), to);
  on.check("rms_norm", 0xecb4375567ad865a, mapped,
           each([&](const row& r) { return of.rms_norm(r, weight, 0x1p-23F); }));

  row flat(2 * columns, 1.7e9F);  // a constant row, and one that nearly is
  flat[columns + 3] = 1.7000002e9F;
  const auto narrow = on.array(flat);
  auto centred = on.template zeros<float>(flat.size());
  sb::layer_norm(ctx, sb::matrix_view{narrow.data(), 2, columns},
                 sb::matrix_view{centred.data(), 2, columns});
  on.check("layer_norm of nearly constant rows", 0xce5068c64abfba73, centred, [&] {
    row both(columns);
    const row second = of.layer_norm(row(flat.begin() + columns, flat.end()), {}, {}, 1e-5F);
    both.insert(both.end(), second.begin(), second.end());
    return both;
  });
  on.check("variance of nearly constant values", 0x436792b4, sb::variance(ctx, narrow),
           [&] { return of.variance(flat); });

  const row tiny = test::tiny<float>(1001, 6);
  on.check("norm of tiny values", 0x37b5635, sb::norm(ctx, on.array(tiny)),
           [&] { return of.norm(tiny); });
  on.check("argmax of tiny values", 0x7f, sb::argmax(ctx, on.array(tiny)),
           [&] { return reference::position_of<reference::maximum>(tiny); });
  on.check("argmin with a NaN", 0x9f1, sb::argmin(ctx, input),
           [&] { return reference::position_of<reference::minimum>(x); });
  row zeros(40, test::from_bits<float>(0));
  zeros[21] = test::from_bits<float>(test::special<float>::sign);
  on.check("min of both zeros", 0x80000000, sb::min(ctx, on.array(zeros)),
           [&] { return reference::tree<float>(zeros, reference::minimum{}); });
}

}  // namespace golden::statistics
