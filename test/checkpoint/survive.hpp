// What must hold for any bytes at all. The seeded mutation test and the fuzzer share it.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <samebits/nn/npz.hpp>

namespace test {

/// Reads `input` as an archive, as an array and as compressed data, which in an archive the
/// checksum would hide. Each is refused with `format_error`, or else survives being saved again.
inline bool survives(std::span<const std::byte> input) {
  namespace nn = samebits::nn;
  namespace npz = samebits::detail::npz;
  constexpr nn::npz_limits limits{.max_bytes = 1 << 20};
  const auto unless_refused = [](const auto& holds) {
    try {
      return holds();
    } catch (const samebits::format_error&) {
      return true;
    }
  };
  const auto as_archive = [&] {
    nn::npz_arrays arrays = nn::from_npz_bytes(input, limits);
    std::erase_if(arrays, [](const auto& named) {  // names that can be read but not written
      return !npz::decode_utf8(named.first) || named.first.find('\0') != std::string::npos;
    });
    return nn::from_npz_bytes(nn::to_npz_bytes(arrays)) == arrays;
  };
  const auto as_array = [&] {
    const nn::npy_array array = nn::from_npy_bytes(input, limits);
    if (nn::from_npy_bytes(nn::to_npy_bytes(array)) != array) return false;
    return array.type().kind != 'U' || npz::decode_utf8(array.text()).has_value();
  };
  const auto as_compressed = [&] {
    std::vector<std::byte> out(4 * input.size());
    npz::inflater{{"test", "the input"}, input, out}.run();
    return true;
  };
  return unless_refused(as_archive) && unless_refused(as_array) && unless_refused(as_compressed);
}

}  // namespace test
