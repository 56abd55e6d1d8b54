#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "fanin/detail/io/output.hpp"

namespace fanin::io::output {

/// Whether a dataset is too large to be harmless, and over 99% of it would be padding.
bool is_mostly_padding(double bytes, std::uint64_t used_bytes);

/// What must be known of a column's values to choose the type of its HDF5 dataset.
struct ColumnSummary {
  unsigned kinds = 0;            ///< The `bit` of each that occurred.
  bool rounds = false;           ///< A double cannot hold one of the whole numbers.
  bool has_nul = false;          ///< A text has a zero byte, where a fixed string would end.
  bool beyond_float32 = false;   ///< A float32 cannot hold one of the numbers that `check_float32` has seen.
  bool has_netcdf_fill = false;  ///< One of the whole numbers is netCDF's default for missing values.
  std::uint64_t longest_text = 0;
  std::uint64_t text_bytes = 0;
  Int128 least = std::numeric_limits<std::int64_t>::max();  ///< Of the whole numbers.
  Int128 greatest = std::numeric_limits<std::int64_t>::min();

  /// `all_text` has the bytes of all the batch's texts.
  void add(std::size_t rows, const Column& column, std::string_view all_text);
  void check_float32(std::size_t rows, const Column& column);
  void merge(const ColumnSummary& other);
};

/// How a column's cells lie in its dataset.
struct DatasetCells {
  enum class Type { int64, uint64, float32, float64, string };

  /// The type that holds every value unchanged. Throws if there is none. Where numbers become text,
  /// `longest_text` must count them.
  DatasetCells(const OutputColumn& column, const ColumnSummary& summary, std::uint64_t rows);

  /// Writes `count` cells, from row `first` on.
  void store(const Column& column, std::size_t first, std::size_t count, char* into) const;

  Type type = Type::int64;
  std::size_t bytes = 8;
  std::optional<std::uint64_t> fill;  ///< The bits of a missing whole number, if any is missing.
};

}  // namespace fanin::io::output
