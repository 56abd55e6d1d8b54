#include "shell_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <span>

namespace fanin::jobs {
namespace {

std::string shell_word(const std::string& text) {
  const bool plain = !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("-_./:,=+", letter) != nullptr;
  });
  if (plain) return text;
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  return word + "'";
}

}  // namespace

std::string command_line(int argc, char** argv) {
  std::string line = "fanin";
  for (const std::string argument : std::span(argv + 1, argv + argc)) line += " " + shell_word(argument);
  return line;
}

std::string as_flag(const Setting& setting) {
  if (setting == Setting{"clusters", {}}) return "-k";
  static const std::map<std::string, std::string> renamed{
      {"keys", "by"}, {"aggregates", "agg"}, {"name", "as"}};
  const auto other = renamed.find(setting.name);
  std::string name = other != renamed.end() ? other->second : setting.name;
  std::ranges::replace(name, '_', '-');
  if (const auto* on = std::get_if<bool>(&setting.value)) return (*on ? "--" : "--no-") + name;
  if (const auto* number = std::get_if<std::int64_t>(&setting.value))
    return fmt::format("--{} {}", name, *number);
  if (const auto* text = std::get_if<std::string>(&setting.value))
    return fmt::format("--{} {}", name, shell_word(*text));
  return "--" + name;
}

}  // namespace fanin::jobs
