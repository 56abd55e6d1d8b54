#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/cells.hpp"
#include "io/text/layout.hpp"
#include "io/text/record.hpp"

namespace fanin::io::text {

/// The header is among so many lines at a file's start, not counting blank ones and comments.
inline constexpr std::size_t header_search_lines = 100;

/// A record of a sample.
struct SampleLine {
  std::string_view text;
  std::vector<Field> fields;  ///< None if its quotes are malformed.
  bool hashed = false;        ///< It starts with #, or is `commented`.
  bool commented = false;     ///< It starts with the options' marker of comments, so it is no row.

  std::size_t width() const { return fields.size(); }
  /// How many fields are not empty.
  std::size_t filled() const;
};

/// A sample, split on trial with one separator. Blank lines and rows of bare separators are left out.
struct Trial {
  Trial(const Sample& sample, char delimiter, const ReadOptions& options);

  /// The lines from `first` on that do not start with #, or if there are none and `or_hashed`, those that do.
  std::vector<const SampleLine*> rows_from(std::size_t first, bool or_hashed) const;
  /// How many of the lines may be the header.
  std::size_t header_candidates() const;

  Dialect dialect;
  const ReadOptions* options;
  std::vector<SampleLine> lines;
  bool has_last_line = false;  ///< The lines reach the footer or the file's end.
};

/// One way to take a line of a trial as the header.
struct Heading {
  /// How well the rows below have the header's width.
  enum class Fit { poor, most, all };

  const Trial* trial;
  std::size_t line;
  std::vector<std::string> names;
  bool hashed = false;  ///< The names follow a #, or the marker of comments.
  std::size_t width = 0;
  std::size_t first_field = 0;
  Fit fit = Fit::poor;
  bool is_short = false;  ///< Every row has one field more, and it is not clear which has no name.

  std::string_view text() const { return trial->lines[line].text; }
  /// Sets `width` and what follows it from the rows below.
  void measure();
};

/// The ways to read a line's names, the likeliest first. They are not yet measured.
std::vector<Heading> headings_of(const Trial& trial, std::size_t line);

}  // namespace fanin::io::text
