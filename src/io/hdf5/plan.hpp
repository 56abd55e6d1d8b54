#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fanin/detail/io/source.hpp"
#include "io/hdf5/box.hpp"
#include "io/hdf5/virtual_sources.hpp"
#include "io/row_filter.hpp"
#include "io/split_plan.hpp"

namespace fanin::io::hdf5 {

/// What every rank knows of one file before any is read.
struct FilePlan {
  std::uint64_t rows = 0;
  std::uint64_t row_bytes = 0;
  Tiling tiling;
  std::uint64_t other_files = 0;  ///< `Selection::other_files_fingerprint`.
  bool revised = false;           ///< As in `Conventions`, of any column.

  /// The tiles that a filter has not ruled out lie in this range.
  std::uint64_t first_tile = 0;
  std::uint64_t end_tile = 0;

  KnownSources sources;  ///< Empty if there is no room for them. Each reader then finds them itself.

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& rows& row_bytes& tiling& other_files& revised& first_tile& end_tile& sources;
  }

  std::uint64_t tiles() const { return end_tile - first_tile; }
  /// Of some tiles, which are counted from `first_tile`.
  std::uint64_t rows_in(std::uint64_t begin, std::uint64_t end) const {
    return begin == end ? 0 : tiling.cells_before(first_tile + end) - tiling.cells_before(first_tile + begin);
  }
  std::uint64_t weight() const { return rows_in(0, tiles()) * row_bytes; }
  FileExtent extent() const { return {weight(), tiles()}; }
};

/// Looks into every file, and refuses those that cannot be read as one table. Runs inside `collectively`.
/// What `filter` rules out is left out of the plans. It may be null.
std::vector<FilePlan> plan_files(detail::Runtime& runtime, std::span<const InputFile> files,
                                 const std::string& table, std::span<const ColumnRequest> requests,
                                 RowFilter* filter);

/// Runs inside `collectively`. No file has the table with these columns: says what the first one has.
[[noreturn]] void refuse_absent_table(detail::Runtime& runtime, const InputFile& first,
                                      const std::string& table, std::span<const ColumnRequest> requests);

}  // namespace fanin::io::hdf5
