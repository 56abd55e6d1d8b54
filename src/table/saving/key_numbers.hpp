#pragma once

#include <cstdint>

#include "table/rows/readings.hpp"

namespace fanin::table {

/// Reads a text table's keys as numbers, where that loses no information.
inline ColumnReading number_reading(const io::ColumnInfo& key) {
  return {key, io::Reading::any, ColumnReading::As::plain_numbers};
}

/// What is known of a column's distinct keys as numbers.
class KeyNumbers {
 public:
  /// A text table's keys must come through `number_reading`.
  void add(const io::Column& column, std::size_t rows);
  void append(const KeyNumbers& later);

  /// Whether a text table's keys, added in the order of `--sort`, can be stored as numbers. They cannot if
  /// one is a word or a code such as `007`, or if two would collapse into one, such as `1` and `1.0`.
  bool suffice() const { return !lossy_ && (missing_ == 0 || (missing_ == 1 && kinds_ != 0)); }
  /// Whether they were added in increasing order, after at most a missing key.
  bool rise() const { return !lossy_ && rising_; }
  /// `integer` or `real`, if all that are not missing have that kind. No integer is then `INT64_MIN`.
  std::optional<io::Kind> only_kind() const;

  void serialize(auto& archive, unsigned /*version*/) {
    archive& first_& last_& missing_& kinds_& lossy_& rising_;
  }

 private:
  void add_each(const io::Column& column, std::size_t rows);

  // A long double holds every 64-bit integer exactly.
  long double first_ = 0;
  long double last_ = 0;
  std::uint64_t missing_ = 0;
  unsigned kinds_ = 0;  ///< Of the numbers.
  bool lossy_ = false;
  bool rising_ = true;
};

}  // namespace fanin::table
