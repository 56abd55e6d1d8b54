#include "io/text/sample.hpp"

#include <algorithm>

#include "io/text/characters.hpp"

namespace fanin::io::text {
namespace {

bool may_be_comment(std::string_view line, std::string_view comment) {
  return starts_with_marker(line, "#") || starts_with_marker(line, comment);
}

/// Whether `text` has `wanted` whole lines beside blank ones and comments, or is mostly comments and
/// `long_enough`.
bool has_lines(std::string_view text, std::string_view comment, std::size_t wanted, bool long_enough) {
  std::size_t comment_bytes = 0;
  for (std::size_t start = 0, end = 0; (end = find_byte(text, start, is_line_end)) < text.size();
       start = end + 1) {
    const std::string_view line = text.substr(start, end - start);
    if (may_be_comment(line, comment)) {
      comment_bytes += line.size() + 1;
    } else if (!trim(line, '\t').empty() && --wanted == 0) {
      return true;
    }
  }
  return long_enough && comment_bytes > text.size() / 4 * 3;
}

/// Whether the next `size` bytes are comments above a table, and the text goes on after them.
bool starts_with_comments(Window& window, std::size_t size, const ReadOptions& options) {
  const std::string_view text = window.peek(size);
  if (text.size() < size) return false;
  for (std::size_t start = 0, end = 0; (end = find_byte(text, start, is_line_end)) < text.size();
       start = end + 1) {
    const std::string_view line = trim(text.substr(start, end - start), '\t');
    if (line.empty() || starts_with_marker(line, options.comment)) continue;
    if (line.front() != '#') return false;
    // "#,name" is a header. Without a header, "#ff0000" may be a row.
    const char next = line.size() > 1 ? line[1] : ' ';
    if (options.header ? next == ',' || next == ';' || next == '|' : next != '#' && !is_blank(next))
      return false;
  }
  return true;
}

}  // namespace

FirstLines FirstLines::peek(Window& window, std::string_view comment) {
  for (std::size_t size = 64 << 10;; size = std::min(2 * size, record_limit + 1)) {
    const std::string_view text = window.peek(size);
    if (text.size() < size) return {text, true};
    const bool is_long = size >= (1 << 20);
    if (size > record_limit || has_lines(text, comment, is_long ? 4 : 200, is_long))
      return {text.substr(0, after_last_byte(text, text.size(), is_line_end)), false};
  }
}

Sample Sample::take(Window& window, const ReadOptions& options) {
  constexpr std::size_t kept_comments = 256 << 10;
  const std::uint64_t start = window.offset();
  while (!options.skip && starts_with_comments(window, 4 << 10, options) &&
         starts_with_comments(window, 2 * kept_comments, options)) {
    const std::size_t passed = after_last_byte(window.bytes(), kept_comments, is_line_end);
    if (passed == 0) break;
    window.consume(passed);
  }
  // The LF of a CRLF belongs to the line that was passed.
  if (window.offset() != start && window.peek(1) == "\n") window.consume(1);
  const std::uint64_t first_line = window.offset() != start ? window.line_at(window.offset())
                                                            : options.skip.value_or(0) + std::uint64_t{1};

  const FirstLines lines = FirstLines::peek(window, options.comment);
  Sample sample{window.name(), std::string(lines.text), lines.whole, first_line};
  if (!sample.whole && sample.blank()) throw window.too_long("header");
  return sample;
}

bool Sample::blank() const {
  return std::ranges::all_of(text, [](char c) { return is_blank(c) || is_line_end(c); });
}

}  // namespace fanin::io::text
