#pragma once

#include <algorithm>
#include <cstdint>

#include "base/allowance.hpp"
#include "fanin/detail/io/column.hpp"

namespace fanin::io {

/// For each rank's lists of the input's files and HDF5 columns.
inline constexpr detail::Allowance list_allowance{16 << 20, 6};
/// For a text table's buffers, and for a zstd window.
inline constexpr detail::Allowance text_allowance{16 << 20, 8};

/// About what a reader and HDF5 hold for a plain column.
inline constexpr std::uint64_t hdf5_column_bytes = 32 << 10;

constexpr std::uint64_t budget_to_read_hdf5(std::size_t columns) {
  return list_allowance.budget_for(columns * hdf5_column_bytes);
}
constexpr std::uint64_t budget_to_read_text(std::size_t columns) {
  return text_allowance.budget_for(columns * sizeof(ColumnBuffer));
}
/// The budget for reading this many columns of text or HDF5. A job that is rejected before it opens its input
/// suggests at least this, so that the reader does not reject it a second time.
constexpr std::uint64_t budget_to_read(std::size_t columns) {
  return std::max(budget_to_read_hdf5(columns), budget_to_read_text(columns));
}

}  // namespace fanin::io
