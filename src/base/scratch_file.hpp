#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fanin/detail/base/file.hpp"
#include "fanin/error.hpp"

namespace fanin::detail {

/// A rank's spill file. It has no name, so it vanishes however the process ends.
///
/// It is allocated in reference-counted segments, and free segments are reused. So the file grows only to the
/// peak of live data, and most writes hit pages that are still in the page cache.
class ScratchFile {
 public:
  static constexpr std::uint64_t segment_bytes = 256 << 10;

  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
  };

  explicit ScratchFile(const std::string& folder);

  /// Allocates consecutive segments with room for `bytes`. The caller holds a reference to them.
  Extent take(std::uint64_t bytes);
  /// Both count for every segment that the extent touches.
  void hold(Extent extent) noexcept;
  void release(Extent extent) noexcept;
  /// Punches holes for an extent's free segments, if the file system supports that.
  void trim(Extent extent) const noexcept;

  void write(std::uint64_t offset, std::string_view bytes) const;
  void read(std::uint64_t offset, char* into, std::size_t size) const;
  Error damaged() const;

 private:
  /// The first of `count` consecutive free segments, or the end of the file.
  std::size_t find_room(std::size_t count);

  File file_;
  std::vector<std::uint32_t> holders_;  ///< By segment.
  std::size_t unheld_ = 0;
  std::size_t next_ = 0;  ///< Where the search for room goes on.
};

}  // namespace fanin::detail
