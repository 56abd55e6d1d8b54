#include "io/output/row_text.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>

#include "io/text/characters.hpp"

namespace fanin::io::output {
namespace {

[[gnu::always_inline]] inline char* put_number(char* at, const Column& column, Kind kind, std::size_t row) {
  if (kind == Kind::integer) return fmt::format_to(at, FMT_COMPILE("{}"), column.numbers[row].integer);
  if (kind == Kind::wide) return fmt::format_to(at, FMT_COMPILE("{}"), column.wides[row]);
  if (kind != Kind::real) return at;
  const double real = column.numbers[row].real;
  // "-0" would read back as the whole number 0.
  if (real == 0 && std::signbit(real)) return std::copy_n("-0.0", 4, at);
  return fmt::format_to(at, FMT_COMPILE("{}"), real);
}

using Bytes = unsigned char __attribute__((vector_size(16)));

/// Marks the quotes, the bytes below `least_plain` and whatever could pass for a separator among the first 16
/// bytes of a padded text.
auto special_bytes(std::string_view text, unsigned char least_plain) {
  constexpr Bytes lane{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const auto bytes = detail::load<Bytes>(text.data());
  return (lane < static_cast<unsigned char>(std::min(text.size(), sizeof(Bytes)))) &
         ((bytes < least_plain) | (bytes == '"') | (bytes == ',') | (bytes == ';') | (bytes == '|'));
}
using Marks = decltype(special_bytes("", 0));

bool has_special_byte(std::string_view text, bool blanks_too) {
  Marks found{};
  for (std::size_t at = 0; at < text.size(); at += sizeof(Bytes))
    found |= special_bytes({text.data() + at, text.size() - at}, blanks_too ? ' ' + 1 : ' ');
  return detail::load<detail::Uint128>(&found) != 0;
}

/// Whether every cell is short text that needs no quotes wherever it stands.
bool is_short_and_plain(const Column& column, std::size_t rows) {
  if (!column.all(Kind::text)) return false;
  Marks found{};
  for (const std::string_view text : std::span(column.texts, rows)) {
    if (text.size() - 1 >= sizeof(Bytes) || text.front() == io::text::byte_order_mark.front()) return false;
    found |= special_bytes(text, '#' + 1);
  }
  return detail::load<detail::Uint128>(&found) == 0;
}

char* put_quoted(char* at, std::string_view text) {
  *at++ = '"';
  for (std::size_t quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"')) {
    detail::copy_padded(at, text.data(), quote + 1);
    at += quote + 1;
    *at++ = '"';
    text.remove_prefix(quote + 1);
  }
  detail::copy_padded(at, text.data(), text.size());
  at += text.size();
  *at++ = '"';
  return at;
}

}  // namespace

std::string_view cell_text(const Column& column, std::size_t row, std::span<char, number_bytes> scratch) {
  const Kind kind = column.kind(row);
  if (kind == Kind::text) return column.texts[row];
  return {scratch.data(), put_number(scratch.data(), column, kind, row)};
}

inline char* RowText::put_text(char* at, std::string_view text, bool first, bool alone) const {
  const bool plain =
      format_ == Format::lines ||
      (!text.empty() && text.front() != ' ' && text.back() != ' ' && !has_special_byte(text, alone) &&
       !(first && (text.front() == '#' || text.starts_with(io::text::byte_order_mark))));
  if (plain) {
    if (!text.empty()) detail::copy_padded(at, text.data(), text.size());
    return at + text.size();
  }
  if (text.empty()) return std::copy_n("\"\"", 2, at);
  if (format_ == Format::tsv && text.find_first_of("\r\n") != std::string_view::npos) {
    throw Error("the result holds " + detail::in_quotes(text) +
                ", but TSV cannot hold a line break: write CSV");
  }
  return put_quoted(at, text);
}

void RowText::header(const std::vector<OutputColumn>& columns, Sink sink) {
  if (format_ == Format::lines) return;
  std::vector<detail::ByteBuffer> padded;
  std::vector<std::string_view> names(columns.size());
  std::vector<Column> cells;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    names[i] = padded.emplace_back(columns[i].name).view();
    cells.push_back({.present = bit(Kind::text), .texts = &names[i]});
  }
  rows(1, cells, sink);
}

void RowText::rows(std::size_t rows, std::span<const Column> columns, Sink sink) {
  constexpr std::size_t piece_bytes = 32 << 10;
  if (columns.empty()) return;
  const char separator = format_ == Format::csv ? ',' : '\t';
  // Beyond a piece there is always room for a row of numbers and short texts. Other text makes its own room.
  const std::size_t row_bytes = (columns.size() + 1) * number_bytes;
  text_.resize(piece_bytes + row_bytes);
  char* at = text_.data();
  plain_texts_.clear();
  for (const Column& column : columns)
    plain_texts_.push_back(is_short_and_plain(column, rows) ? column.texts : nullptr);

  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t row_start = at - text_.data();
    const std::string_view* const* plain = plain_texts_.data();
    for (const Column& column : columns) {
      if (const std::string_view* texts = *plain++) {
        const std::string_view text = texts[row];
        std::memcpy(at, text.data(), sizeof(Bytes));
        at += text.size();
      } else if (const Kind kind = column.kind(row); kind == Kind::text) {
        const std::size_t used = at - text_.data();
        const std::size_t needed = used + 2 * column.texts[row].size() + row_bytes;
        if (needed > text_.size()) text_.resize(needed);
        at = put_text(text_.data() + used, column.texts[row], &column == columns.data(), columns.size() == 1);
      } else {
        at = put_number(at, column, kind, row);
      }
      *at++ = separator;
    }
    --at;
    // A blank line or a row of bare separators would be dropped.
    if (at - text_.data() - row_start < columns.size() && format_ != Format::lines)
      at = std::copy_n("\"\"", 2, at);
    *at++ = '\n';
    if (static_cast<std::size_t>(at - text_.data()) >= piece_bytes || row + 1 == rows) {
      sink({text_.data(), at});
      at = text_.data();
    }
  }
}

}  // namespace fanin::io::output
