#include "table/rows/order_key.hpp"

#include <fmt/format.h>

#include "fanin/detail/combine/prefix_sort.hpp"
#include "io/text/number.hpp"
#include "table/quantity.hpp"

namespace fanin::table {
namespace {

/// Words come before durations and times, so that sacct's `Unknown` among those stands where missing values
/// do.
enum KeyClass : char { missing_key, number_key, text_key, duration_key, time_key };
/// What a key needs beside its text: a class, a double, a sign, a 128-bit rest and an end.
constexpr std::size_t most_other_bytes = 27;

char* put_big_endian(char* at, std::uint64_t word) {
  detail::store(at, __builtin_bswap64(word));
  return at + sizeof word;
}

/// Copies text of 8 bytes or more, a word at a time. Returns whether it has no byte that is 0 or 1.
bool copy_plain_words(char* at, std::string_view text) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  std::uint64_t borrows = 0;
  for (std::size_t next = 0; next < text.size(); next += sizeof ones) {
    const std::size_t offset = std::min(next, text.size() - sizeof ones);
    const auto word = detail::load<std::uint64_t>(text.data() + offset);
    borrows |= (word - 2 * ones) & ~word;
    detail::store(at + offset, word);
  }
  return (borrows & 0x80 * ones) == 0;
}

/// Ends in 0, which sorts before any further byte because 0 and 1 are written as two bytes.
char* put_text(char* at, std::string_view text) {
  if (text.size() >= sizeof(std::uint64_t) && copy_plain_words(at, text))
    at += std::exchange(text, {}).size();
  for (const char byte : text) {
    const bool escaped = static_cast<unsigned char>(byte) <= 1;
    if (escaped) [[unlikely]] {
      *at++ = 1;
    }
    *at++ = static_cast<char>(byte + escaped);
  }
  *at++ = 0;
  return at;
}

/// The nearest double, then what a whole number has beyond it: a sign, and for most numbers nothing more.
char* put_number(char* at, double near, io::Int128 rest = 0) {
  *at++ = number_key;
  at = put_big_endian(at, detail::order_prefix(near));
  *at++ = static_cast<char>(1 + (rest > 0) - (rest < 0));
  if (rest == 0) return at;
  return put_big_endian(put_big_endian(at, static_cast<std::uint64_t>(rest >> 64)),
                        static_cast<std::uint64_t>(rest));
}

inline char* put_whole(char* at, io::Int128 whole) {
  if (whole > -(1LL << 53) && whole < 1LL << 53)
    return put_number(at, static_cast<double>(static_cast<std::int64_t>(whole)));
  const double near = std::min(static_cast<double>(whole), 0x1.fffffffffffffp126);
  return put_number(at, near, whole - static_cast<io::Int128>(near));
}

char* put_wide(char* at, KeyClass kind, io::Int128 wide) {
  *at++ = kind;
  at = put_big_endian(at, static_cast<std::uint64_t>(wide >> 64) ^ std::uint64_t{1} << 63);
  return put_big_endian(at, static_cast<std::uint64_t>(wide));
}

/// Null unless the value is a number.
char* put_if_number(char* at, const io::Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return put_whole(at, *integer);
  if (const auto* real = std::get_if<double>(&value)) return put_number(at, *real);
  if (const auto* wide = std::get_if<io::Int128>(&value)) return put_whole(at, *wide);
  return nullptr;
}

/// Such as 31/01/2026. Its neighbours may be unclear, like 01/02/2026, and those are ordered as text.
bool starts_with_day_or_month(std::string_view time) {
  const std::size_t mark = time.find_first_not_of("0123456789");
  return (mark == 1 || mark == 2) && time[mark + 1] >= '0' && time[mark + 1] <= '9';
}

/// What text stands for, or null if it is only a word.
char* put_meaning(char* at, std::string_view text, const ColumnOrder& order) {
  const bool has_markers = order.numeric && !order.keys;
  if (has_markers || io::may_be_number(text)) {
    const io::Value value =
        has_markers ? order.format.parse(text) : io::parse_cell(text, order.format.decimal_point);
    if (char* end = put_if_number(at, value)) return end;
    if (has_markers && std::holds_alternative<std::monostate>(value)) return *at = missing_key, at + 1;
  }
  const std::optional<Quantity> quantity = read_quantity(text, order.format.decimal_point);
  if (!quantity) return nullptr;
  switch (quantity->kind) {
    case Quantity::Kind::size: return put_number(at, static_cast<double>(quantity->key) / 1e9);
    case Quantity::Kind::duration: return put_wide(at, duration_key, quantity->key);
    case Quantity::Kind::time:
      return order.strict || !starts_with_day_or_month(text) ? put_wide(at, time_key, quantity->key)
                                                             : nullptr;
    case Quantity::Kind::unclear_time:
      if (!order.strict) return nullptr;
      throw detail::input_error(
          fmt::format("{}: the time {} has more than one meaning, and so no place in an order (convert it "
                      "with dmy() or mdy())",
                      detail::setting("order_by"), detail::in_quotes(text)));
    default: return nullptr;
  }
}

char* put_value(char* at, const io::Value& value, const ColumnOrder& order) {
  const auto* text = std::get_if<std::string_view>(&value);
  if (char* end = text != nullptr ? put_meaning(at, *text, order) : put_if_number(at, value))
    return order.keys ? put_text(end, text != nullptr ? *text : "") : end;
  *at++ = text != nullptr ? text_key : missing_key;
  return text != nullptr ? put_text(at, *text) : at;
}

}  // namespace

void ColumnOrder::append_key(detail::ByteBuffer& out, const io::Value& value) const {
  const auto* text = std::get_if<std::string_view>(&value);
  char* const start = out.room(most_other_bytes + (text != nullptr ? 2 * text->size() : 0));
  char* const end = put_value(start, value, *this);
  for (char* at = start; descending && at < end; ++at) *at = static_cast<char>(~*at);
  out.resize(end - out.data());
}

}  // namespace fanin::table
