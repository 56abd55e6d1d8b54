#pragma once

#include <string_view>

#include "io/letter_case.hpp"

namespace fanin::io::text {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// These are objects, so that algorithms inline them. None depends on the locale.
inline constexpr auto is_line_end = [](char c) { return c == '\n' || c == '\r'; };
inline constexpr auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
inline constexpr auto is_white_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
inline constexpr auto is_digit = [](char c) { return c >= '0' && c <= '9'; };

/// `text` without the spaces around it, nor the bytes equal to `also`.
inline std::string_view trim(std::string_view text, char also) {
  while (!text.empty() && (text.front() == ' ' || text.front() == also)) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == also)) text.remove_suffix(1);
  return text;
}

/// The position of the first byte from `from` on that passes `test`, or the text's size.
template <class Test>
std::size_t find_byte(std::string_view text, std::size_t from, Test test) {
  while (from < text.size() && !test(text[from])) ++from;
  return from;
}

/// The position after the last byte before `before` that passes `test`, or 0.
template <class Test>
std::size_t after_last_byte(std::string_view text, std::size_t before, Test test) {
  while (before > 0 && !test(text[before - 1])) --before;
  return before;
}

}  // namespace fanin::io::text
