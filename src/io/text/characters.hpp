#pragma once

#include <algorithm>
#include <string_view>

#include "io/letter_case.hpp"

namespace fanin::io::text {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// These are objects, so that algorithms inline them. None depends on the locale.
inline constexpr auto is_line_end = [](char c) { return c == '\n' || c == '\r'; };
inline constexpr auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
inline constexpr auto is_white_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
inline constexpr auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
inline constexpr auto is_letter = [](char c) { return lower_case(c) >= 'a' && lower_case(c) <= 'z'; };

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

/// Whether a line starts with `marker`, after any blanks. Nothing starts with an empty marker.
inline bool starts_with_marker(std::string_view line, std::string_view marker) {
  return !marker.empty() &&
         line.substr(find_byte(line, 0, [](char c) { return !is_blank(c); })).starts_with(marker);
}

/// Whether `word` is one of `words`, which have a space after each but the last.
inline bool is_among(std::string_view word, std::string_view words) {
  for (std::size_t start = 0, end = 0; start <= words.size(); start = end + 1) {
    end = std::min(words.find(' ', start), words.size());
    if (words.substr(start, end - start) == word) return true;
  }
  return false;
}

/// The position after the last byte before `before` that passes `test`, or 0.
template <class Test>
std::size_t after_last_byte(std::string_view text, std::size_t before, Test test) {
  while (before > 0 && !test(text[before - 1])) --before;
  return before;
}

}  // namespace fanin::io::text
