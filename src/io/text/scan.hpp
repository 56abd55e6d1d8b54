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

/// Each form includes those before it, and takes longer to parse. Before its exponent, a number may have up
/// to 24 bytes, with up to 19 digits after the leading zeros.
enum class NumberForm {
  canonical,   ///< An integer in the one way that it is printed: `0`, `7` and `-7`, but not `07`, `+7` or
               ///< `-0`.
  whole,       ///< Digits, with or without a sign.
  decimal,     ///< A decimal point too.
  scientific,  ///< An exponent of a sign and two digits too.
};

inline constexpr std::array<char, detail::padding_bytes> only_padding{};
/// An empty text that is padded, as `parse_plain_numbers` needs.
inline constexpr std::string_view empty_cell{only_padding.data(), 0};

/// Fills the numbers and kinds of `column` for the cells that are empty or have `form`, as `parse_cell`
/// would. All others get `Kind::text`, as do integers outside +-(2^63 - 1) and the rare floats that are hard
/// to round. `cells` are padded, and at most `batch_rows`.
void parse_plain_numbers(std::span<const std::string_view> cells, char decimal_point, NumberForm form,
                         ColumnBuffer& column);

}  // namespace fanin::io::text
