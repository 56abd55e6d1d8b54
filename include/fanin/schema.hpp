#pragma once

#include <string>
#include <vector>

namespace fanin {

enum class ColumnType {
  cell,    ///< A cell of a text table, which is read as it is used: as a number or as text.
  number,  ///< A computed number, which is whole or real as its operands are.
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float32,
  float64,
  text,
};

/// What is known of a column before any row is read.
struct ColumnSchema {
  std::string name;
  ColumnType type = ColumnType::cell;
  std::string units;
  std::string calendar;                 ///< Of a time, if its source names one.
  std::vector<std::string> dimensions;  ///< Those of a grid that it spans. A coordinate spans itself.
};

using Schema = std::vector<ColumnSchema>;

}  // namespace fanin
