// The frameworks' counter-based streams give on the device what they give on the host, which
// test/compat holds to the frameworks themselves.
#include <curand_kernel.h>
#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include <samebits/compat/curand.hpp>
#include <samebits/compat/cxx26.hpp>
#include <samebits/compat/jax.hpp>
#include <samebits/compat/numpy.hpp>
#include <samebits/compat/tensorflow.hpp>
#include <samebits/cuda.cuh>

#include "support/bits.hpp"
#include "support/errors.hpp"

// Not anonymous: nvcc cannot name a kernel there once TEST_CASE_TEMPLATE has nested another.
namespace compat_test {

namespace sb = samebits;
namespace jax = samebits::jax;
namespace np = samebits::numpy;
namespace tf = samebits::tensorflow;

using gpu_context = sb::context<sb::philox4x32, sb::fixed_tree, sb::cuda_grid>;

/// Device memory that starts as a copy of a host vector.
template <class T>
class device_copy {
 public:
  explicit device_copy(const std::vector<T>& values) : size_(values.size()) {
    REQUIRE(cudaMalloc(&data_, size_ * sizeof(T)) == cudaSuccess);
    REQUIRE(cudaMemcpy(data_, values.data(), size_ * sizeof(T), cudaMemcpyDefault) == cudaSuccess);
  }
  ~device_copy() { cudaFree(data_); }

  device_copy(const device_copy&) = delete;
  device_copy& operator=(const device_copy&) = delete;

  [[nodiscard]] std::span<T> span() const { return {data_, size_}; }

  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(size_);
    REQUIRE(cudaMemcpy(values.data(), data_, size_ * sizeof(T), cudaMemcpyDefault) == cudaSuccess);
    return values;
  }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};

/// Makes the same run of calls `fill(state, ctx, out)` on both sides. The outputs start at aligned
/// and unaligned places, and their neighbours must stay as they were.
template <class T, class State, class Fill>
void check_like_host(const State& start, const Fill& fill, std::size_t longest = 2051) {
  State on_host = start;
  State on_device = start;
  std::size_t first = 0;
  for (const std::size_t n :
       {std::size_t{7}, std::size_t{0}, std::size_t{1}, std::size_t{10}, longest}) {
    CAPTURE(n);
    std::vector<T> expected(n + 2, T{3});
    const device_copy<T> actual{expected};
    fill(on_host, sb::context<sb::philox4x32, sb::fixed_tree, sb::sequential>{},
         std::span{expected}.subspan(first, n));
    fill(on_device, gpu_context{}, actual.span().subspan(first, n));
    CHECK(test::difference(actual.read(), expected) == "");
    first = 1 - first;
  }
}

TEST_CASE_TEMPLATE("TensorFlow on the device", T, float, double) {
  using integer = std::make_signed_t<sb::detail::bits_t<T>>;
  const auto start = tf::generator::from_state({-4700, -1, 12345});  // it wraps in the last call
  check_like_host<T>(start, [](auto& g, const auto& ctx, auto out) {
    g.uniform(ctx, -0.3, 0.7, out);
    g.dropout(ctx, out, 0.3, out);
  });
  check_like_host<T>(start, [](auto& g, const auto& ctx, auto out) { g.normal(ctx, 1, 0.3, out); });
  check_like_host<T>(start,
                     [](auto& g, const auto& ctx, auto out) { g.truncated_normal(ctx, out); });
  check_like_host<integer>(start, [](auto& g, const auto& ctx, auto out) {
    g.uniform(ctx, -5, sb::detail::highest<integer> / 3, out);
  });
}

TEST_CASE_TEMPLATE("JAX's samplers on the device", T, float, double) {
  for (const jax::mode mode : {jax::mode::before_0_5_x64, jax::mode::since_0_5_x64}) {
    const jax::key start{-7, mode};
    check_like_host<T>(start, [](auto& key, const auto& ctx, auto out) {
      jax::uniform(ctx, key, -0.3, 0.9, out);
    });
    check_like_host<T>(start,
                       [](auto& key, const auto& ctx, auto out) { jax::normal(ctx, key, out); });
    check_like_host<std::uint8_t>(start, [](auto& key, const auto& ctx, auto out) {
      jax::bernoulli(ctx, key, T{0.25}, out);
    });
  }
}

TEST_CASE("JAX's permutation on the device") {
  const jax::key start{3, jax::mode::before_0_5};
  check_like_host<std::int64_t>(
      start, [](auto& key, const auto& ctx, auto out) { jax::permutation(ctx, key, out); }, 20'001);

  sb::cuda_workspace small{1024};
  const std::vector<std::int64_t> sevens(1000, 7);
  const device_copy<std::int64_t> out{sevens};
  const gpu_context cramped{0, sb::cuda_grid{nullptr, small}};
  CHECK(test::message_of([&] {
          jax::permutation(cramped, start, out.span());
        }).starts_with("samebits::jax::permutation: the workspace has 1024 bytes"));
  CHECK(out.read() == sevens);
}

TEST_CASE("NumPy's Generator on the device") {
  const np::generator start{np::philox::from_key({1, 2}, {~std::uint64_t{0} - 99, 0, 0, 0})};
  check_like_host<float>(start, [](auto& g, const auto& ctx, auto out) { g.random(ctx, out); });
  check_like_host<double>(start, [](auto& g, const auto& ctx, auto out) { g.random(ctx, out); });
  // One value; few rejections; and nearly half rejected, of 32 bits and of 64.
  for (const std::int64_t low :
       {std::int64_t{0}, std::int64_t{-9}, std::int64_t{INT32_MIN}, INT64_MIN}) {
    CAPTURE(low);
    check_like_host<std::int64_t>(
        start, [low](auto& g, const auto& ctx, auto out) { g.integers(ctx, low, 1, out); },
        low == INT64_MIN ? 70'001 : 5001);
  }
}

TEST_CASE("cuRAND's and C++26's Philox on the device") {
  const sb::curand::philox_state state{1234, 5, (std::uint64_t{1} << 34) - 99};
  check_like_host<float>(state, [](auto& s, const auto& ctx, auto out) { s.uniform(ctx, out); });
  check_like_host<double>(state,
                          [](auto& s, const auto& ctx, auto out) { s.uniform_double(ctx, out); });
  check_like_host<double>(state,
                          [](auto& s, const auto& ctx, auto out) { s.uniform2_double(ctx, out); });
  const auto generate = [](auto& engine, const auto& ctx, auto out) { engine.generate(ctx, out); };
  using philox2x32 = sb::cxx26::philox_engine<std::uint32_t, 32, 2, 10, 0xd256d193, 0x9e3779b9>;
  check_like_host<std::uint64_t>(sb::cxx26::philox4x64{}, generate);
  check_like_host<std::uint32_t>(philox2x32{}, generate);
}

/// Counts how often the library's state and cuRAND's own disagree.
struct beside_curand {
  int* disagreements;

  __device__ void operator()(std::size_t i) const {
    const std::uint64_t big = i * 0x9e3779b97f4a7c15;
    const std::uint64_t offset = i % 2 == 0 ? big : 0 - i;
    curandStatePhilox4_32_10_t theirs;
    curand_init(big, 0 - i, offset, &theirs);
    sb::curand::philox_state ours{big, 0 - i, offset};
    int wrong = 0;
    for (int round = 0; round < 3; ++round) {
      wrong += ours.next() != curand(&theirs) ? 1 : 0;
      wrong += ours.uniform() != curand_uniform(&theirs) ? 1 : 0;
      wrong += ours.uniform_double() != curand_uniform_double(&theirs) ? 1 : 0;
      const double2 pair = curand_uniform2_double(&theirs);
      wrong += ours.uniform2_double() != sb::words<double, 2>{pair.x, pair.y} ? 1 : 0;
      const uint4 four = curand4(&theirs);
      wrong += ours.next4() != sb::words<std::uint32_t, 4>{four.x, four.y, four.z, four.w} ? 1 : 0;
      ours.skipahead(offset);
      skipahead(offset, &theirs);
      ours.skipahead_sequence(big);
      skipahead_sequence(big, &theirs);
    }
    disagreements[i] = wrong;
  }
};

TEST_CASE("in a kernel, philox_state follows cuRAND's own state") {
  const device_copy<int> disagreements{std::vector<int>(500, -1)};
  sb::for_each(gpu_context{}, 500, beside_curand{disagreements.span().data()});
  CHECK(disagreements.read() == std::vector<int>(500, 0));
}

struct keys_and_engines {
  std::uint32_t* out;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t i) const {
    const jax::key key = jax::split(jax::fold_in(jax::key{1, jax::mode::before_0_5}, i)).second;
    sb::cxx26::philox4x32 engine{key.data()[0]};
    engine.discard(i);
    out[i] = static_cast<std::uint32_t>(engine());
  }
};

TEST_CASE("JAX's keys and C++26's engine work in a kernel") {
  check_like_host<std::uint32_t>(0, [](int /*state*/, const auto& ctx, auto out) {
    sb::for_each(ctx, out.size(), keys_and_engines{out.data()});
  });
}

}  // namespace compat_test
