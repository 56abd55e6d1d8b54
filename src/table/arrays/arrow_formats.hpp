#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "fanin/schema.hpp"

// The letters by which Arrow's C interface names types.

namespace fanin::table {

struct ArrowNumber {
  char letter;
  ColumnType type;
  std::size_t bytes;
};

inline constexpr std::array<ArrowNumber, 10> arrow_numbers{{{'c', ColumnType::int8, 1},
                                                            {'s', ColumnType::int16, 2},
                                                            {'i', ColumnType::int32, 4},
                                                            {'l', ColumnType::int64, 8},
                                                            {'C', ColumnType::uint8, 1},
                                                            {'S', ColumnType::uint16, 2},
                                                            {'I', ColumnType::uint32, 4},
                                                            {'L', ColumnType::uint64, 8},
                                                            {'f', ColumnType::float32, 4},
                                                            {'g', ColumnType::float64, 8}}};

struct ArrowTimeUnit {
  char letter;
  std::int64_t step_ns;
  std::string_view name;  ///< CF's.
};

inline constexpr std::array<ArrowTimeUnit, 4> arrow_time_units{{{'s', 1'000'000'000, "seconds"},
                                                                {'m', 1'000'000, "milliseconds"},
                                                                {'u', 1000, "microseconds"},
                                                                {'n', 1, "nanoseconds"}}};

}  // namespace fanin::table
