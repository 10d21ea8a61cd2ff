// Mistakes that must not compile, each with the start of its message.
#include <array>
#include <functional>
#include <list>
#include <span>
#include <string>
#include <vector>

#include <samebits/samebits.hpp>

namespace sb = samebits;

struct padded {
  char letter;
  int number;
};

struct only_sums {
  static constexpr bool reproducible = true;

  template <class T>
  using accumulator = sb::exact_accumulator<T>;
};

void policies() {
  // error: the first policy is an engine
  sb::context<sb::exact> first;
  // error: the second policy is a reduction
  sb::context<sb::philox4x32, sb::threads> second;
  // error: the third policy is a schedule
  sb::context<sb::philox4x32, sb::exact, int> third;
}

void reductions(std::vector<float>& x, std::vector<double>& y, std::vector<long double>& z) {
  const sb::context<> ctx;
  // error: exact only adds numbers
  (void)sb::reduce(sb::context<sb::philox4x32, sb::exact>{}, x, 1.0F, sb::multiplies{});
  // error: the context's reduction has no accumulator for this type and operator
  (void)sb::reduce(sb::context<sb::philox4x32, only_sums>{}, x, 1.0F, sb::minimum{});
  // error: sum and dot take float, double, strict<T> or integers
  (void)sb::sum(ctx, z);
  // error: dot needs two ranges of one element type
  (void)sb::dot(ctx, x, y);
  // error: out must have the result's type
  sb::sum_into(ctx, x, y);
  // error: the operator's type differs from init's
  (void)sb::reduce(ctx, y, 0.0F, std::plus<double>{});
  // error: init's type decides the arithmetic, and an integer would drop the fraction
  (void)sb::reduce(ctx, x, 0, sb::plus{});
  // error: init's type decides the arithmetic, and an integer would drop the fraction
  (void)sb::transform_reduce(std::array{1, 2}, 0, sb::plus{}, [](int i) { return 0.5 * i; });
  // error: the arithmetic is done in out's element type, which is too narrow
  sb::sum_into(ctx, std::array{1, 2}, std::array<short, 1>{});
  // error: the pinned operators take float, double, strict<T> or an integer
  (void)sb::reduce(ctx, x, 0.0L, sb::maximum{});
  // error: plain char and wchar_t are signed on some platforms only
  (void)sb::reduce(ctx, std::string{"text"}, 0, sb::plus{});
}

void others(std::vector<float>& x, std::vector<padded>& records) {
  const sb::context<> ctx;
  // error: out's elements must have the distribution's result_type
  sb::generate(ctx, ctx.rng(), sb::uniform<double>{}, x);
  // error: the callable must take one element, and be const
  sb::transform(ctx, x, x, [total = 0.0F](float a) mutable { return total += a; });
  // error: the body must take a std::size_t index, and be const
  sb::for_each(ctx, 3, [calls = 0](std::size_t) mutable { ++calls; });
  // error: digest takes numbers, or types in which no byte can be padding
  (void)sb::digest(records);
}

void not_ranges(std::vector<float>& x, std::list<float>& list, sb::matrix_view<float> matrix) {
  const sb::context<> ctx;
  // error: a pointer or iterator has no size; pass samebits::range_view{first, last}
  (void)sb::reduce(ctx, x.begin(), x.end(), 0.0F, sb::plus{});
  // error: a pointer or iterator has no size
  sb::row_sums(ctx, x.data(), x);
  // error: a pointer or iterator has no size
  sb::add(ctx, sb::tensor_view{x}, x.data(), x);
  // error: a range needs a size and random access
  (void)sb::sum(list);
  // error: this call takes a range, and a matrix has no one order
  sb::generate(ctx, ctx.rng(), sb::uniform<float>{}, matrix);
}

void not_tensors(std::vector<float>& x, sb::tensor_view<float> cube,
                 sb::tensor_view<const float> fixed) {
  const sb::context<> ctx;
  // error: this call takes no tensor_view, or not beside other arrays
  sb::transform(ctx, cube, x, std::negate<>{});
  // error: this call takes no tensor_view
  sb::row_sums(ctx, cube, x);
  // error: this call writes to out, whose elements are const
  sb::transform(ctx, cube, fixed, std::negate<>{});
}

void elementary(std::vector<float>& x, std::vector<double>& y) {
  // error: x and out must both hold float or both hold double
  sb::exp(sb::context<>{}, x, y);
}

void scattering(std::vector<int>& index, std::vector<float>& x, std::vector<double>& y) {
  const sb::context<> ctx;
  // error: out must have the type of what is added to it
  sb::scatter_add(ctx, index, x, y);
  // error: scatter copies, so values and out must have the same element type
  sb::scatter(ctx, index, x, y);
  // error: an index is an integer of up to 64 bits
  sb::scatter(ctx, y, x, x);
}

void attending(const sb::context<>& ctx, sb::tensor_view<float> x, sb::tensor_view<double> y,
               sb::tensor_view<const float> fixed) {
  // error: pooling takes tensors of double, or any mixture of float, half and bfloat16
  sb::adaptive_average_pool(ctx, x, y);
  // error: positions are integers of 32 or 64 bits
  sb::adaptive_max_pool(ctx, x, x, x);
  // error: these labels are integers of 32 or 64 bits
  sb::nll_loss(ctx, x, x, x);
  // error: attention has one order of its own
  sb::attention(sb::context<sb::philox4x32, sb::exact>{}, x, x, x, x);
  // error: attention takes tensors of double, or any mixture of float, half and bfloat16
  sb::attention(ctx, x, y, y, x);
  // error: this call writes to its outputs, whose elements are const
  sb::attention(ctx, x, x, x, fixed);
  // error: this option does not take elements of that type
  sb::attention(ctx, x, x, x, x, {.mask = x});
}

void convolving(const sb::context<>& ctx, sb::tensor_view<float> x, sb::tensor_view<double> y) {
  // error: convolution has one order of its own
  sb::convolution(sb::context<sb::philox4x32, sb::exact>{}, x, x, x);
  // error: convolution takes tensors of double, or any mixture of float, half and bfloat16
  sb::convolution_weight_gradient(ctx, x, y, y);
}
