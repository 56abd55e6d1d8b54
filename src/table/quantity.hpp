#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "fanin/detail/base/bytes.hpp"

namespace fanin::table {

/// Text that denotes a size, a duration or a time, and so is compared by value. Byte by byte, `912K` would
/// sort after `6044K`.
struct Quantity {
  enum class Kind : std::uint8_t {
    size,          ///< 6044K, 12.5G, 4000Mn, 1.5 GiB
    duration,      ///< 03:04, 100:00:00, 1-00:00:00, 9:30 PM; Slurm's UNLIMITED is the longest
    time,          ///< 2026-01-31, 2026-01-31T23:30:00-05:00, 2026/1/5, 5 Jan 2026
    unclear_time,  ///< 01/02/2026, 05-Jan-26, or a zone such as IST. It has no key.
    no_time,       ///< Unknown, None, NaT: missing beside another kind, and otherwise a word. It has no key.
  };

  Kind kind;
  /// The sort key within one kind: billionths of a byte, nanoseconds, or a `key_of_time`. A time without a
  /// zone counts as UTC.
  detail::Int128 key = 0;
  /// An ISO 8601 time without a zone. Such times sort correctly as strings, if they have the same layout.
  bool sorts_as_text = false;
};

/// The sort key for nanoseconds since 1970 in UTC. Consecutive keys leave a gap for the days that only a
/// model calendar has, such as 30 February.
constexpr detail::Int128 key_of_time(detail::Int128 epoch_ns) { return epoch_ns * (detail::Int128{1} << 49); }

/// A fast test of the first two bytes, which rules out most words.
inline bool may_be_quantity(std::string_view text) {
  // For each first letter, one bit for each second letter: of months, weekdays and missing times.
  static constexpr auto second_letters = [] {
    std::array<std::uint32_t, 32> table{};
    constexpr std::string_view starts = "ja fe ma ap ju au se oc no de mo tu we th fr sa su un na n/ in pa";
    for (std::size_t i = 0; i < starts.size(); i += 3) table[starts[i] & 31] |= 1U << (starts[i + 1] & 31);
    return table;
  }();
  if (text.size() < 2) return text.empty();
  return (text[0] >= '0' && text[0] <= '9') || ((second_letters[text[0] & 31] >> (text[1] & 31)) & 1U) != 0;
}

/// Nothing for ordinary words and for plain numbers.
std::optional<Quantity> read_quantity(std::string_view text, char decimal_point = '.');

/// Parses a size to its sort key. Unlike `read_quantity`, it reads a plain number as bytes, as in sacct's
/// `0`, and ignores the case of the unit.
std::optional<detail::Int128> parse_size(std::string_view text, char decimal_point = '.');

/// For messages: "a size", "a duration" or "a time".
std::string_view noun_for(Quantity::Kind kind);
/// For messages: the function that makes a number of it, such as "bytes", or "dmy" for an unclear time.
std::string_view function_for(Quantity::Kind kind);

}  // namespace fanin::table
