#pragma once

#include "fanin/detail/io/column.hpp"

namespace fanin::table {

/// How one column orders rows: missing values first, then numbers and sizes by value, then text by its bytes,
/// then durations, then times.
struct ColumnOrder {
  bool descending = false;
  /// The values are a group-by's keys: `007` and `7` differ, and `NA` is a word.
  bool keys = false;
  /// The column holds numbers, so markers such as `NA` are missing values.
  bool numeric = false;
  io::CellFormat format;
  /// The user has asked for this column's order, so a time such as 01/02/2026 is an error.
  bool strict = false;

  /// Appends bytes that are in the order of the values. None is the start of another's.
  void append_key(detail::ByteBuffer& out, const io::Value& value) const;
};

}  // namespace fanin::table
