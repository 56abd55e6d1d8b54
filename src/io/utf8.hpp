#pragma once

#include <boost/locale/utf.hpp>
#include <string_view>

namespace fanin::io {

inline bool is_utf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (const char* at = text.data(); at != text.data() + text.size();) {
    const utf::code_point code = utf::utf_traits<char>::decode(at, text.data() + text.size());
    if (code == utf::illegal || code == utf::incomplete) return false;
  }
  return true;
}

}  // namespace fanin::io
