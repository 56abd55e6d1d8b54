#pragma once

#include <optional>
#include <string>
#include <vector>

namespace fanin {

/// How to read a table. What is left unset is found from the data.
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
  std::string comment;               ///< Lines that start with it are passed over, wherever they stand.
  /// Rows under each file's header that are not data, such as units. With 0, all are data.
  std::optional<int> skip_after_header;
  /// Lines at each file's end that are not data, such as totals. With 0, all are data.
  std::optional<int> skip_footer;
  bool row_names = false;  ///< If the header is one name short, rows start with a name, as in R.
  std::string bad_rows;    ///< A file that lists malformed rows. Without it, the first one stops the job.
  bool overwrite = false;  ///< `bad_rows` may replace a file.

  // HDF5.
  std::string table = "/";

  /// As in `TextOptions`. A `Table` does this by itself wherever its values cannot depend on it.
  bool split_by_ranks = false;
};

/// How to read text.
struct TextOptions {
  std::optional<int> partitions;
  /// Elements are pieces of up to about 16 KiB that end at white space, and hold their line ends, in place
  /// of lines. For jobs on words: it is faster, and a line may have any length.
  bool pieces = false;
  /// Lets the default number of partitions grow with the ranks, so that all have work. Results that depend on
  /// the partitions, such as a float sum by `tree_aggregate`, then depend on the ranks too.
  bool split_by_ranks = false;
};

}  // namespace fanin
