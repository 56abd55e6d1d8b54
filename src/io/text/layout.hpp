#pragma once

#include <string>
#include <vector>

#include "fanin/detail/io/source.hpp"
#include "io/text/dialect.hpp"
#include "io/text/sample.hpp"

namespace fanin::io::text {

/// How one file holds its table.
struct Layout {
  Dialect dialect;
  std::vector<ColumnInfo> columns;
  std::size_t width = 0;        ///< Fields in a row.
  std::size_t first_field = 0;  ///< 1 if rows start with a name that has no column.
  std::string preamble;         ///< The sample's text up to the header's end.
  std::string header;           ///< As it is written; empty if there is none.
  std::uint64_t header_line = 0;
  std::string under_header;  ///< The first row that is passed over as units or a rule, if there is one.
  std::string note;          ///< It tells users of that.
  bool has_rows = false;
  std::string doubt;  ///< If it is not empty, the layout is a guess and this is the message that refuses it.
};

/// The sample must not be blank, and `options` must outlive the layout. `hints` are names that the header may
/// hold.
Layout find_layout(const Sample& sample, const ReadOptions& options, const std::vector<std::string>& hints);

/// The field of a row that each request names. Throws if there is none, or if the layout is in doubt.
std::vector<std::size_t> match_columns(const Layout& layout, const std::vector<ColumnRequest>& requests,
                                       const std::string& file_name);

/// Lines for people.
std::string describe_layout(const Layout& layout, SettingStyle style);

/// Such as "commas".
std::string separator_name(const Dialect& dialect);

}  // namespace fanin::io::text
