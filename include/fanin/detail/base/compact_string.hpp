#pragma once

#include <algorithm>
#include <compare>
#include <iosfwd>
#include <string>
#include <string_view>

#include "fanin/detail/base/hash.hpp"

namespace fanin {

/// A `std::string_view` that knows where its buffer ends, so that a short one can be copied without a branch.
struct Word : std::string_view {
  const char* buffer_end;
};

/// An immutable string of 16 bytes, with up to 15 inline. As a key it is made, moved, hashed and compared in
/// a few instructions, where `std::string` calls `memcpy` and branches on the length.
class CompactString {
 public:
  using value_type = char;

  CompactString() = default;
  CompactString(const char* text) : CompactString(std::string_view(text)) {}
  CompactString(const std::string& text) : CompactString(std::string_view(text)) {}
  CompactString(std::string_view text) { set(text); }
  CompactString(const Word& word) {
    if (word.size() <= inline_bytes &&
        word.buffer_end - word.data() > static_cast<std::ptrdiff_t>(inline_bytes)) [[likely]] {
      bytes_ = detail::ShortBytes::load_padded(word.data(), word.size()).tagged(word.size());
    } else {
      set(word);
    }
  }
  CompactString(const CompactString& other) : bytes_(other.bytes_) {
    if (!other.is_inline()) set(other.view());
  }
  CompactString(CompactString&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  CompactString& operator=(CompactString other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~CompactString() {
    if (!is_inline()) [[unlikely]] {
      delete[] data();
    }
  }

  /// Not followed by a zero.
  const char* data() const {
    return is_inline() ? reinterpret_cast<const char*>(&bytes_) : detail::load<const char*>(&bytes_.low);
  }
  std::size_t size() const { return is_inline() ? bytes_.high >> 56 : bytes_.high & ~on_heap; }
  std::size_t capacity() const { return std::max(size(), inline_bytes); }
  bool empty() const { return size() == 0; }
  const char* begin() const { return data(); }
  const char* end() const { return data() + size(); }
  std::string_view view() const { return {data(), size()}; }
  operator std::string_view() const { return view(); }
  std::string str() const { return std::string(view()); }

  /// The same as that of a `std::string` key.
  std::uint64_t hash() const { return is_inline() ? bytes_.hash() : detail::hash_bytes(view()); }
  [[gnu::always_inline]] friend bool operator==(const CompactString& a, const CompactString& b) {
    return a.bytes_ == b.bytes_ ||
           (!a.is_inline() && a.bytes_.high == b.bytes_.high && detail::same_long_bytes(a.view(), b.data()));
  }
  friend auto operator<=>(const CompactString& a, const CompactString& b) { return a.view() <=> b.view(); }
  template <class Traits>
  friend auto& operator<<(std::basic_ostream<char, Traits>& out, const CompactString& text) {
    return out << text.view();
  }

 private:
  static constexpr std::size_t inline_bytes = detail::ShortBytes::capacity;
  static constexpr std::uint64_t on_heap = std::uint64_t{1} << 63;

  bool is_inline() const { return (bytes_.high & on_heap) == 0; }

  [[gnu::noinline]] void set(std::string_view text) {
    detail::ShortBytes fresh{};
    char* copy = text.size() <= inline_bytes ? reinterpret_cast<char*>(&fresh) : new char[text.size()];
    std::ranges::copy(text, copy);
    bytes_ = text.size() <= inline_bytes
                 ? fresh.tagged(text.size())
                 : detail::ShortBytes{reinterpret_cast<std::uintptr_t>(copy), on_heap | text.size()};
  }

  detail::ShortBytes bytes_{};
};

}  // namespace fanin

template <>
struct std::hash<fanin::CompactString> {
  std::size_t operator()(const fanin::CompactString& text) const { return text.hash(); }
};
