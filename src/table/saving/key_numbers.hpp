#pragma once

#include <cstdint>

#include "table/rows/readings.hpp"

namespace fanin::table {

/// Reads a text table's keys as numbers, as far as nothing is lost by that.
inline ColumnReading number_reading(const io::ColumnInfo& key) {
  return {key, io::Reading::any, ColumnReading::As::plain_numbers};
}

/// Finds out whether a text table's keys can be stored as numbers. They cannot if one is a word or a code
/// such as `007`, or if two would become one, as `1` and `1.0` would.
class KeyNumbers {
 public:
  /// The distinct keys must come in the order of `--sort`, and through `number_reading`.
  void add(const io::Column& column, std::size_t rows);
  void append(const KeyNumbers& later);
  bool suffice() const { return !lossy_ && (missing_ == 0 || (missing_ == 1 && has_numbers_)); }

 private:
  // These hold every whole number of 64 bits.
  long double first_ = 0;
  long double last_ = 0;
  std::uint64_t missing_ = 0;
  bool has_numbers_ = false;
  bool lossy_ = false;
};

}  // namespace fanin::table
