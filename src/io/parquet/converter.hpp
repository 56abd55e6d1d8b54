#pragma once

#include "fanin/detail/io/column.hpp"
#include "io/parquet/schema.hpp"

namespace fanin::io::parquet {

/// How a table wants a file's values.
struct Conversion {
  std::int64_t time_factor = 1;  ///< From the file's step to the table's.
  enum class Decimals { numbers, text } decimals = Decimals::numbers;

  bool operator==(const Conversion&) const = default;
};

/// Turns stored values into a flat column, in their stored width where the engine has that.
class Converter {
 public:
  /// `leaf` and `room` must outlive it.
  Converter(const Leaf& leaf, Conversion conversion, Room& room)
      : leaf_(leaf), conversion_(conversion), room_(room) {}

  /// `defined` is null, or has 0 for each null and 1 for each other value. A null's stored value must be
  /// zeros, or empty. The result points into `values`, and is valid until the next call.
  Column convert(const StoredValues& values, const std::uint8_t* defined);

 private:
  template <class T>
  const T* aligned(const StoredValues& values);
  template <class T>
  Column reals(const T* numbers, std::size_t count, const std::uint8_t* defined);
  template <class T, class Compute>
  Column computed_reals(const StoredValues& values, const std::uint8_t* defined, Compute compute);
  template <class Compute>
  Column computed_numbers(const StoredValues& values, const std::uint8_t* defined, Compute compute);
  template <class Put>
  Column spelled(const StoredValues& values, const std::uint8_t* defined, std::size_t most_bytes, Put put);
  Column integers(const StoredValues& values, const std::uint8_t* defined);
  Column decimals(const StoredValues& values, const std::uint8_t* defined);
  Column texts(const std::string_view* texts, std::size_t count);
  Column fixed_texts(const StoredValues& values, const std::uint8_t* defined);
  Column with_nulls(Column column, std::size_t count, const std::uint8_t* defined);

  const Leaf& leaf_;
  Conversion conversion_;
  Room& room_;
  detail::ByteBuffer kinds_, numbers_, wides_, texts_;
};

/// Entry `i` of a result of `convert`.
Value entry_of(const Column& column, std::size_t i);

}  // namespace fanin::io::parquet
