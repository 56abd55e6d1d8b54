#include "fanin/error.hpp"

#include <fmt/format.h>
#include <sysexits.h>

#include <cerrno>
#include <cstring>

#include "base/urls.hpp"
#include "fanin/detail/base/invoke.hpp"

namespace fanin {

// Any argument may be a URL with credentials, and any message may quote an argument.
Error::Error(const std::string& cause, Kind kind)
    : std::runtime_error(detail::worded(detail::without_credentials(cause), as_cpp_option)),
      unworded_(detail::without_credentials(cause)),
      kind_(kind),
      cause_size_(std::strlen(what())) {}

Error::Error(const std::string& cause, Kind kind, int rank, std::string_view stage)
    : std::runtime_error(fmt::format("{} (rank {}, in {})", Error(cause).cause(), rank, stage)),
      unworded_(detail::without_credentials(cause)),
      kind_(kind),
      rank_(rank),
      cause_size_(Error(cause).cause().size()) {}

std::string Error::cause(SettingStyle style) const { return detail::worded(unworded_cause(), style); }

int Error::exit_status() const noexcept {
  if (kind_ == Kind::usage) return 2;
  return kind_ == Kind::suspended ? EX_TEMPFAIL : 1;
}

namespace detail {

Error system_error(std::string_view action, Error::Kind kind) {
  const char* reason = std::strerror(errno);
  return Error(fmt::format("{}: {}", action, reason), kind);
}

void throw_narrow_accumulator() {
  throw Error(
      "a merged value does not fit the accumulator's type: give the zero a wider one, such as 0L or 0.0");
}

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : 0);
    if (byte == '\n' || byte == '\r' || byte == '\t') {
      shown += byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : "\\t";
    } else if (byte < 0x20 || byte == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xc2 && next >= 0x80 && next < 0xa0) {  // The C1 controls, in UTF-8.
      shown += fmt::format("\\u{:04x}", next);
      ++i;
    } else {
      shown += text[i];
    }
  }
  return shown;
}

std::string in_quotes(std::string_view text) {
  std::size_t shown = std::min<std::size_t>(text.size(), 80);
  while (shown > 76 && shown < text.size() && (text[shown] & 0xc0) == 0x80)
    --shown;  // Keep characters whole.
  return fmt::format("\"{}{}\"", printable(text.substr(0, shown)), shown < text.size() ? "..." : "");
}

std::string listed(std::size_t count, FunctionRef<std::string(std::size_t)> item) {
  constexpr std::size_t most_shown = 200;
  std::string text;
  for (std::size_t i = 0; i < std::min(count, most_shown); ++i) text += (i == 0 ? "" : ", ") + item(i);
  return count > most_shown ? fmt::format("{} and {} more", text, count - most_shown) : text;
}

}  // namespace detail
}  // namespace fanin
