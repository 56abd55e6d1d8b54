#include "io/natural_order.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

namespace fanin::io {
namespace {

bool starts_with_digit(std::string_view text) { return !text.empty() && text[0] >= '0' && text[0] <= '9'; }

/// Takes a run of digits, or one other byte, off the front of `text`.
std::string_view take_token(std::string_view& text) {
  std::size_t size = 1;
  while (starts_with_digit(text) && starts_with_digit(text.substr(size))) ++size;
  const std::string_view token = text.substr(0, size);
  text.remove_prefix(size);
  return token;
}

/// Orders runs of digits of any length by their values.
std::pair<std::size_t, std::string_view> magnitude(std::string_view digits) {
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return {digits.size(), digits};
}

/// Where the number starts that is the only difference between two names.
std::optional<std::size_t> differing_number(std::string_view left, std::string_view right) {
  for (const std::size_t size = left.size(); !left.empty() && !right.empty();) {
    const std::size_t start = size - left.size();
    const std::string_view own = take_token(left);
    const std::string_view other = take_token(right);
    if (own == other) continue;
    if (starts_with_digit(own) && starts_with_digit(other) && left == right) return start;
    break;
  }
  return std::nullopt;
}

/// A shell sorts character by character. Whether a.1.h5 comes before a.10.h5 depends on its locale.
bool in_shell_order(std::span<const std::string> names, std::size_t number_start) {
  return std::ranges::any_of(std::string_view(".~"), [&](char ending) {
    return std::ranges::is_sorted(names, {}, [&](std::string_view name) {
      name.remove_prefix(number_start);
      return std::string(take_token(name)) + ending;
    });
  });
}

}  // namespace

bool naturally_before(std::string_view left, std::string_view right) {
  std::string_view own_rest = left;
  std::string_view other_rest = right;
  while (!own_rest.empty() && !other_rest.empty()) {
    const std::string_view own = take_token(own_rest);
    const std::string_view other = take_token(other_rest);
    if (own == other) continue;
    if (!starts_with_digit(own) || !starts_with_digit(other)) return own < other;
    if (magnitude(own) != magnitude(other)) return magnitude(own) < magnitude(other);
  }
  return own_rest == other_rest ? left < right : own_rest.empty();
}

void undo_shell_order(std::vector<std::string>& names) {
  for (std::size_t first = 0, end = 1; end < names.size(); first = end++) {
    const auto start = differing_number(names[first], names[end]);
    if (!start) continue;
    while (end < names.size() && differing_number(names[first], names[end]) == start) ++end;
    const std::span run = std::span(names).subspan(first, end - first);
    if (in_shell_order(run, *start)) std::ranges::sort(run, naturally_before);
  }
}

}  // namespace fanin::io
