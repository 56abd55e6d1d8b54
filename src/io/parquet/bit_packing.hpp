#pragma once

#include <cstddef>
#include <cstdint>

namespace fanin::io::parquet {

/// Decoders give at most so many values at a time, which then stay in the cache.
inline constexpr std::size_t step_values = 8192;

/// Numbers are packed in groups of this many, so that a group takes as many bytes as a number has bits.
inline constexpr std::size_t packed_group = 8;

/// Unpacks `groups` groups of numbers of `width` bits, from 0 to 32, lowest bit first. The last group may end
/// in the buffer's padding, if its first number does not.
void unpack_bits(const char* packed, unsigned width, std::size_t groups, std::uint32_t* into);

/// 0 if there are none.
std::uint32_t greatest_of(const std::uint32_t* numbers, std::size_t count);

}  // namespace fanin::io::parquet
