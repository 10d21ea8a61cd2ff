// Element-wise calls on the device. The golden cases have every formula on floats.
#include <doctest/doctest.h>

#include <cstddef>

#include "elementwise/cases.hpp"
#include "support/device.cuh"

namespace elementwise_test {

class device_memory {
 public:
  device_memory(const void* from, std::size_t bytes) : bytes_(bytes) {
    REQUIRE(cudaMalloc(&data_, bytes) == cudaSuccess);
    REQUIRE(cudaMemcpy(data_, from, bytes, cudaMemcpyDefault) == cudaSuccess);
  }
  ~device_memory() { cudaFree(data_); }

  device_memory(const device_memory&) = delete;
  device_memory& operator=(const device_memory&) = delete;

  [[nodiscard]] void* data() const { return data_; }
  void read(void* to) const {
    REQUIRE(cudaMemcpy(to, data_, bytes_, cudaMemcpyDefault) == cudaSuccess);
  }

 private:
  void* data_ = nullptr;
  std::size_t bytes_;
};

TEST_CASE("element-wise formulas and conversions on the device") {
  check_formulas<device_memory, double>(test::gpu<>);
  check_conversions<device_memory>(test::gpu<>);
}

TEST_CASE("element-wise calls take any strides and storage on the device") {
  check_layouts<device_memory, double, double>(test::gpu<>, 1, 40, 1500);
  check_layouts<device_memory, sb::bfloat16, sb::half>(test::gpu<>, 2, 40, 1500);
}

}  // namespace elementwise_test
