#include "io/text/layout.hpp"

#include <fmt/format.h>

#include "io/names.hpp"

namespace fanin::io::text {
namespace {

Error unknown_column(const Layout& layout, const std::string& name, const std::string& file_name) {
  const std::string names = detail::listed(
      layout.columns.size(), [&](std::size_t i) { return detail::in_quotes(layout.columns[i].name); });
  const std::string advice =
      layout.header.empty()
          ? ""
          : fmt::format(" (if line {} is not the header, pass {} or {})", layout.header_line,
                        detail::setting("skip"), detail::setting("header", false));
  return detail::input_error(fmt::format("{} has no column {}; its columns are {}{}", file_name,
                                         detail::in_quotes(name), names, advice));
}

}  // namespace

std::vector<std::size_t> match_columns(const Layout& layout, const std::vector<ColumnRequest>& requests,
                                       const std::string& file_name) {
  const NameIndex names(layout.columns, &ColumnInfo::name);
  std::vector<std::size_t> fields;
  for (const ColumnRequest& request : requests) {
    const NameMatch match = names.match(request.name);
    const std::vector<std::size_t>& matches = match.candidates;
    if (match.absent()) throw unknown_column(layout, request.name, file_name);
    if (match.ambiguous()) {
      throw detail::input_error(
          fmt::format("{}, line {}: {} could be column {}, {}, or column {}, {} (pass {} {}, "
                      "and name it c{} or c{})",
                      file_name, layout.header_line, detail::in_quotes(request.name), matches[0] + 1,
                      detail::in_quotes(layout.columns[matches[0]].name), matches[1] + 1,
                      detail::in_quotes(layout.columns[matches[1]].name),
                      detail::setting("skip", static_cast<std::int64_t>(layout.header_line)),
                      detail::setting("header", false), layout.first_field + matches[0] + 1,
                      layout.first_field + matches[1] + 1));
    }
    fields.push_back(layout.first_field + matches[0]);
  }
  if (!layout.doubt.empty()) throw detail::input_error(layout.doubt);
  return fields;
}

std::string separator_name(const Dialect& dialect) {
  switch (dialect.delimiter) {
    case '\t': return "tabs";
    case ',': return "commas";
    case ';': return "semicolons";
    case '|': return "bars";
    case ' ': return "blanks";
    default: return detail::in_quotes({&dialect.delimiter, 1});
  }
}

std::string describe_layout(const Layout& layout, SettingStyle style) {
  std::string text = layout.header.empty() ? "header: none\n"
                                           : fmt::format("header: line {}, {}\n", layout.header_line,
                                                         detail::in_quotes(layout.header));
  text += fmt::format("separator: {}\n", layout.width > 1 ? separator_name(layout.dialect) : "none");
  if (layout.dialect.comments) text += "comments: lines that start with #\n";
  if (!layout.dialect.comment.empty())
    text += fmt::format("comments: lines that start with {}\n", detail::printable(layout.dialect.comment));
  if (!layout.under_header.empty())
    text += fmt::format("not data: {}, under the header\n", detail::in_quotes(layout.under_header));
  if (layout.first_field != 0) text += "row names: the first field of each row\n";
  if (!layout.doubt.empty()) text += fmt::format("in doubt: {}\n", detail::worded(layout.doubt, style));
  text += "columns, typed by their first rows:\n";
  for (const ColumnInfo& column : layout.columns) {
    text += fmt::format("  {:6}  {}\n", column.numeric ? "number" : "text", detail::printable(column.name));
  }
  return text;
}

}  // namespace fanin::io::text
