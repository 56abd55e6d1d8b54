#pragma once

#include <optional>
#include <string>
#include <vector>

namespace fanin {

/// How to read a table. Unset members are detected from the data.
struct ReadOptions {
  std::optional<int> partitions;

  // Text tables.
  enum class Quotes { csv, none };
  std::optional<char> delimiter;  ///< A blank stands for runs of blanks.
  std::optional<int> skip;        ///< Lines above the header.
  bool header = true;             ///< Without one, columns are c1, c2, ...
  bool decimal_comma = false;
  std::optional<Quotes> quotes;
  std::vector<std::string> missing;  ///< More markers of missing values.
  std::string comment;               ///< Lines that start with this are skipped.
  /// Rows under each file's header that are not data, such as units. With 0, all are data.
  std::optional<int> skip_after_header;
  /// Lines at each file's end that are not data, such as totals. With 0, all are data.
  std::optional<int> skip_footer;
  bool row_names = false;  ///< Rows start with a field that the header lacks, as in R.
  std::string bad_rows;    ///< Malformed rows go to this file. Without it, they are an error.
  bool overwrite = false;  ///< `bad_rows` may replace a file.

  // HDF5.
  std::string table = "/";

  /// As in `TextOptions`. A `Table` does this by itself wherever its values cannot depend on it.
  bool split_by_ranks = false;
};

/// How to read text.
struct TextOptions {
  std::optional<int> partitions;
  /// Instead of lines, elements are pieces of up to about 16 KiB that end at whitespace and keep their line
  /// ends. This is faster for jobs on words, and allows lines of any length.
  bool pieces = false;
  /// Lets the default number of partitions grow with the ranks, so that all have work. Results that depend on
  /// the partitions, such as a float sum by `tree_aggregate`, then depend on the ranks too.
  bool split_by_ranks = false;
};

}  // namespace fanin
