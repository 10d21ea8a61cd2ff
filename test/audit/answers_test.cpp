// The self test's pinned answers, from the references and the recorded vectors alone. That the
// library gives them is tested by running `samebits doctor`.
#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <samebits/audit/self_test/report.hpp>
#include <samebits/detail/audit/self_test/answers.hpp>
#include <samebits/detail/audit/self_test/inputs.hpp>

#include "reference/exact.hpp"
#include "reference/float16.hpp"
#include "reference/math.hpp"
#include "reference/matmul.hpp"
#include "reference/sampling.hpp"
#include "reference/scan.hpp"
#include "reference/scatter.hpp"
#include "reference/statistics.hpp"
#include "support/bits.hpp"
#include "support/vectors.hpp"

namespace audit_answers_test {
namespace {

namespace audit = samebits::audit;
namespace cases = samebits::detail::self_test;
using cases::answer_sheet;
using cases::count;
using row = std::vector<float>;

template <class T>
void write(answer_sheet& sheet, std::string_view name, const T& result) {
  if constexpr (requires { result.size(); }) {
    sheet.write(name, std::as_bytes(std::span{result}));
  } else {
    sheet.write(name, std::as_bytes(std::span{&result, 1}));
  }
}

template <class Engine = reference::philox4x32>
reference::stream<Engine> stream_of(std::size_t round) {
  return reference::stream<Engine>::of_seed(42).child("self test").child(round).retry(1);
}

template <class Dist>
void write_draws(answer_sheet& sheet, const char* name, std::size_t round, const Dist& dist) {
  const auto stream = stream_of(round);
  for (std::size_t i = 0; i < count; ++i) write(sheet, name, dist(stream, i));
}

/// A double result within an ulp rounds to the correct float for all but one argument in 2^28.
template <class T>
void write_function(answer_sheet& sheet, const char* name, double (*function)(double),
                    const std::vector<T>& x) {
  for (const T value : x) {
    write(sheet, name,
          reference::canonical(static_cast<T>(reference::math::call(function, value))));
  }
}

template <class T>
void real_formulas(answer_sheet& sheet, std::size_t round) {
  namespace math = reference::math;
  const std::vector<T> x = cases::first_operand<T>(round);
  const std::vector<T> y = cases::second_operand<T>();
  const auto stream = stream_of(round);
  for (std::size_t i = 0; i < count; ++i) {
    const T a = x[i];
    const T b = y[i];
    const T plain = (a * b + a) / 3 + (b - ((a + b) - a)) * a - std::sqrt(std::abs(a)) * (a / b);
    write(sheet, "strict", reference::canonical(plain));
    write(sheet, "fma", reference::canonical(std::fma(a, b, -(a * b))));
    write(sheet, "uniform", stream.uniform(i, T{-0.3F}, T{1.7F}));
  }
  const std::pair<const char*, double (*)(double)> functions[] = {
      {"exp", math::exp},     {"expm1", math::expm1}, {"log", math::log},
      {"log1p", math::log1p}, {"sin", math::sin},     {"cos", math::cos},
      {"sinpi", math::sinpi}, {"cospi", math::cospi}, {"tanh", math::tanh},
      {"erf", math::erf},     {"sqrt", math::sqrt},   {"sigmoid", math::sigmoid},
      {"rsqrt", math::rsqrt}};
  for (const auto& [name, function] : functions) write_function(sheet, name, function, x);

  const std::array<T, 3> lows{-30, 9, 22};
  const std::array<T, 3> highs{7, 10, 900};
  const std::array<T, 3> shapes{1.5F, 300, 0.25F};
  write_draws(sheet, "normal", round, reference::normal<T>{-3, 0.7F});
  write_draws(sheet, "exponential", round, reference::exponential<T>{3});
  write_draws(sheet, "truncated_normal", round,
              reference::truncated_normal<T>{1, 3, lows[round], highs[round], math::erf});
  write_draws(sheet, "gamma", round, reference::gamma<T>{shapes[round], 3});
}

template <class Engine>
void write_words(answer_sheet& sheet, const char* name, std::size_t round) {
  const auto stream = stream_of<Engine>(round);
  for (std::size_t i = 0; i < count; ++i) {
    write(sheet, name, stream.template bits<std::uint64_t>(i));
  }
}

void other_formulas(answer_sheet& sheet, std::size_t round, const row& x) {
  using word = std::uint64_t;
  write_words<reference::philox4x32>(sheet, "philox4x32", round);
  write_words<reference::philox4x64>(sheet, "philox4x64", round);
  write_words<reference::threefry4x32>(sheet, "threefry4x32", round);
  write_words<reference::threefry4x64>(sheet, "threefry4x64", round);
  const word size = std::array<word, 3>{6, 65, word{1} << 63}[round];
  write_draws(sheet, "uniform_int", round, reference::uniform_int<word>{0, size});
  write_draws(sheet, "bernoulli", round, reference::bernoulli<word>{0.3});
  write_draws(sheet, "poisson", round,
              reference::poisson<word>{std::array{4.7, 32.0, 1e10}[round]});
  write_draws(sheet, "categorical", round,
              reference::categorical<word>{{cases::weights.begin(), cases::weights.end()}});
  write_draws(sheet, "permutation", round, [size](const auto& stream, word i) {
    return reference::permuted(stream, size, i % size);
  });
  for (const float value : x) {
    for (const reference::float16 format : {reference::bfloat16, reference::half}) {
      write(sheet, "half and bfloat16", format.value(format.rounded(value)));
    }
  }

  write_function(sheet, "exp", reference::math::exp, x);
  write_draws(sheet, "normal", round, reference::normal<float>{-3, 0.7F});
  write(sheet, "dropout", reference::dropout(stream_of(round), 0.3, x, 0));
  const auto more = static_cast<double>(round);
  write(sheet, "initializers", static_cast<float>(std::sqrt(6 / (1084 + more))));
  write(sheet, "initializers", static_cast<float>(std::sqrt(2 / (784 + more))));
}

row flattened(const std::vector<row>& lines) {
  row all;
  for (const row& line : lines) all.insert(all.end(), line.begin(), line.end());
  return all;
}

void sums(answer_sheet& sheet, const row& x, const row& y) {
  write(sheet, "sum", reference::tree_sum(x));
  write(sheet, "dot", reference::tree_dot(x, y));
  write(sheet, "exact sum", reference::exact_sum(x));
  write(sheet, "exact dot", reference::exact_dot(x, y));
  write(sheet, "reduce", reference::tree_reduce(x, 0.3F, reference::plus{}));
  for (const row& line : reference::rows(x, cases::columns, cases::rows, 1, cases::columns)) {
    write(sheet, "axis sums", reference::tree_sum(line));
  }
  const std::vector<std::int32_t> offsets(cases::segments.begin(), cases::segments.end());
  for (const row& line : reference::segments(offsets, x)) {
    write(sheet, "segment_sum", reference::tree_sum(line));
  }
  write(sheet, "inclusive_scan", reference::inclusive_scan<float>(x, reference::plus{}));
  write(sheet, "exclusive_scan", reference::exclusive_scan<float>(x, 0.3F, reference::plus{}));
  write(sheet, "matmul",
        reference::matmul(flattened(reference::rows(x, 15, 300, 53, 1)),
                          flattened(reference::rows(y, 300, 40, 3, 1)), 15, 300, 40));

  const std::vector<std::int32_t> index = cases::cell_indices();
  const row zeros(cases::cells);
  write(sheet, "scatter_add", reference::tree_scatter_add(index, x, zeros));
  write(sheet, "exact scatter_add", reference::exact_scatter_add(index, x, zeros));
  write(sheet, "atomic_exact", reference::exact_scatter_add(index, y, zeros));
  write(sheet, "histogram",
        reference::histogram(y, reference::even_edges(-1.7, 1.9, cases::cells), x));
  write(sheet, "atomic_fixed", reference::fixed_totals(index, y, cases::cells, 0x1p-8F));
}

void statistics(answer_sheet& sheet, const row& x, const row& y) {
  const reference::statistics<float> of;
  const row weight(y.begin(), y.begin() + cases::columns);
  const row bias(y.end() - cases::columns, y.end());
  write(sheet, "argmax", reference::position_of<reference::maximum>(x));
  for (const row& line : reference::rows(x, cases::rows, cases::columns, cases::columns, 1)) {
    write(sheet, "mean", of.mean(line));
    write(sheet, "variance", of.variance(line, 1));
    write(sheet, "norm", of.norm(line));
    write(sheet, "logsumexp", of.logsumexp(line));
    write(sheet, "softmax", of.softmax(line));
    write(sheet, "log_softmax", of.log_softmax(line));
    write(sheet, "layer_norm", of.layer_norm(line, weight, bias, 1e-5F));
    write(sheet, "rms_norm", of.rms_norm(line, weight, 0x1p-23F));
  }
}

/// The values of the first line of `file` that starts with `call`.
template <class T>
std::vector<T> recorded(const std::string& file, const std::string& call) {
  for (test::vector_case& line : test::read_vectors(file)) {
    std::string start = line.word();
    while (call.starts_with(start + ' ')) start += ' ' + line.word();
    if (start != call) continue;
    line.decimal();
    line.value();
    return line.array<T>();
  }
  return {};
}

answer_sheet by_the_references() {
  answer_sheet sheet;
  for (std::size_t round = 0; round < cases::rounds; ++round) {
    const row x = cases::first_operand<float>(round);
    const row y = cases::second_operand<float>();
    real_formulas<float>(sheet, round);
    real_formulas<double>(sheet, round);
    other_formulas(sheet, round, x);
    sums(sheet, x, y);
    statistics(sheet, x, y);
  }
  write(sheet, "tensorflow", recorded<float>("tf_stateless.txt", "uniform_f32 1 2 -3 7"));
  write(sheet, "jax", recorded<float>("jax.txt", "normal_f32 0 0 0 0"));
  write(sheet, "numpy", recorded<float>("numpy_philox.txt", "random_f32 seed 42 0 0 0"));
  write(sheet, "curand", recorded<float>("curand_philox.txt", "curand_uniform 1234 1 0"));
  write(sheet, "python", recorded<double>("legacy_mt.txt", "python random 123 0"));
  write(sheet, "pytorch", recorded<double>("torch_cpu.txt", "rand_f64 0 0"));
  return sheet;
}

}  // namespace

TEST_CASE("self_test: the references give every pinned answer, and another answer is a finding") {
  answer_sheet sheet = by_the_references();
  for (const cases::answer& wrong : sheet.mistakes()) {
    FAIL_CHECK(std::string{wrong.name} << " is " << test::pattern{wrong.digest}.text());
  }
  audit::self_test_report report;
  cases::add_answers(report, "scalar", sheet);
  cases::add_symptoms(report, false, cases::bit_of(audit::symptom::fused));
  CHECK(static_cast<bool>(report));
  CHECK(report.findings.size() == 1);

  write(sheet, "dot", 0.0F);
  write(sheet, "gamma", 0.0F);
  cases::add_answers(report, "avx2", sheet);
  CHECK(!report);
  CHECK(report.findings.back().problem ==
        "the library gives wrong bits for dot, gamma (instruction set avx2)");
  CHECK(to_string(report).starts_with("host: FAILED"));
  cases::add_answers(report, "", answer_sheet{});
  CHECK(report.findings.back().on_device);
  CHECK(answer_sheet{}.mistakes().size() == report.device_answers);
}

}  // namespace audit_answers_test
