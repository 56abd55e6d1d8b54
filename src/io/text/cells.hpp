#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fanin/detail/io/source.hpp"

namespace fanin::io::text {

inline CellFormat format_of(const ReadOptions& options) {
  return {options.decimal_comma ? ',' : '.', options.missing};
}

/// Gives cells their meaning: keys, numbers and missing values.
class CellReader {
 public:
  explicit CellReader(const ReadOptions& options);

  /// Reads the first `rows` of `column.texts`. They are padded. Returns the first row
  /// that `reading` refuses, if any.
  std::optional<std::size_t> read(ColumnBuffer& column, std::size_t rows, Reading reading) const;
  const CellFormat& format() const { return format_; }
  /// Why a cell is not a number, and what would help.
  std::string explain(std::string_view cell) const;

 private:
  bool may_be_marked(const ColumnBuffer& column, std::size_t row) const;

  CellFormat format_;
  std::vector<double> marked_doubles_;  ///< The markers that are numbers, rounded: a quick first test.
};

}  // namespace fanin::io::text
