#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "fanin/error.hpp"

// Helpers that let front ends parse sizes and format messages as the library does.

namespace fanin {
namespace detail {

/// "1 row" or "12,345 rows".
inline std::string counted(std::uint64_t count, const std::string& noun) {
  std::string digits = std::to_string(count);
  for (std::size_t at = digits.size(); at > 3;) digits.insert(at -= 3, 1, ',');
  return digits + " " + noun + (count == 1 ? "" : "s");
}

/// Parses "256M", "1.5G" or a number of bytes. Otherwise throws a usage error that names `origin`.
std::size_t parse_size(const std::string& text, const std::string& origin);

}  // namespace detail

using detail::counted;
using detail::in_quotes;
using detail::parse_size;
using detail::printable;

}  // namespace fanin
