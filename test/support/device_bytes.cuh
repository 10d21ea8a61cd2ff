#pragma once

#include <thrust/device_vector.h>

#include <vector>

#include "support/device.cuh"

namespace test {

/// The device's memory for `laid_out`.
class device_bytes {
 public:
  explicit device_bytes(const std::vector<unsigned char>& bytes) : bytes_(bytes) {}

  [[nodiscard]] unsigned char* data() { return bytes_.data().get(); }
  [[nodiscard]] std::vector<unsigned char> read() const { return test::read(bytes_); }

 private:
  thrust::device_vector<unsigned char> bytes_;
};

}  // namespace test
