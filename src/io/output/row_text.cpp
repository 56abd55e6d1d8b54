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
  if (column.float32 && real == static_cast<float>(real))
    return fmt::format_to(at, FMT_COMPILE("{}"), static_cast<float>(real));
  return fmt::format_to(at, FMT_COMPILE("{}"), real);
}

using Bytes = unsigned char __attribute__((vector_size(16)));
constexpr Bytes lanes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/// Marks the quotes, the bytes below `least_plain` and whatever could pass for a separator among the first 16
/// bytes of a padded text.
auto special_bytes(std::string_view text, unsigned char least_plain) {
  const auto bytes = detail::load<Bytes>(text.data());
  return (lanes < static_cast<unsigned char>(std::min(text.size(), sizeof(Bytes)))) &
         ((bytes < least_plain) | (bytes == '"') | (bytes == ',') | (bytes == ';') | (bytes == '|'));
}
using Marks = decltype(special_bytes("", 0));

bool has_special_byte(std::string_view text, bool blanks_too) {
  Marks found{};
  for (std::size_t at = 0; at < text.size(); at += sizeof(Bytes))
    found |= special_bytes({text.data() + at, text.size() - at}, blanks_too ? ' ' + 1 : ' ');
  return detail::load<detail::Uint128>(&found) != 0;
}

/// How many bytes of a padded text could call for quotes somewhere in a cell, with the separators among them.
std::size_t count_special_bytes(std::string_view text) {
  constexpr std::size_t most_per_sum = 127 * sizeof(Bytes);
  std::size_t count = 0;
  for (std::size_t first = 0; first < text.size(); first += most_per_sum) {
    const std::size_t end = std::min(text.size(), first + most_per_sum);
    Marks sums{};
    for (std::size_t at = first; at < end; at += sizeof(Bytes)) {
      const auto bytes = detail::load<Bytes>(text.data() + at);
      const Marks marks = (bytes <= '#') | (bytes == ',') | (bytes == ';') | (bytes == '|') |
                          (bytes == static_cast<unsigned char>(io::text::byte_order_mark.front()));
      sums -= end - at >= sizeof(Bytes) ? marks : marks & (lanes < static_cast<unsigned char>(end - at));
    }
    for (std::size_t lane = 0; lane < sizeof(Bytes); ++lane) count += sums[lane];
  }
  return count;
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
  quoting_pieces_ = 0;
}

template <bool Quoting>
std::size_t RowText::put_rows(std::size_t first, std::size_t end, std::span<const Column> columns) {
  const char separator = format_ == Format::csv ? ',' : '\t';
  // Beyond a piece there is always room for a row of numbers and short texts. Other text makes its own room.
  const std::size_t row_bytes = (columns.size() + 1) * number_bytes;
  text_.resize(piece_bytes + row_bytes);
  char* start = text_.data();
  char* at = start;
  const std::string_view* const* const all_texts = all_texts_.data();
  std::size_t row = first;
  for (; row < end && static_cast<std::size_t>(at - start) < piece_bytes; ++row) {
    const std::size_t row_start = at - start;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::string_view* const texts = all_texts[i];
      const Kind kind = texts != nullptr ? Kind::text : columns[i].kind(row);
      if (kind != Kind::text) {
        at = put_number(at, columns[i], kind, row);
      } else if (const std::string_view text = (texts != nullptr ? texts : columns[i].texts)[row];
                 !Quoting && text.size() - 1 < sizeof(Bytes)) [[likely]] {
        std::memcpy(at, text.data(), sizeof(Bytes));
        at += text.size();
      } else {
        const std::size_t used = at - start;
        text_.resize(std::max(text_.size(), used + 2 * text.size() + row_bytes));
        start = text_.data();
        at = put_text(start + used, text, i == 0, columns.size() == 1);
      }
      *at++ = separator;
    }
    --at;
    // A blank line or a row of bare separators would be dropped.
    if (at - start - row_start < columns.size() && format_ != Format::lines) at = std::copy_n("\"\"", 2, at);
    *at++ = '\n';
  }
  text_.resize(at - start);
  return row;
}

// Short texts are copied unseen at first. If a piece then holds no special byte but its separators, none
// needed quotes. Otherwise it is made again, and so are the next ones, with a look at each text.
void RowText::rows(std::size_t rows, std::span<const Column> columns, Sink sink) {
  constexpr int pieces_before_next_try = 32;
  if (columns.empty()) return;
  all_texts_.clear();
  for (const Column& column : columns) all_texts_.push_back(column.all(Kind::text) ? column.texts : nullptr);
  const bool may_quote = format_ != Format::lines && std::ranges::any_of(columns, [](const Column& column) {
                           return column.may_hold(Kind::text);
                         });
  for (std::size_t first = 0, end = 0; first < rows; first = end) {
    if (!may_quote || quoting_pieces_ == 0) {
      end = put_rows<false>(first, rows, columns);
      if (may_quote && count_special_bytes(text_.view()) != (end - first) * columns.size())
        quoting_pieces_ = pieces_before_next_try;
    }
    if (may_quote && quoting_pieces_ > 0) {
      --quoting_pieces_;
      end = put_rows<true>(first, rows, columns);
    }
    sink(text_.view());
  }
}

}  // namespace fanin::io::output
