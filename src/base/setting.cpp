#include <fmt/format.h>

#include <cstdlib>

#include "fanin/error.hpp"

// In the text of a message, a setting is: `opening`, its name, `separator`, a digit for the alternative of
// its value, the value, and `closing`. Users' text cannot imitate that, because messages escape control
// characters.

namespace fanin {
namespace {

constexpr char opening = '\1';
constexpr char separator = '\2';
constexpr char closing = '\3';

Setting::Value value_from(char alternative, const std::string& text) {
  switch (alternative) {
    case '1': return text == "true";
    case '2': return static_cast<std::int64_t>(std::strtoll(text.c_str(), nullptr, 10));
    case '3': return text;
    default: return {};
  }
}

std::string text_of(const Setting::Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return detail::printable(*text);
  if (const auto* number = std::get_if<std::int64_t>(&value)) return std::to_string(*number);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  return {};
}

std::string replace_settings(std::string_view text, detail::FunctionRef<std::string(const Setting&)> word) {
  std::string result;
  for (;;) {
    const std::size_t start = text.find(opening);
    const std::size_t middle = text.find(separator, start);
    const std::size_t end = text.find(closing, middle);
    if (end == std::string_view::npos || end < middle + 2) return result += text;
    result += text.substr(0, start);
    result += word({std::string(text.substr(start + 1, middle - start - 1)),
                    value_from(text[middle + 1], std::string(text.substr(middle + 2, end - middle - 2)))});
    text.remove_prefix(end + 1);
  }
}

}  // namespace

std::string as_cpp_option(const Setting& setting) {
  if (std::holds_alternative<std::monostate>(setting.value)) return setting.name;
  const std::string value = text_of(setting.value);
  const bool quoted = std::holds_alternative<std::string>(setting.value);
  return fmt::format("{} = {}", setting.name, quoted ? detail::in_quotes(value) : value);
}

std::vector<Setting> Error::settings() const {
  std::vector<Setting> found;
  replace_settings(unworded_cause(),
                   [&](const Setting& setting) { return found.emplace_back(setting).name; });
  return found;
}

namespace detail {

std::string setting(std::string_view name, const Setting::Value& value) {
  return fmt::format("{}{}{}{}{}{}", opening, name, separator, value.index(), text_of(value), closing);
}

std::string worded(std::string_view text, SettingStyle style) {
  return replace_settings(text, [style](const Setting& setting) { return style(setting); });
}

}  // namespace detail
}  // namespace fanin
