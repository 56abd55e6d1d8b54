#include "table/expression/utf8.hpp"

#include <array>
#include <climits>
#include <clocale>
#include <cwchar>
#include <cwctype>

#include "fanin/error.hpp"

namespace fanin::table::expression {
namespace {

/// Sets this thread's locale to C.UTF-8 for the object's lifetime, whatever the user's locale is.
class Utf8Locale {
 public:
  Utf8Locale() {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    if (utf8 == nullptr) throw Error("changing the case of letters beyond ASCII needs the locale C.UTF-8");
    before_ = uselocale(utf8);
  }
  ~Utf8Locale() { uselocale(before_); }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;

 private:
  locale_t before_;
};

}  // namespace

void change_case(std::string_view text, LetterCase wanted, std::string& out) {
  out = text;
  const char first = wanted == LetterCase::lower ? 'A' : 'a';
  unsigned all_bits = 0;
  for (char& byte : out) {
    all_bits |= static_cast<unsigned char>(byte);
    if (byte >= first && byte < first + 26) byte ^= 'a' - 'A';
  }
  if (all_bits < 0x80) return;

  const Utf8Locale locale;
  out.clear();
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t character = 0;
    const std::size_t size = std::mbrtowc(&character, text.data(), text.size(), &state);
    if (size == 0 || size > text.size()) {
      out += text.front();
      text.remove_prefix(1);
      continue;
    }
    const auto changed = wanted == LetterCase::lower ? std::towlower(character) : std::towupper(character);
    std::array<char, MB_LEN_MAX> bytes{};
    out.append(bytes.data(), std::wcrtomb(bytes.data(), static_cast<wchar_t>(changed), &state));
    text.remove_prefix(size);
  }
}

}  // namespace fanin::table::expression
