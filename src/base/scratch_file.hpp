#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fanin/detail/base/file.hpp"
#include "fanin/error.hpp"

namespace fanin::detail {

/// A rank's room on disk. It has no name, so it vanishes however the process ends.
///
/// It is given out in segments, and a segment that nobody holds any more is given out again. So the file
/// grows only with what is alive at one time, and most writes go to pages that are still in the cache.
class ScratchFile {
 public:
  static constexpr std::uint64_t segment_bytes = 256 << 10;

  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
  };

  explicit ScratchFile(const std::string& folder);

  /// Whole segments in a row, with room for `bytes`. The caller holds them.
  Extent take(std::uint64_t bytes);
  /// Both count for every segment that the extent touches.
  void hold(Extent extent) noexcept;
  void release(Extent extent) noexcept;
  /// Gives the disk space of an extent's unheld segments back, if the file system can.
  void trim(Extent extent) const noexcept;

  void write(std::uint64_t offset, std::string_view bytes) const;
  void read(std::uint64_t offset, char* into, std::size_t size) const;
  Error damaged() const;

 private:
  /// The first of `count` unheld segments in a row, or the file's end.
  std::size_t find_room(std::size_t count);

  File file_;
  std::vector<std::uint32_t> holders_;  ///< By segment.
  std::size_t unheld_ = 0;
  std::size_t next_ = 0;  ///< Where the search for room goes on.
};

}  // namespace fanin::detail
