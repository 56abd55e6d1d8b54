#include "table/groupby/order_key.hpp"

#include "fanin/combine/prefix_sort.hpp"
#include "io/text/number.hpp"

namespace fanin::table {
namespace {

enum KeyClass : char { empty_key, number_key, text_key };
/// What a key needs beside its text: a class, a double, a sign, a 128-bit rest and an end.
constexpr std::size_t most_other_bytes = 27;

char* put_big_endian(char* at, std::uint64_t word) {
  detail::store(at, __builtin_bswap64(word));
  return at + sizeof word;
}

/// Ends in 0, which sorts before any further byte because 0 and 1 are written as two bytes.
char* put_text(char* at, std::string_view text) {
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

char* put_whole(char* at, io::Int128 whole) {
  if (whole > -(1LL << 53) && whole < 1LL << 53)
    return put_number(at, static_cast<double>(static_cast<std::int64_t>(whole)));
  const double near = std::min(static_cast<double>(whole), 0x1.fffffffffffffp126);
  return put_number(at, near, whole - static_cast<io::Int128>(near));
}

/// The class of a key that is stored as text, and its value if it reads as a number.
char* put_meaning(char* at, std::string_view text) {
  if (io::may_be_number(text)) {
    const io::Value value = io::parse_cell(text);
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return put_whole(at, *integer);
    if (const auto* wide = std::get_if<io::Int128>(&value)) return put_whole(at, *wide);
    if (const auto* real = std::get_if<double>(&value)) return put_number(at, *real);
  }
  *at++ = text.empty() ? empty_key : text_key;
  return at;
}

}  // namespace

void append_order_key(detail::ByteBuffer& out, std::span<const PackedValue> keys) {
  for (const PackedValue& key : keys) {
    // Any text tells a wide integer from the float of the same value, which is another key.
    const std::string_view text = key.type() == PackedValue::far_wide ? "w" : key.as_text();
    char* at = out.room(most_other_bytes + 2 * text.size());
    switch (key.type()) {
      case PackedValue::integer: at = put_whole(at, key.as_integer()); break;
      case PackedValue::far_wide: at = put_whole(at, detail::load<io::Int128>(key.far_bytes().data())); break;
      case PackedValue::real: at = put_number(at, std::bit_cast<double>(key.low)); break;
      default: at = put_meaning(at, text);
    }
    out.resize(put_text(at, text) - out.data());  // After a number, it orders 007 and 7.
  }
}

}  // namespace fanin::table
