#include <fmt/format.h>

#include <algorithm>

#include "table/expression/syntax.hpp"
#include "table/expression/utf8.hpp"

namespace fanin::table::expression {

Error Syntax::mistake(std::size_t at, std::string_view problem, Error::Kind kind) const {
  // If the line wrapped on the terminal, the caret would point to the wrong place.
  constexpr std::size_t shown_before = 60;
  constexpr std::size_t shown_after = 30;

  std::string line = source;
  std::ranges::replace_if(
      line, [](char c) { return c == '\t' || c == '\r' || c == '\n'; }, ' ');
  const std::string_view head = std::string_view(line).substr(0, at);
  const std::string_view tail = std::string_view(line).substr(head.size());
  const std::size_t from =
      character_offset(head, std::max(count_characters(head), shown_before) - shown_before);
  const std::size_t to = character_offset(tail, shown_after);

  const std::string before = (from > 0 ? "..." : "") + detail::printable(head.substr(from));
  const std::string after = detail::printable(tail.substr(0, to)) + (to < tail.size() ? "..." : "");
  const std::string indent(count_characters(before), ' ');
  return Error(fmt::format("{}: {}\n  {}{}\n  {}^", option, problem, before, after, indent), kind);
}

}  // namespace fanin::table::expression
