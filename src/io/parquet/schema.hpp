#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fanin/schema.hpp"
#include "io/iso_times.hpp"
#include "io/parquet/metadata.hpp"
#include "io/parquet/value_decoder.hpp"

namespace fanin::io::parquet {

/// A column's units and calendar are stored in the file's key-value metadata, under these prefixes plus the
/// column's name.
inline constexpr std::string_view units_key = "fanin.units.";
inline constexpr std::string_view calendar_key = "fanin.calendar.";

/// What the engine knows a column's values as.
struct ValueType {
  ColumnType type = ColumnType::text;
  bool is_null = false;               ///< It has no values, and so fits any other type.
  std::optional<int> decimal_places;  ///< Of a decimal.
  std::string units;
  std::string calendar;
  bool float16 = false;  ///< As in `ColumnInfo`.

  std::optional<IsoUnits> iso_units() const { return IsoUnits::of(units, calendar); }
  /// For messages, such as "text" or "times".
  std::string in_words() const;

  bool operator==(const ValueType&) const = default;
  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& type& is_null& decimal_places& units& calendar& float16;
  }
};

/// The type that holds the values of both without a loss, if there is one.
std::optional<ValueType> common_type(const ValueType& one, const ValueType& other);

/// How stored values become the engine's.
enum class Meaning {
  boolean,
  integer,  ///< Dates and timestamps too.
  unsigned_integer,
  real,
  float16,
  decimal,
  int96_time,
  time_of_day,
  bytes,
  uuid,
  interval,
};

/// A column of one file.
struct Leaf {
  std::string name;       ///< The dotted path, including the enclosing structs.
  std::size_t chunk = 0;  ///< Its place in each row group.
  Storage storage;
  Meaning meaning = Meaning::bytes;
  std::int64_t step_ns = 0;  ///< Of a date, a timestamp or a time of day.
  ValueType type;
  std::string description;  ///< For `fanin schema`, such as "decimal(9,2)".

  std::uint32_t max_definition = 0;
  /// For each enclosing list, outermost first: the definition level at which it is non-empty.
  std::vector<std::uint32_t> lists;
  std::string refusal;  ///< Why it cannot be read. It then stands for a whole map or the like.

  bool operator==(const Leaf&) const = default;
};

struct FileSchema {
  std::vector<Leaf> leaves;
  std::size_t chunks = 0;  ///< In each row group.
};

/// Throws a `Fault` if the schema is no tree.
FileSchema schema_of(const FileMetaData& metadata, Room& room);

}  // namespace fanin::io::parquet
