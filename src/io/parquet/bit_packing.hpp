#pragma once

#include <cstddef>
#include <cstdint>

namespace fanin::io::parquet {

/// Decoders return at most this many values at a time, so that they stay in the cache.
inline constexpr std::size_t step_values = 8192;

/// Numbers are bit-packed in groups of this many, so a group of w-bit numbers takes w bytes.
inline constexpr std::size_t packed_group = 8;

/// Unpacks `groups` groups of `width`-bit numbers (0 to 32), least significant bit first. The last group may
/// extend into the buffer's padding, provided that its first number does not.
void unpack_bits(const char* packed, unsigned width, std::size_t groups, std::uint32_t* into);

/// 0 if there are none.
std::uint32_t greatest_of(const std::uint32_t* numbers, std::size_t count);

}  // namespace fanin::io::parquet
