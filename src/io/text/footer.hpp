#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/layout.hpp"
#include "io/text/record.hpp"
#include "io/text/window.hpp"

// The lines at a file's end that are not data. Blank lines, comments and rows of bare separators do not
// count.

namespace fanin::io::text {

/// Where the last `count` lines of `text` start, or 0 if it has no more than those.
std::size_t start_of_last_lines(std::string_view text, std::size_t count, const Dialect& dialect);

/// Where the last line starts that is not a footnote, which is a line with one field. 0 if there is none.
std::size_t start_of_last_row(std::string_view text, const Layout& layout);

/// Whether a row starts with a word such as "Total".
bool is_labelled_as_totals(const std::vector<Field>& fields, const CellFormat& format);

/// What a file's last row turns out to be.
struct LastRow {
  enum class Verdict { data, totals, unclear };
  Verdict verdict = Verdict::data;
  std::string message;  ///< For users, if there is anything to say. If it is unclear, this is the error.
};

/// `window` stands at the last row, and `text` is that row and its footnotes. The first row is at
/// `rows_start`.
LastRow judge_last_row(const Window& window, std::string_view text, std::uint64_t rows_start,
                       const Layout& layout, const CellFormat& format, std::optional<int> skip_footer);

}  // namespace fanin::io::text
