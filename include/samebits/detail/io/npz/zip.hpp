// What the reader and the writer of zip archives share.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL::npz {

/// The first four bytes of each kind of record.
enum class zip_record : std::uint32_t {
  member = 0x04034b50,
  entry = 0x02014b50,
  end64 = 0x06064b50,
  locator = 0x07064b50,
  end = 0x06054b50,
};

/// The sizes of the records, without their names and extra fields.
inline constexpr std::size_t zip_member_size = 30;
inline constexpr std::size_t zip_entry_size = 46;
inline constexpr std::size_t zip_end64_size = 56;
inline constexpr std::size_t zip_locator_size = 20;
inline constexpr std::size_t zip_end_size = 22;

/// A 32-bit field with this value has its 64 bits in the extra field that has this tag.
inline constexpr std::uint32_t zip_elsewhere = 0xffffffff;
inline constexpr std::uint16_t zip64_tag = 1;

}  // namespace samebits::SAMEBITS_DETAIL::npz
