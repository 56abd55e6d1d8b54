// The messages of `RowReader`.
#include <fmt/core.h>

#include <algorithm>

#include "io/text/characters.hpp"
#include "io/text/number.hpp"
#include "io/text/rows.hpp"

namespace fanin::io::text {
namespace {

using detail::in_quotes;

constexpr std::string_view repeated_header =
    "the header is repeated (if files were joined, name them one by one instead)";
constexpr std::string_view quotes_advice = " (if quotes are ordinary characters here, pass --quotes none)";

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
  const std::string separators = separator_name(layout.dialect);
  std::string advice = "pass --delimiter or --skip if the separator or the header is another";
  if (width > layout.width && layout.dialect.delimiter == ',') {
    advice =
        "a value with a comma, such as a decimal comma or a thousands separator, needs quotes; " + advice;
  } else if (width > layout.width) {
    advice = fmt::format("a value with {} needs quotes; {}", separators, advice);
  }
  return fmt::format("the row {} has {} field{} separated by {}, not {}: {} ({})", in_quotes(record.text()),
                     width, width == 1 ? "" : "s", separators, layout.width, fault, advice);
}

}  // namespace

void RowReader::refuse_record(Record::Shape shape) {
  // A fault in an earlier row comes first.
  flush();
  const Layout& layout = binding_->layout;
  if (record_.text().size() > record_limit) {
    const bool in_a_quote = shape == Record::Shape::unclosed;
    throw window_->too_long("record",
                            in_a_quote ? fmt::format(": a quote is never closed{}", quotes_advice) : "");
  }
  if (shape == Record::Shape::row) {
    const std::string fault =
        is_header(record_.text()) ? std::string(repeated_header) : wrong_width(layout, record_);
    throw detail::input_error(fmt::format("{}: {}", window_->place(window_->offset()), fault));
  }

  const char* quote = record_.fields().back().text.data() - 1;
  const std::string_view field(quote, record_.text().data() + record_.text().size());
  const std::string value = in_quotes(field.substr(0, find_byte(field, 0, is_line_end)));
  const std::string fault =
      shape == Record::Shape::unclosed
          ? fmt::format("the quote that opens {} is never closed", value)
          : fmt::format("the quote that opens {} is not closed at the field's end", value);
  throw detail::input_error(fmt::format("{}, {}: {}{}", window_->place(window_->offset_of(quote)),
                                        column_label(layout, record_.fields().size() - 1), fault,
                                        quotes_advice));
}

void RowReader::refuse_cell(std::size_t request, std::size_t row) const {
  const Layout& layout = binding_->layout;
  const std::size_t field = binding_->fields[request];
  const std::string_view cell = buffers_[request].texts[row];
  const bool is_name = equal_ignoring_case(cell, layout.columns[field - layout.first_field].name);
  std::string fault = is_name ? std::string(repeated_header) : cells_.explain(cell);
  const std::uint64_t line = window_->line_at(window_->offset_of(row_starts_[row]));
  if (!is_name && !layout.header.empty() && line == layout.header_line + 1 &&
      std::ranges::none_of(cell, is_digit)) {
    fault += fmt::format(
        "; if this row holds units, pass --skip {} --no-header and name the columns c1, c2, ...", line);
  }
  throw detail::input_error(
      fmt::format("{}, line {}, {}: {}", window_->name(), line, column_label(layout, field), fault));
}

}  // namespace fanin::io::text
