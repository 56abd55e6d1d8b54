#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "fanin/detail/base/bytes.hpp"

namespace fanin::detail {

inline constexpr std::size_t most_varint_bytes = 10;

/// Writes an LEB128 varint. Returns the end of what it wrote.
inline char* put_varint(char* at, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) *at++ = static_cast<char>(number | 0x80);
  *at++ = static_cast<char>(number);
  return at;
}

inline std::size_t varint_bytes(std::uint64_t number) { return (std::bit_width(number | 1) + 6) / 7; }

inline std::uint64_t get_varint(const char*& at) {
  std::uint64_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = static_cast<unsigned char>(*at++);
    number |= std::uint64_t{byte & 0x7fU} << (shift & 63);
    if (byte < 0x80) [[likely]] {
      return number;
    }
  }
}

inline void put_varint(ByteBuffer& out, std::uint64_t number) {
  out.resize(put_varint(out.room(most_varint_bytes), number) - out.data());
}

/// Reads encoded values from a padded buffer. Checksums catch corruption earlier. The bounds checks here only
/// stop a `serialize` function that loads more than it saved.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  bool done() const { return at_ == end_; }
  const char* position() const { return at_; }
  std::size_t left() const { return end_ - at_; }

  const char* take(std::size_t bytes) {
    if (bytes > left()) [[unlikely]] {
      fail();
    }
    return std::exchange(at_, at_ + bytes);
  }
  std::uint64_t varint() {
    if (done()) [[unlikely]] {
      fail();
    }
    const char* after = at_;
    const std::uint64_t number = get_varint(after);
    take(after - at_);
    return number;
  }
  [[noreturn]] static void fail();

 private:
  const char* at_;
  const char* end_;
};

}  // namespace fanin::detail
