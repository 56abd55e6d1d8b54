#pragma once

#include <cstdint>
#include <string_view>

#include "fanin/detail/base/bytes.hpp"

// BGZF is the form of gzip that bgzip writes: small members, called blocks, that each state their size.

namespace fanin::io::bgzf {

inline constexpr std::size_t most_block_bytes = 1 << 16;
inline constexpr std::size_t header_bytes = 18;

/// The empty block that ends a file.
inline constexpr std::string_view end_marker{
    "\x1F\x8B\x08\x04\0\0\0\0\0\xFF\x06\0BC\x02\0\x1B\0\x03\0\0\0\0\0\0\0\0\0", 28};
inline constexpr std::string_view signature = end_marker.substr(0, 4);

/// The size of the block that starts with `head`, or 0 if that is no header of a block.
inline std::size_t block_bytes(std::string_view head) {
  if (head.size() < header_bytes || !head.starts_with(signature) ||
      head.substr(10, 6) != end_marker.substr(10, 6))
    return 0;
  return detail::load<std::uint16_t>(head.data() + header_bytes - 2) + std::size_t{1};
}

}  // namespace fanin::io::bgzf
