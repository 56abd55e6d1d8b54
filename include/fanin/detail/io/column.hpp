#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "fanin/detail/base/bytes.hpp"

namespace fanin::io {

using detail::batch_rows;
using detail::Int128;

/// `wide` is a whole number outside the range of `int64_t`. A `real` is never NaN: that is `missing`.
enum class Kind : std::uint8_t { missing, integer, wide, real, text };

/// One cell, for code that is not performance-critical. The alternatives are in the order of `Kind`.
using Value = std::variant<std::monostate, std::int64_t, Int128, double, std::string_view>;

constexpr unsigned bit(Kind kind) { return 1U << static_cast<unsigned>(kind); }

inline constexpr unsigned whole_kinds = bit(Kind::integer) | bit(Kind::wide);
inline constexpr unsigned number_kinds = whole_kinds | bit(Kind::real);

/// Text as it is, a number in the shortest form that reads back the same, and nothing if it is missing.
std::string as_text(const Value& value);
/// Compares exactly: -1 if the integer is less, 0 if they are equal, and 1 if it is greater.
int order_of_whole_and_real(Int128 whole, double real);

/// How the cells of a text table spell numbers and missing values.
struct CellFormat {
  char decimal_point = '.';
  std::vector<std::string> missing;  ///< Markers beside the usual ones.

  /// A number or missing if the cell reads as one, otherwise the cell itself.
  Value parse(std::string_view cell) const;
  /// The same where a number is wanted: `true` and `false`, in any letter case, are then 1 and 0.
  Value parse_number(std::string_view cell) const;

  bool operator==(const CellFormat&) const = default;
};

union Number {
  std::int64_t integer;
  double real;
};

/// Which entry of a column's arrays a row has.
enum class Encoding : std::uint8_t {
  flat,        ///< Row i has entry i.
  constant,    ///< There is one entry.
  runs,        ///< There is one entry for each of the batch's `Runs`.
  cycle,       ///< Row i has entry i % `Runs::length`, as along a grid's last axis.
  dictionary,  ///< Row i has entry `codes[i]`. Entries may repeat, or be unused.
};

/// The type of the numbers in `Column::packed`. A missing float is NaN, and `kinds` is not used for those.
enum class Width : std::uint8_t { none, int8, uint8, int16, uint16, int32, uint32, float32, float64 };

/// Bounds on the absolute values of some floats, leaving out zeros.
struct Magnitudes {
  double least = 0;
  double greatest = __builtin_inf();

  /// Whether all lie from 1 / `bound` to `bound`.
  bool within(double bound) const { return least * bound >= 1 && greatest <= bound; }
};

/// A borrowed batch of one column. Each entry has its own kind, but most batches have only one, and then
/// `kinds` is not looked at. Entry i's value is element i of the array for its kind.
///
/// A column is plain if it is flat and has no `width`. Most code sees only plain columns.
struct Column {
  unsigned present = bit(Kind::missing);  ///< The `bit` of each kind that may occur.
  const Kind* kinds = nullptr;
  const Number* numbers = nullptr;
  const Int128* wides = nullptr;
  const std::string_view* texts = nullptr;  ///< `padding_bytes` can be read past the end of each.
  bool float32 = false;                     ///< The reals are float32 values, widened.

  Encoding encoding = Encoding::flat;
  /// With one, the numbers are in `packed`, and the functions below that take a row must not be used.
  Width width = Width::none;
  std::uint32_t dictionary_size = 0;
  const void* packed = nullptr;
  const std::uint32_t* codes = nullptr;
  /// If nonzero, any column with the same stamp has the same entries. So results computed from them can be
  /// cached.
  std::uint64_t stamp = 0;
  /// A reader that has scanned every float may set this, which saves an exact sum one pass.
  Magnitudes magnitudes;

  bool is_plain() const { return encoding == Encoding::flat && width == Width::none; }
  bool all(Kind kind) const { return present == bit(kind); }
  bool may_hold(Kind kind) const { return (present & bit(kind)) != 0; }
  Kind kind(std::size_t row) const {
    // Not `std::has_single_bit`, which is a call into libgcc on a baseline x86-64 target.
    return (present & (present - 1)) == 0 ? static_cast<Kind>(std::countr_zero(present)) : kinds[row];
  }
  /// The cell, if it is stored as a whole number.
  std::optional<Int128> whole(std::size_t row) const {
    if (kind(row) == Kind::integer) return numbers[row].integer;
    return kind(row) == Kind::wide ? std::optional(wides[row]) : std::nullopt;
  }
  /// The nearest double, or NaN if the cell is no number.
  double real(std::size_t row) const {
    if (kind(row) == Kind::real) return numbers[row].real;
    if (kind(row) == Kind::integer) return static_cast<double>(numbers[row].integer);
    return kind(row) == Kind::wide ? static_cast<double>(wides[row]) : __builtin_nan("");
  }
  Value operator[](std::size_t row) const {
    switch (kind(row)) {
      case Kind::integer: return numbers[row].integer;
      case Kind::wide: return wides[row];
      case Kind::real: return numbers[row].real;
      case Kind::text: return texts[row];
      default: return {};
    }
  }
};

/// A value for `Column::stamp` that no column has had.
std::uint64_t new_stamp();

/// A padded copy of `text` at the end of `chunks`. Earlier copies do not move.
std::string_view keep_text(std::vector<detail::ByteBuffer>& chunks, std::string_view text);

/// Storage for a plain `Column`. Tight loops fill the arrays and set `present` themselves; others call `set`.
class ColumnBuffer {
 public:
  unsigned present = 0;
  std::array<Kind, batch_rows> kinds;
  alignas(64) std::array<Number, batch_rows> numbers;
  std::array<std::string_view, batch_rows> texts;

  /// Starts a new batch, and forgets the text that `keep` copied.
  void clear();

  void set_missing(std::size_t row) { mark(row, Kind::missing); }
  void set_integer(std::size_t row, std::int64_t value) {
    numbers[row].integer = value;
    mark(row, Kind::integer);
  }
  /// NaN becomes missing.
  void set_real(std::size_t row, double value) {
    numbers[row].real = value;
    mark(row, value == value ? Kind::real : Kind::missing);
  }
  /// The text is borrowed, and must be padded.
  void set_text(std::size_t row, std::string_view value) {
    texts[row] = value;
    mark(row, Kind::text);
  }
  /// An `integer` if it fits, else `wide`.
  void set_whole(std::size_t row, Int128 value);
  /// Text is borrowed, as in `set_text`.
  void set(std::size_t row, const Value& value);
  /// A padded copy of `text` that lasts until `clear`.
  std::string_view keep(std::string_view text) { return keep_text(kept_, text); }

  Column view() const {
    return {present != 0 ? present : bit(Kind::missing), kinds.data(), numbers.data(), wides_.data(),
            texts.data()};
  }

 private:
  void mark(std::size_t row, Kind kind) {
    kinds[row] = kind;
    present |= bit(kind);
  }

  std::vector<Int128> wides_;
  std::vector<detail::ByteBuffer> kept_;
};

}  // namespace fanin::io
