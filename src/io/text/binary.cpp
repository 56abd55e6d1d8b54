#include "io/text/binary.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstdint>

#include "fanin/base/error.hpp"
#include "io/text/characters.hpp"

namespace fanin::io::text {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view signature;
  std::string_view description;
};

constexpr auto utf16 = "is UTF-16 (convert it with iconv -f UTF-16 -t UTF-8)"sv;
constexpr std::array foreign_formats{
    ForeignFormat{"\xFF\xFE\0\0"sv, "is UTF-32 (convert it with iconv -f UTF-32 -t UTF-8)"},
    ForeignFormat{"\xFF\xFE", utf16},
    ForeignFormat{"\xFE\xFF", utf16},
    ForeignFormat{"\x89HDF\r\n",
                  "is HDF5, which is read only as a table, uncompressed, from a file, and apart from text"},
    ForeignFormat{"PK\x03\x04", "is a zip archive or a workbook (unpack it, or save it as CSV)"},
    ForeignFormat{"PAR1\x15", "is Parquet (convert it to CSV or HDF5)"},
    ForeignFormat{"\xFD\x37zXZ", "is compressed with xz (pipe it through xzcat, and name - as the input)"},
    ForeignFormat{"BZh91AY&SY", "is compressed with bzip2 (pipe it through bzcat, and name - as the input)"},
};

bool is_control(char c) {
  constexpr char escape = '\x1B';
  return static_cast<unsigned char>(c) < ' ' && !is_white_space(c) && c != escape;
}

}  // namespace

void refuse_binary(std::string_view head, const std::string& name) {
  for (const ForeignFormat& format : foreign_formats) {
    if (head.starts_with(format.signature)) {
      throw detail::input_error(fmt::format("{} {}", name, format.description));
    }
  }
  // A tenth of random bytes are control characters. Text may have a stray one, or one kind as its separator.
  head = head.substr(0, 512);
  std::uint32_t kinds = 0;
  std::size_t controls = 0;
  for (const char c : head) {
    if (!is_control(c)) continue;
    kinds |= 1U << c;
    ++controls;
  }
  const bool has_nul = (kinds & 1U) != 0;
  if (controls >= 8 && controls * 16 > head.size() && (has_nul || std::popcount(kinds) > 4)) {
    throw detail::input_error(name + " is not text: it holds binary data, or UTF-16 (convert that to UTF-8)");
  }
}

}  // namespace fanin::io::text
