#include "io/parquet/decimals.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <string>

#include "io/parquet/fault.hpp"

namespace fanin::io::parquet {
namespace {

/// Without redundant sign-extension bytes.
std::string_view significant_bytes(std::string_view bytes) {
  while (bytes.size() > 1 && static_cast<signed char>(bytes[0]) == static_cast<signed char>(bytes[1]) >> 7)
    bytes.remove_prefix(1);
  return bytes;
}

char* put_digits(char* at, bool negative, std::string_view digits, std::size_t places) {
  if (negative) *at++ = '-';
  const std::size_t whole = digits.size() - std::min(places, digits.size());
  at = std::ranges::copy(whole == 0 ? "0" : digits.substr(0, whole), at).out;
  if (places == 0) return at;
  *at++ = '.';
  at = std::ranges::copy(digits.substr(whole), std::fill_n(at, places - (digits.size() - whole), '0')).out;
  while (at[-1] == '0' && at[-2] != '.') --at;
  return at;
}

}  // namespace

std::optional<detail::Int128> from_big_endian(std::string_view bytes) {
  constexpr std::size_t size = sizeof(detail::Int128);
  if (bytes.size() > size) bytes = significant_bytes(bytes);
  if (bytes.size() > size) return std::nullopt;
  if (bytes.empty()) return 0;
  const auto word = [&](std::size_t at) {
    return __builtin_bswap64(detail::load<std::uint64_t>(bytes.data() + at));
  };
  return static_cast<detail::Int128>(detail::Uint128{word(0)} << 64 | word(8)) >> 8 * (size - bytes.size());
}

char* put_decimal(char* at, detail::Int128 whole, int places) {
  std::array<char, 40> digits;
  const auto magnitude =
      whole < 0 ? -static_cast<detail::Uint128>(whole) : static_cast<detail::Uint128>(whole);
  char* const end = magnitude <= UINT64_MAX ? fmt::format_to(digits.data(), FMT_COMPILE("{}"),
                                                             static_cast<std::uint64_t>(magnitude))
                                            : fmt::format_to(digits.data(), FMT_COMPILE("{}"), magnitude);
  return put_digits(at, whole < 0, {digits.data(), end}, places);
}

char* put_decimal(char* at, std::string_view big_endian, int places) {
  if (const auto whole = from_big_endian(big_endian)) return put_decimal(at, *whole, places);
  const std::string_view bytes = significant_bytes(big_endian);
  require_sound(bytes.size() <= 32, "a decimal has more digits than its type");
  const bool negative = (bytes.front() & 0x80) != 0;
  std::string digits;  // The lowest first.
  const auto multiply_and_add = [&](int factor, int carry) {
    for (std::size_t i = 0; i < digits.size() || carry != 0; ++i, carry /= 10) {
      if (i == digits.size()) digits += '0';
      carry += factor * (digits[i] - '0');
      digits[i] = static_cast<char>('0' + carry % 10);
    }
  };
  for (const char byte : bytes) multiply_and_add(256, static_cast<unsigned char>(negative ? ~byte : byte));
  multiply_and_add(1, negative ? 1 : 0);
  std::ranges::reverse(digits);
  return put_digits(at, negative, digits, places);
}

std::optional<detail::Int128> parse_decimal(std::string_view text, int places) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  const std::size_t point = std::min(text.find('.'), text.size());
  const std::string_view fraction = text.substr(std::min(point + 1, text.size()));
  if (point == 0 || std::ssize(fraction) > places) return std::nullopt;
  detail::Int128 whole = 0;
  for (std::size_t i = 0; i < point + places; ++i) {
    const char digit = i < point ? text[i] : i - point < fraction.size() ? fraction[i - point] : '0';
    if (digit < '0' || digit > '9' || whole >= beyond_decimal / 10) return std::nullopt;
    whole = 10 * whole + (digit - '0');
  }
  return negative ? -whole : whole;
}

}  // namespace fanin::io::parquet
