#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace fanin::table::expression {

inline bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

inline std::size_t count_characters(std::string_view text) {
  return std::ranges::count_if(text, starts_character);
}

/// Where character `index` (from 0) starts, or the size of the text if it has no more.
inline std::size_t character_offset(std::string_view text, std::size_t index) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if ((at == 0 || starts_character(text[at])) && index-- == 0) return at;
  }
  return text.size();
}

enum class LetterCase { lower, upper };

/// Sets `out` to `text` with each letter in that case. Bytes that are not UTF-8 stay as they are.
void change_case(std::string_view text, LetterCase wanted, std::string& out);

}  // namespace fanin::table::expression
