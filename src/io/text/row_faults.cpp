// What `RowReader` does with malformed rows: it names them, or sets them aside.
#include <fmt/format.h>

#include <algorithm>

#include "io/text/characters.hpp"
#include "io/text/footer.hpp"
#include "io/text/rows.hpp"

namespace fanin::io::text {
namespace {

using detail::in_quotes;
using detail::setting;

constexpr std::string_view repeated_header = "the header is repeated";
constexpr std::string_view joined_advice = " (if files were joined, name them one by one instead)";

std::string quotes_advice() {
  return fmt::format(" (if quotes are ordinary characters here, pass {})", setting("quotes", "none"));
}

std::string column_label(const Layout& layout, std::size_t field) {
  const std::size_t column = field - layout.first_field;
  if (field < layout.first_field || column >= layout.columns.size())
    return fmt::format("field {}", field + 1);
  return "column " + in_quotes(layout.columns[column].name);
}

std::string wrong_width(const Layout& layout, const Record& record) {
  const std::size_t width = record.width();
  const std::string fault = width < layout.width
                                ? fmt::format("it ends before {}", column_label(layout, width))
                                : fmt::format("{} follows {}", in_quotes(record.fields()[layout.width].text),
                                              column_label(layout, layout.width - 1));
  return fmt::format("has {} field{} separated by {}, not {}: {}", width, width == 1 ? "" : "s",
                     separator_name(layout.dialect), layout.width, fault);
}

/// For a row of the wrong width, at which the window stands.
std::string advice_on_width(const Layout& layout, const Record& record, const Window& window) {
  if (starts_with_marker(record.text(), "#")) return "if it is a comment, pass " + setting("comment", "#");
  std::string advice;
  if (record.width() > layout.width && layout.dialect.delimiter == ',') {
    advice = "a value with a comma, such as a decimal comma or a thousands separator, needs quotes; ";
  } else if (record.width() > layout.width) {
    advice = fmt::format("a value with {} needs quotes; ", separator_name(layout.dialect));
  }
  if (record.width() < layout.width && layout.dialect.blanks() && !layout.under_header.empty())
    advice =
        "between blanks an empty cell cannot be seen: if it has one, save the table with a separator, as "
        "sacct -P does; ";
  // Only if no row follows, since the advice would drop it too.
  std::int64_t last_lines = 0;
  Record last;
  for (std::string_view rest = window.bytes(); window.at_end() && last_lines < 20; ++last_lines) {
    const std::size_t start = start_of_last_lines(rest, 1, layout.dialect);
    last.parse(rest.substr(start), true, layout.dialect);
    if (last.width() == layout.width) break;
    if (start == 0 && record.width() < layout.width)
      advice += fmt::format("if it starts a footer, pass {}; ", setting("skip_footer", last_lines + 1));
    if (start == 0) break;
    rest = rest.substr(0, start);
  }
  return fmt::format(
      "{}pass {} or {} if the separator or the header is another, or {} to set such rows aside", advice,
      setting("delimiter"), setting("skip"), setting("bad_rows", "FILE"));
}

const char* opening_quote(const Record& record) { return record.fields().back().text.data() - 1; }

std::string bad_quote(const Record& record, Record::Shape shape) {
  const std::string_view field(opening_quote(record), record.text().data() + record.text().size());
  return fmt::format("the quote that opens {} is {}",
                     in_quotes(field.substr(0, find_byte(field, 0, is_line_end))),
                     shape == Record::Shape::unclosed ? "never closed" : "not closed at the field's end");
}

/// Such as `#ff0000` or `#12`.
bool is_hashed_code(std::string_view cell) {
  cell.remove_prefix(1);
  return std::ranges::all_of(cell, is_digit) ||
         ((cell.size() == 6 || cell.size() == 8) &&
          cell.find_first_not_of("0123456789abcdefABCDEF") == cell.npos);
}

}  // namespace

/// A line that starts with # may be a row whose first cell does. Unless that is a code, it is more likely a
/// row that was commented out.
void RowReader::check_comment() {
  const Layout& layout = binding_->layout;
  const std::string_view line = trim(record_.text(), '\t');
  if (!layout.dialect.comments || line.size() < 2 || line[0] != '#' || line[1] == '#' || is_blank(line[1]))
    return;
  if (layout.has_rows && layout.first_field == 0 && layout.columns[0].numeric) return;

  Dialect without_comments = layout.dialect;
  without_comments.comments = false;
  Record row;
  if (row.parse(line, true, without_comments) != Record::Shape::row || row.width() != layout.width ||
      is_header(record_.text()))
    return;
  for (std::size_t field = 1; field < layout.width && layout.has_rows; ++field) {
    const std::size_t column = field - layout.first_field;
    if (column < layout.columns.size() && layout.columns[column].numeric &&
        std::holds_alternative<std::string_view>(cells_.format().parse(row.fields()[field].text)))
      return;
  }

  const std::string_view first = row.fields()[0].text;
  const bool is_code = first.size() > 1 && is_hashed_code(first);
  if (!is_code && !comment_note_.empty()) return;
  const std::string keep = setting("comment", "# ");
  if (!is_code) {
    comment_note_ = fmt::format("{}: passed over comments that look like rows (if they are data, pass {})",
                                window_->name(), keep);
    return;
  }
  flush();  // A fault in an earlier row comes first.
  throw detail::input_error(
      fmt::format("{}: {} may be a comment or a row (to pass over such lines, pass {}; if they are data, {})",
                  window_->place(window_->offset()), in_quotes(line), setting("comment", "#"), keep));
}

void RowReader::refuse_record(Record::Shape shape) {
  // A fault in an earlier row comes first.
  flush();
  const Layout& layout = binding_->layout;
  if (record_.text().size() > record_limit) {
    const bool in_a_quote = shape == Record::Shape::unclosed;
    throw window_->too_long("record", in_a_quote ? ": a quote is never closed" + quotes_advice() : "");
  }
  if (shape == Record::Shape::row) {
    const std::string fault =
        is_header(record_.text())
            ? fmt::format("{}{}", repeated_header, joined_advice)
            : fmt::format("the row {} {} ({})", in_quotes(record_.text()), wrong_width(layout, record_),
                          advice_on_width(layout, record_, *window_));
    throw detail::input_error(fmt::format("{}: {}", window_->place(window_->offset()), fault));
  }
  throw detail::input_error(fmt::format(
      "{}, {}: {}{}", window_->place(window_->offset_of(opening_quote(record_))),
      column_label(layout, record_.fields().size() - 1), bad_quote(record_, shape), quotes_advice()));
}

void RowReader::refuse_cell(std::size_t request, std::size_t row) const {
  const Layout& layout = binding_->layout;
  const std::size_t field = binding_->fields[request];
  const std::string_view cell = buffers_[request].texts[row];
  const bool is_name = equal_ignoring_case(cell, layout.columns[field - layout.first_field].name);
  std::string fault = is_name ? fmt::format("{}{}", repeated_header, joined_advice) : cells_.explain(cell);
  const std::uint64_t offset = window_->offset_of(row_starts_[row]);
  const std::optional<std::uint64_t> line = window_->nearby_line(offset);
  if (!is_name && !layout.header.empty() && line == layout.header_line + 1 &&
      std::ranges::none_of(cell, is_digit))
    fault += "; if this row holds units, pass " + setting("skip_after_header", std::int64_t{1});
  throw detail::input_error(
      fmt::format("{}, {}: {}", window_->place(offset, line), column_label(layout, field), fault));
}

/// Consumes the record. After a stray quote that is its first line alone, since the lines that follow may be
/// rows.
void RowReader::set_record_aside(Record::Shape shape) {
  flush();
  std::string_view text = record_.text();
  std::string problem = "a quote is not closed at a field's end";
  if (shape != Record::Shape::row) {
    // The parser may have stopped before the line's end was read.
    text = window_->peek_line();
    if (text.size() > record_limit) throw window_->too_long("record");
  } else {
    problem =
        is_header(text) ? std::string(repeated_header) : "the row " + wrong_width(binding_->layout, record_);
  }
  (*set_aside_)({path(), window_->line_at(window_->offset()), problem, text});
  window_->consume(std::min(text.size() + 1, window_->bytes().size()));
}

/// Takes the rows that have a word where a number is wanted out of the batch, and returns how many are left.
std::size_t RowReader::set_words_aside(std::size_t rows) {
  const Layout& layout = binding_->layout;
  const auto first_word = [&](std::size_t row) {
    std::size_t request = 0;
    for (; request < requests_.size(); ++request) {
      if (requests_[request].reading != Reading::number) continue;
      if (std::holds_alternative<std::string_view>(
              cells_.format().parse_number(buffers_[request].texts[row])))
        break;
    }
    return request;
  };
  std::size_t kept = 0;
  Record record;
  for (std::size_t row = 0; row < rows; ++row) {
    if (const std::size_t request = first_word(row); request < requests_.size()) {
      const std::string_view bytes = window_->bytes();
      record.parse({row_starts_[row], bytes.data() + bytes.size()}, true, layout.dialect);
      const std::string problem =
          fmt::format("{}: {} is not a number", column_label(layout, binding_->fields[request]),
                      in_quotes(buffers_[request].texts[row]));
      (*set_aside_)({path(), window_->line_at(window_->offset_of(row_starts_[row])), problem, record.text()});
      continue;
    }
    for (ColumnBuffer& buffer : buffers_) buffer.texts[kept] = buffer.texts[row];
    row_starts_[kept++] = row_starts_[row];
  }
  return kept;
}

}  // namespace fanin::io::text
