#pragma once

#include <algorithm>
#include <string>
#include <string_view>

// Only ASCII letters have a case here, whatever the locale.

namespace fanin::io {

/// An object, so that algorithms inline it.
inline constexpr auto lower_case = [](char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
};

inline std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), lower_case);
  return lower;
}

inline bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, lower_case, lower_case);
}

}  // namespace fanin::io
