// The choices that resample, grid_sample and pad offer. They have PyTorch's meanings.
#pragma once

#include <cstdint>

namespace samebits {

enum class interpolation : std::uint8_t { nearest, nearest_exact, linear, cubic };

/// What `pad` puts beside a b c: the value, c b | a b c | b a, a a | a b c | c c, or
/// b c | a b c | a b.
enum class pad_mode : std::uint8_t { constant, reflect, replicate, circular };

/// What `grid_sample` finds outside its input.
enum class grid_padding : std::uint8_t { zeros, border, reflection };

}  // namespace samebits
