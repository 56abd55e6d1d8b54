#include "table/numeric/choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "io/names.hpp"

namespace fanin::table {
namespace {

using ColumnList = std::vector<io::ColumnInfo>;

/// The components of that name, or else the column. Components come first because HDF5 also offers a whole
/// N x k dataset, as one column of all its cells.
ColumnList columns_called(const ColumnList& all, const std::string& name) {
  ColumnList found;
  std::ranges::copy_if(
      all, std::back_inserter(found),
      [stem = name + "["](const std::string& other) {
        return other.starts_with(stem) && other.ends_with(']');
      },
      &io::ColumnInfo::name);
  if (!found.empty()) return found;
  const io::NameMatch match = io::match_name(all, name, &io::ColumnInfo::name);
  for (const std::size_t position : match.candidates) found.push_back(all[position]);
  return match.exact || !match.ambiguous() ? found : ColumnList();
}

}  // namespace

ColumnList chosen_columns(io::TableFiles& table, const NumericOptions& options,
                          const std::optional<std::string>& except) {
  const std::vector<std::string>& wanted = options.columns;
  std::vector<std::string> hints = wanted;
  hints.insert(hints.end(), options.ignore.begin(), options.ignore.end());
  if (except) hints.push_back(*except);
  const ColumnList all = table.columns(hints);

  std::set<std::string> left_out(options.ignore.begin(), options.ignore.end());
  for (const std::string& name : options.ignore) {
    const ColumnList found = columns_called(all, name);
    if (found.empty())
      throw detail::input_error(
          fmt::format("{}: there is no column {}", detail::setting("ignore"), detail::in_quotes(name)));
    for (const io::ColumnInfo& column : found) left_out.insert(column.name);
  }
  for (const io::ColumnInfo& column : except ? columns_called(all, *except) : ColumnList())
    left_out.insert(column.name);

  ColumnList columns = wanted.empty() ? all : ColumnList();
  for (const std::string& name : wanted) {
    ColumnList found = columns_called(all, name);
    if (found.empty()) found.push_back({name, true});  // The reader has the best message for it.
    columns.insert(columns.end(), found.begin(), found.end());
  }
  std::erase_if(columns, [&](const io::ColumnInfo& column) {
    return left_out.contains(column.name) || (wanted.empty() && column.name.empty());
  });
  if (columns.empty()) throw detail::input_error("there are no columns to work on");
  std::set<std::string> seen;
  for (const io::ColumnInfo& column : wanted.empty() ? ColumnList() : columns) {
    if (!seen.insert(column.name).second)
      throw detail::usage_error(fmt::format("column {} is named twice", detail::in_quotes(column.name)));
  }
  return columns;
}

std::vector<std::string> chosen_numbers(detail::Runtime& runtime, io::TableFiles& table,
                                        const NumericOptions& options,
                                        const std::optional<std::string>& except) {
  std::vector<std::string> names;
  std::string others;
  for (const io::ColumnInfo& column : chosen_columns(table, options, except)) {
    if (column.numeric || !options.columns.empty()) {
      names.push_back(column.name);
    } else {
      others += fmt::format("{}{}", others.empty() ? "" : ", ", detail::in_quotes(column.name));
    }
  }
  if (names.empty()) {
    throw detail::input_error(fmt::format("no column is numeric: {} (for numbers such as 1,5 pass {})",
                                          others, detail::setting("decimal_comma", true)));
  }
  if (!others.empty()) warn(runtime, "left out, as not numeric: " + others);
  return names;
}

void warn(detail::Runtime& runtime, const std::string& text) {
  if (runtime.comm.rank() == 0) runtime.note("warning: " + text);
}

}  // namespace fanin::table
