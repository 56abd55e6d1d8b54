#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/text/dialect.hpp"

namespace fanin::io::text {

struct Field {
  std::string_view text;  ///< Without the quotes or spaces around it.
  bool quoted = false;
  bool escaped = false;  ///< `text` has doubled quotes.

  std::string value() const;
};

/// Makes one quote of each two, in place, and returns the new size.
std::size_t undouble_quotes(char* text, std::size_t size);

/// One record, parsed byte by byte. This is the definition of the grammar; `FieldIndex` is a faster way to
/// the same result for regular rows.
class Record {
 public:
  enum class Shape {
    row,
    bare,         ///< Separators and nothing else.
    nothing,      ///< A blank line or a comment. The LF of a CRLF is a blank line.
    incomplete,   ///< The text ends before the record does.
    unclosed,     ///< The text ends inside quotes.
    after_quote,  ///< Something follows a field's closing quote.
  };

  /// Parses the record at the start of `text`. `at_end` says that no text follows. With `in_quotes`, the
  /// text starts in the middle of a quoted field.
  Shape parse(std::string_view text, bool at_end, const Dialect& dialect, bool in_quotes = false);

  /// The number of fields. After a fault, the faulty field is the last.
  std::size_t width() const { return width_; }
  /// No more than one past the limit on columns.
  const std::vector<Field>& fields() const { return fields_; }
  /// The record as it is written, without its line end.
  std::string_view text() const { return text_; }

 private:
  void add(const Field& field);

  std::vector<Field> fields_;
  std::size_t width_ = 0;
  std::string_view text_;
};

bool is_comment(std::string_view line, const Dialect& dialect);

/// Whether a line holds nothing but separators and blanks.
bool is_bare(std::string_view line, const Dialect& dialect);

}  // namespace fanin::io::text
