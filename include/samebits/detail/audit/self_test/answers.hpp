// The self test's pinned answers: for each definition, the XXH64 of all its results in turn.
// test/audit/answers_test.cpp derives each without the library. A released one changes only if it
// was wrong.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string_view>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/detail/prim/xxh64.hpp>

namespace samebits::SAMEBITS_DETAIL::self_test {

struct answer {
  std::string_view name;
  std::uint64_t digest;
};

inline constexpr answer answers[] = {
    {"strict", 0x1ba0ac58d8a25bae},
    {"fma", 0x753db2d6f8e20708},
    {"exp", 0xc34a0658caaeb479},
    {"expm1", 0x3019a68a9fefca1b},
    {"log", 0x950dac782445c861},
    {"log1p", 0xf520566f1a0e5253},
    {"sin", 0xb8cc886f89ca69a1},
    {"cos", 0xe1357be77693a68e},
    {"sinpi", 0x33afc0cab681a09a},
    {"cospi", 0x2089c6affad12112},
    {"tanh", 0x621c0a4a3461f3ea},
    {"sigmoid", 0x63a2af8f59b90683},
    {"erf", 0xa9d3964e12f98714},
    {"sqrt", 0xda45929194d432e3},
    {"rsqrt", 0xbb52d842def2b26a},
    {"half and bfloat16", 0x72b0cad406b98209},
    {"sum", 0x315e9e69d912545a},
    {"dot", 0xd36597cb607e8dc8},
    {"exact sum", 0x840be0f42b9738cc},
    {"exact dot", 0x0ec6e025ace1583d},
    {"reduce", 0xa7631fdf6795cb23},
    {"axis sums", 0x4cd69eb601935e8d},
    {"segment_sum", 0x99d816044c23b0bf},
    {"inclusive_scan", 0xf20d3c48fcfc497e},
    {"exclusive_scan", 0xcb55f907f44dee6a},
    {"scatter_add", 0xaddbbd95db290c37},
    {"exact scatter_add", 0x0688022eaa3cff5d},
    {"histogram", 0x81daa8bdec59056d},
    {"atomic_exact", 0xc6c0d89655e16300},
    {"atomic_fixed", 0xf6207673e5642959},
    {"matmul", 0x81a9359ae9a717dd},
    {"mean", 0x0e10d5a7cce299b7},
    {"variance", 0x006a6077781a928f},
    {"norm", 0x6cf565f44ccf12ae},
    {"argmax", 0x4389ce50de02c258},
    {"logsumexp", 0xc6ab8247791bc575},
    {"softmax", 0x3e8c5c5f5f625782},
    {"log_softmax", 0xb6874667a12e6b21},
    {"layer_norm", 0xff217a52093741f5},
    {"rms_norm", 0xe87460dcce7d9d5c},
    {"philox4x32", 0x1c3741300d884de7},
    {"philox4x64", 0x47cd5889f482e7cb},
    {"threefry4x32", 0x38288ccea38d9844},
    {"threefry4x64", 0xde261b40912fb7b6},
    {"uniform", 0xef1f73ab76e581d7},
    {"normal", 0x18afa673b555c016},
    {"exponential", 0xf3023c14fc5e07f2},
    {"truncated_normal", 0xa3895d1818e05034},
    {"gamma", 0x7dea307e1df08a76},
    {"uniform_int", 0xf018a97298a42b38},
    {"bernoulli", 0xe0c7653d61eb9a96},
    {"poisson", 0x1697b7357964e564},
    {"categorical", 0xad5f99d6d803ba7e},
    {"permutation", 0xb2ee15d77adf74ca},
    {"dropout", 0x4a944bb3ee543352},
    {"initializers", 0x52eb7799d82a0a03},
    {"tensorflow", 0x1fc63a579e84d170},
    {"jax", 0x45a3c9f649f85ba8},
    {"numpy", 0x6844bea14e038733},
    {"curand", 0xa7f4d9b5777b3980},
    {"python", 0x178e7eef28bff52b},
    {"pytorch", 0xd1f39daacd4661c2},
};

/// Collects one run's results.
class answer_sheet {
 public:
  void write(std::string_view name, std::span<const std::byte> bytes) {
    for (std::size_t i = 0; i < hashes_.size(); ++i) {
      if (answers[i].name != name) continue;
      hashes_[i].add(bytes);
      return;
    }
    fail("self_test", "no answer is pinned for ", name);
  }

  /// The answers that are not the pinned ones. One that was never written is among them.
  [[nodiscard]] std::vector<answer> mistakes() const {
    std::vector<answer> wrong;
    for (std::size_t i = 0; i < hashes_.size(); ++i) {
      const std::uint64_t digest = hashes_[i].result();
      if (digest != answers[i].digest) wrong.push_back({answers[i].name, digest});
    }
    return wrong;
  }

 private:
  std::array<xxh64, std::size(answers)> hashes_;
};

}  // namespace samebits::SAMEBITS_DETAIL::self_test
