#pragma once

#include <optional>
#include <string_view>

#include "fanin/detail/base/bytes.hpp"

// A decimal is stored as a whole number that leaves out the point.

namespace fanin::io::parquet {

/// The text of a decimal is never longer.
inline constexpr std::size_t decimal_text_bytes = 96;

/// The number in two's complement with the highest byte first, if 128 bits hold it.
std::optional<detail::Int128> from_big_endian(std::string_view bytes);

// Both write all digits, with a point unless `places` is 0, and then without the zeros that end a fraction:
// 12.5 and 12.0. So a value has one spelling. They return the end.

char* put_decimal(char* at, detail::Int128 whole, int places);
char* put_decimal(char* at, std::string_view big_endian, int places);

/// The whole number for text such as -12.5, if `places` places and 38 digits hold it.
std::optional<detail::Int128> parse_decimal(std::string_view text, int places);

/// The least number that has 39 digits.
inline constexpr detail::Int128 beyond_decimal =
    detail::Int128{10'000'000'000'000'000'000U} * 10'000'000'000'000'000'000U;

}  // namespace fanin::io::parquet
