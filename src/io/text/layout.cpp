#include "io/text/layout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/names.hpp"
#include "io/text/characters.hpp"
#include "io/text/scan.hpp"

namespace fanin::io::text {
namespace {

Error unknown_column(const Layout& layout, const std::string& name, const std::string& file_name) {
  const std::string names = detail::listed(
      layout.columns.size(), [&](std::size_t i) { return detail::in_quotes(layout.columns[i].name); });
  const std::string advice =
      layout.header.empty()
          ? ""
          : fmt::format(" (if line {} is not the header, pass --skip or --no-header)", layout.header_line);
  return detail::input_error(fmt::format("{} has no column {}; its columns are {}{}", file_name,
                                         detail::in_quotes(name), names, advice));
}

}  // namespace

Sample Sample::take(Window& window) {
  for (std::size_t size = 64 << 10;; size = std::min(2 * size, record_limit + 1)) {
    std::string_view text = window.peek(size);
    const bool whole = text.size() < size;
    const std::uint64_t lines = count_line_ends(text);
    const bool has_text = !std::ranges::all_of(text, is_white_space);
    const bool enough = has_text && lines >= (size < (1 << 20) ? 200 : 4);
    if (!whole && !enough && size <= record_limit) continue;
    if (!whole) text = text.substr(0, after_last_byte(text, text.size(), is_line_end));
    Sample sample{window.name(), std::string(text), whole};
    if (!whole && sample.blank()) throw window.too_long("header");
    return sample;
  }
}

bool Sample::blank() const {
  return std::ranges::all_of(text, [](char c) { return is_blank(c) || is_line_end(c); });
}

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
          fmt::format("{}, line {}: {} could be column {}, {}, or column {}, {} (pass --skip {} --no-header, "
                      "and name it c{} or c{})",
                      file_name, layout.header_line, detail::in_quotes(request.name), matches[0] + 1,
                      detail::in_quotes(layout.columns[matches[0]].name), matches[1] + 1,
                      detail::in_quotes(layout.columns[matches[1]].name), layout.header_line,
                      layout.first_field + matches[0] + 1, layout.first_field + matches[1] + 1));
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

std::string describe_layout(const Layout& layout) {
  std::string text = layout.header.empty() ? "header: none\n"
                                           : fmt::format("header: line {}, {}\n", layout.header_line,
                                                         detail::in_quotes(layout.header));
  text += fmt::format("separator: {}\n", layout.width > 1 ? separator_name(layout.dialect) : "none");
  if (layout.dialect.comments) text += "comments: lines that start with #\n";
  if (layout.first_field != 0) text += "row names: the first field of each row\n";
  if (!layout.doubt.empty()) text += fmt::format("in doubt: {}\n", layout.doubt);
  text += "columns, typed by their first rows:\n";
  for (const ColumnInfo& column : layout.columns) {
    text += fmt::format("  {:6}  {}\n", column.numeric ? "number" : "text", detail::printable(column.name));
  }
  return text;
}

}  // namespace fanin::io::text
