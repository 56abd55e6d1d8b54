#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fanin/detail/io/source.hpp"
#include "io/hdf5/box.hpp"
#include "io/inputs.hpp"

namespace fanin::io::hdf5 {

/// What every rank knows of one file before any is read.
struct FilePlan {
  std::uint64_t rows = 0;
  std::uint64_t row_bytes = 0;
  Tiling tiling;
  std::uint64_t other_files = 0;  ///< `Selection::other_files_fingerprint`.
  bool revised = false;           ///< As in `Conventions`, of any column.

  std::uint64_t tiles() const { return rows == 0 ? 0 : tiling.tiles(); }
  std::uint64_t weight() const { return rows * row_bytes; }
};

/// Looks into every file, and refuses those that cannot be read as one table. Runs inside `collectively`.
std::vector<FilePlan> plan_files(detail::Runtime& runtime, std::span<const InputFile> files,
                                 const std::string& table, std::span<const ColumnRequest> requests);

/// Runs inside `collectively`. No file has the table with these columns: says what the first one has.
[[noreturn]] void refuse_absent_table(detail::Runtime& runtime, const InputFile& first,
                                      const std::string& table, std::span<const ColumnRequest> requests);

}  // namespace fanin::io::hdf5
