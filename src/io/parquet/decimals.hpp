#pragma once

#include <optional>
#include <string_view>

#include "fanin/detail/base/bytes.hpp"

// A decimal is stored as an unscaled integer.

namespace fanin::io::parquet {

/// The text of a decimal is never longer.
inline constexpr std::size_t decimal_text_bytes = 96;

/// Reads a big-endian two's complement integer, if it fits in 128 bits.
std::optional<detail::Int128> from_big_endian(std::string_view bytes);

// Both write all digits, with a decimal point unless `places` is 0. Trailing zeros are dropped, as in 12.5
// and 12.0, so each value has one spelling. They return the end of the text.

char* put_decimal(char* at, detail::Int128 whole, int places);
char* put_decimal(char* at, std::string_view big_endian, int places);

/// The unscaled integer for text such as -12.5, if it fits in `places` decimal places and 38 digits.
std::optional<detail::Int128> parse_decimal(std::string_view text, int places);

/// The least number that has 39 digits.
inline constexpr detail::Int128 beyond_decimal =
    detail::Int128{10'000'000'000'000'000'000U} * 10'000'000'000'000'000'000U;

}  // namespace fanin::io::parquet
