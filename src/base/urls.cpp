#include "base/urls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "fanin/error.hpp"

namespace fanin::detail {
namespace {

/// Hides what follows each `marker`, up to the end of a URL or one of `ends`. If `closing` is set, only what
/// stands before the last of that.
void hide_after(std::string& text, const char* marker, std::string_view ends, char closing = 0) {
  std::string shown;
  std::size_t copied = 0;
  for (const char* found = text.c_str(); (found = strcasestr(found, marker)) != nullptr;) {
    found += std::strlen(marker);
    const std::size_t start = found - text.c_str();
    std::string_view value = std::string_view(text).substr(start);
    const auto ends_value = [&](unsigned char c) {
      return c <= ' ' || c == '"' || c == '\'' || ends.find(static_cast<char>(c)) != std::string_view::npos;
    };
    value = value.substr(0, std::ranges::find_if(value, ends_value) - value.begin());
    const std::size_t size = closing != 0 ? value.rfind(closing) : value.size();
    if (size == std::string_view::npos) continue;
    shown.append(text, copied, start - copied).append("***");
    copied = start + size;
    found += size;
  }
  text = shown.append(text, copied);
}

}  // namespace

std::string url_scheme(std::string_view name) {
  const std::size_t size = name.find("://");
  if (size == std::string_view::npos) return {};
  std::string scheme;
  for (const unsigned char letter : name.substr(0, size)) {
    if (std::isalnum(letter) == 0) return {};
    scheme += static_cast<char>(std::tolower(letter));
  }
  return scheme;
}

std::string without_parameters(const std::string& name) {
  if (url_scheme(name).empty()) return name;
  for (std::size_t at = name.find('?'); at != std::string::npos; at = name.find('?', at + 1)) {
    const char* rest = name.c_str() + at + 1;
    const std::string key(rest, std::strcspn(rest, "=/?*["));
    if (key.empty() || rest[key.size()] != '=') continue;
    if (std::strchr(rest, '/') == nullptr || strcasecmp(key.c_str(), "delegation") == 0 ||
        strcasecmp(key.c_str(), "user.name") == 0)
      return name.substr(0, at);
  }
  return name;
}

std::string without_credentials(std::string_view text) {
  std::string shown(text);
  for (const char* parameter : {"?delegation=", "&delegation=", "?user.name=", "&user.name="})
    hide_after(shown, parameter, "&");
  hide_after(shown, "://", "/", '@');
  return shown;
}

void require_local(const std::string& path, std::string_view what) {
  if (url_scheme(path).empty()) return;
  throw usage_error(
      fmt::format("{} is a URL, but {} must be on a mounted file system (hdfs dfs -put copies files to HDFS)",
                  printable(without_parameters(path)), what));
}

}  // namespace fanin::detail
