// For another release of CCCL, which CCCL_WANTED names as major * 1000 + minor: its views,
// iterators and operators, and one call for each part of CUB that the kernels use.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include "cuda/core/operators.cuh"
#include "cuda/interop_test.cu"  // NOLINT(bugprone-suspicious-include)
#include "reference/exact.hpp"
#include "support/device.cuh"

#if defined(CCCL_WANTED)
static_assert(CCCL_VERSION / 1000 == CCCL_WANTED);
#endif

namespace cccl {

namespace sb = samebits;
using test::bits_of;

TEST_CASE("the kernels that build on CUB give the references' bits") {
  const auto x = test::order_sensitive<float>(20'001);
  const float tree = reference::tree_sum(x);
  const thrust::device_vector<float> device(x);
  CHECK(bits_of(sb::sum(test::gpu<sb::exact>, device)) == bits_of(reference::exact_sum(x)));

  const thrust::device_vector<float> ones(std::vector<float>(100'000, 1));
  CHECK(bits_of(sb::sum(test::gpu<sb::fast_atomic>, ones)) == bits_of(100'000.0F));

  auto out = test::zeros<float>(x.size());
  sb::inclusive_scan(test::gpu<>, device, out);
  CHECK(bits_of(test::read(out).back()) == bits_of(tree));

  std::vector<int> index(x.size());
  std::vector<float> aimed_at_last;
  for (std::size_t i = 0; i < x.size(); ++i) {
    index[i] = static_cast<int>(i * i % 601);
    if (index[i] == 600) aimed_at_last.push_back(x[i]);
  }
  REQUIRE(aimed_at_last.size() > 2);
  auto cells = test::zeros<float>(601);
  sb::scatter_add(test::gpu<>, thrust::device_vector<int>(index), device, cells);
  CHECK(bits_of(test::read(cells).back()) == bits_of(reference::tree_sum(aimed_at_last)));
}

}  // namespace cccl
