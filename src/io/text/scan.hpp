#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "fanin/detail/io/column.hpp"
#include "io/text/dialect.hpp"

// The loops that run on vectors, compiled for several instruction sets and chosen at run time.
namespace fanin::io::text {

/// The most text that one scan takes, so that positions have 16 bits.
inline constexpr std::size_t scan_limit = (64 << 10) - 128;

/// Rising positions in a text.
struct Positions {
  std::size_t count = 0;
  std::array<std::uint16_t, scan_limit + 128> at;
};

/// Where a text's rows start and their fields end. Blank lines have neither. It stops at the first possible
/// comment or irregular quote, and only the rows that are followed by another's start are sure to be whole.
struct FieldIndex {
  Positions row_starts;
  Positions field_ends;  ///< Followed by a position beyond any text.

  /// The scan's working space: words with a bit for each of 64 bytes, unless they say otherwise.
  struct alignas(64) Marks {
    static constexpr std::size_t first = 8;
    using Array = std::array<std::uint64_t, 1024 + 3 * first>;
    // In these, the text's words start at `first`, and have a word before and a vector after them.
    Array line_ends, separators, quotes, spaces, hashes;
    Array in_quotes;  ///< All ones if the bytes start inside quotes.
    // In these, they start at 0.
    Array row_starts, field_ends, irregular;
    Array doubled;         ///< The second quote of each pair.
    Array doubled_before;  ///< How many pairs the earlier bytes have.
  } marks;

  bool has_quotes = false;
  bool has_doubled = false;
  bool has_padding = false;  ///< Fields may have blanks around them.
};

// For these two, `text` is no longer than `scan_limit`, and 64 bytes past its end can be read.

/// `text` starts at a record's start.
void index_fields(std::string_view text, const Dialect& dialect, FieldIndex& index);
/// The positions of CRs, and of LFs that do not follow one.
void find_line_ends(std::string_view text, Positions& ends);

/// Which of `cells`, which lie in the indexed `text`, have doubled quotes.
void find_escaped(const char* text, const FieldIndex& index, std::span<const std::string_view> cells,
                  Positions& escaped);

/// A CRLF is one line end. `before` is the byte that precedes the text.
std::uint64_t count_line_ends(std::string_view text, char before = 0);

/// Each form includes those before it, and takes longer. All may have a sign.
enum class NumberForm {
  whole,       ///< Up to 16 digits.
  decimal,     ///< Up to 15 digits and a point.
  scientific,  ///< Up to 19 digits after leading zeros, a point, and an exponent of a sign and two digits.
};

/// So many bytes before a cell's start must be readable.
inline constexpr std::size_t cell_lead = 32;

/// Converts those of the first `rows` of `column.texts` that are empty or have `form`, as `parse_cell` would.
/// The others get `Kind::text`.
void parse_plain_numbers(ColumnBuffer& column, std::size_t rows, char decimal_point, NumberForm form);

}  // namespace fanin::io::text
