#pragma once

#include <cstddef>
#include <string_view>

namespace fanin::io::text {

inline constexpr std::size_t column_limit = 100'000;

enum class Quoting {
  csv,          ///< RFC 4180.
  within_line,  ///< Only if the quote closes at the field's end on the same line.
  none,
};

/// The grammar of a text table's rows.
struct Dialect {
  char delimiter = ',';  ///< A blank stands for runs of spaces and tabs.
  Quoting quoting = Quoting::csv;
  bool comments = false;     ///< Lines that start with # are passed over.
  std::string_view comment;  ///< So are those that start with this, which the options own.

  bool blanks() const { return delimiter == ' '; }
};

}  // namespace fanin::io::text
