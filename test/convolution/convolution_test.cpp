#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/convolution.hpp>

#include "convolution/cases.hpp"
#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"
#include "support/vectors.hpp"

namespace convolution_test {
namespace {

using any_host = sb::context<sb::philox4x32, sb::fixed_tree, sb::detail::executor>;

/// Each array touches a guard page, by turns at its start and at its end.
template <class Stored>
class guarded_memory {
 public:
  Stored* put(std::size_t i, const std::vector<Stored>& values) {
    if (!pages_[i] || pages_[i]->template all<Stored>().size() < values.size()) {
      pages_[i] = std::make_unique<test::guarded_pages>(values.size() * sizeof(Stored));
    }
    arrays_[i] = ++turn_ % 3 == 0 ? pages_[i]->place(values, 0) : pages_[i]->place_last(values);
    return arrays_[i].data();
  }

  [[nodiscard]] std::span<Stored> get(std::size_t i) const { return arrays_[i]; }

 private:
  std::array<std::unique_ptr<test::guarded_pages>, roles> pages_;
  std::array<std::span<Stored>, roles> arrays_;
  std::size_t turn_ = 0;
};

template <class Stored>
void check_everywhere(trial<Stored> one) {
  guarded_memory<Stored> memory;
  const sb::shuffled shuffled{1};
  const any_host finely{42, {shuffled, ""}};
  test::for_each_isa([&] {
    one.check(any_host{42}, storage::channels_first, memory);
    one.check(any_host{42}, storage::channels_last, memory);
    one.check(finely, storage::scattered, memory);
  });
}

TEST_CASE("convolution: chosen shapes have the bits of the definition") {
  std::size_t number = 0;
  for (const problem& p : chosen_problems()) {
    CAPTURE(++number);
    check_everywhere(trial<float>{p, number, number % 2 == 1});
  }
}

TEST_CASE("convolution: random shapes and special values, in each type") {
  test::dice roll{1};
  for (std::size_t number = 0; number < TRIALS / test::thrift; ++number) {
    CAPTURE(number);
    const problem p = some_problem(roll, WORK);
    if (number % 4 == 0) {
      check_everywhere(trial<double>{p, number, number % 3 == 0, number % 5 == 0});
    } else if (number % 4 == 1) {
      check_everywhere(trial<sb::half>{p, number, number % 3 == 0});
    } else {
      check_everywhere(trial<float>{p, number, number % 3 == 0, number % 5 == 0});
    }
  }
}

}  // namespace
}  // namespace convolution_test
