#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "fanin/io/column.hpp"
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

/// Where a text's rows start and their fields end. Blank lines have neither. It stops at the first comment or
/// irregular quote, and only the rows that are followed by another's start are sure to be whole.
struct FieldIndex {
  Positions row_starts;
  Positions field_ends;  ///< Followed by a position beyond any text.
  Positions escaped;     ///< The numbers of the fields that have doubled quotes.
  bool has_quotes = false;
  bool has_padding = false;  ///< Fields may have blanks around them.
};

// For these two, `text` is no longer than `scan_limit`, and 64 bytes past its end can be read.

/// `text` starts at a record's start.
void index_fields(std::string_view text, const Dialect& dialect, FieldIndex& index);
/// The positions of CRs, and of LFs that do not follow one.
void find_line_ends(std::string_view text, Positions& ends);

/// A CRLF is one line end. `before` is the byte that precedes the text.
std::uint64_t count_line_ends(std::string_view text, char before = 0);

/// Converts those of the first `rows` of `column.texts` that are empty, or up to 16 bytes of digits with or
/// without a sign and a decimal point. The others get `Kind::text`.
void parse_plain_numbers(ColumnBuffer& column, std::size_t rows, char decimal_point);

}  // namespace fanin::io::text
