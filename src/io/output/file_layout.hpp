#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace fanin::io {

/// A file before its data is written: its size, and the bytes that frame the data, such as HDF5's metadata.
struct FileLayout {
  /// Writes over whatever is there.
  void write(std::uint64_t offset, std::string_view bytes);
  /// What was never written reads as zeros.
  void read(std::uint64_t offset, std::span<char> into) const;

  std::uint64_t size = 0;
  std::map<std::uint64_t, std::string> pieces;  ///< By offset. No two overlap or touch.
};

}  // namespace fanin::io
