#include "io/text/record.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "io/text/characters.hpp"

namespace fanin::io::text {
namespace {

/// Finds the parts of fields in a record's text. Positions past the text's end are its size.
struct FieldScanner {
  std::string_view text;
  const Dialect& dialect;

  bool is_separator(char c) const { return dialect.blanks() ? is_blank(c) : c == dialect.delimiter; }
  bool ends_line(std::size_t at) const { return at == text.size() || is_line_end(text[at]); }
  bool ends_field(std::size_t at) const { return ends_line(at) || is_separator(text[at]); }

  std::size_t skip_padding(std::size_t at) const {
    return find_byte(text, at, [&](char c) { return c != ' ' && !(dialect.blanks() && c == '\t'); });
  }
  std::size_t unquoted_end(std::size_t at) const {
    return find_byte(text, at, [&](char c) { return is_line_end(c) || is_separator(c); });
  }

  /// The quote that closes the field whose content starts at `at`, or where the search for it ended.
  std::size_t closing_quote(std::size_t at, bool& escaped) const {
    for (;; at += 2, escaped = true) {
      at = dialect.quoting == Quoting::csv
               ? std::min(text.find('"', at), text.size())
               : find_byte(text, at, [](char c) { return c == '"' || is_line_end(c); });
      if (text.substr(at, 2) != "\"\"") return at;
    }
  }
};

}  // namespace

std::size_t undouble_quotes(char* text, std::size_t size) {
  char* const end = text + size;
  char* to = text;
  for (char* from = text; from < end;) {
    const auto* quote = static_cast<char*>(std::memchr(from, '"', end - from));
    const std::size_t run = (quote != nullptr ? quote + 1 : end) - from;
    if (to != from) std::memmove(to, from, run);
    to += run;
    from += quote != nullptr ? run + 1 : run;
  }
  return to - text;
}

std::string Field::value() const {
  std::string value(text);
  if (escaped) value.resize(undouble_quotes(value.data(), value.size()));
  return value;
}

bool is_bare(std::string_view line, const Dialect& dialect) {
  return std::ranges::all_of(line,
                             [&](char c) { return c == dialect.delimiter || c == ' ' || is_line_end(c); });
}

bool is_comment(std::string_view line, const Dialect& dialect) {
  // A tab that separates is no indent.
  if (dialect.delimiter == '\t' &&
      line.substr(std::min(line.find_first_not_of(' '), line.size())).starts_with('\t'))
    return false;
  return (dialect.comments && starts_with_marker(line, "#")) || starts_with_marker(line, dialect.comment);
}

void Record::add(const Field& field) {
  if (width_++ <= column_limit) fields_.push_back(field);
}

Record::Shape Record::parse(std::string_view text, bool at_end, const Dialect& dialect, bool in_quotes) {
  const FieldScanner scanner{text, dialect};
  fields_.clear();
  width_ = 0;
  const auto ends = [&](std::size_t at, Shape shape) {
    text_ = text.substr(0, at);
    return at == text.size() && !at_end && shape != Shape::unclosed ? Shape::incomplete : shape;
  };

  if (!in_quotes) {
    const std::size_t first =
        find_byte(text, 0, [&](char c) { return !is_blank(c) || (c == '\t' && dialect.delimiter == '\t'); });
    if (is_comment(text, dialect) || scanner.ends_line(first))
      return ends(find_byte(text, first, is_line_end), Shape::nothing);
  }

  for (std::size_t at = 0;; ++at) {
    if (!in_quotes) at = scanner.skip_padding(at);
    if (dialect.blanks() && !in_quotes && scanner.ends_line(at)) return ends(at, Shape::row);

    bool quoted = in_quotes || (dialect.quoting != Quoting::none && text.substr(at, 1) == "\"");
    if (quoted) {
      const std::size_t content = std::exchange(in_quotes, false) ? at : at + 1;
      bool escaped = false;
      const std::size_t close = scanner.closing_quote(content, escaped);
      const bool closed = text.substr(close, 1) == "\"";
      const std::size_t end = !closed            ? close
                              : dialect.blanks() ? close + 1
                                                 : scanner.skip_padding(close + 1);
      const bool well_formed = closed && scanner.ends_field(end);
      quoted = well_formed || dialect.quoting == Quoting::csv;
      if (quoted) {
        add({text.substr(content, close - content), true, escaped});
        if (!closed) return ends(end, Shape::unclosed);
        if (!well_formed) return ends(scanner.unquoted_end(end), Shape::after_quote);
        at = end;
      }
    }
    if (!quoted) {
      const std::size_t end = scanner.unquoted_end(at);
      add({trim(text.substr(at, end - at), ' ')});
      at = end;
    }
    if (scanner.ends_line(at))
      return ends(at, is_bare(text.substr(0, at), dialect) ? Shape::bare : Shape::row);
  }
}

}  // namespace fanin::io::text
