#pragma once

#include <memory>
#include <string_view>

#include "io/text/stored_bytes.hpp"

namespace fanin::io::text {

/// How many of a file's first bytes tell whether it is compressed.
inline constexpr std::size_t signature_bytes = 4;

bool is_compressed(std::string_view head);

/// Throws if `input` starts with a zstd frame whose window is too large for the memory `budget`.
void check_zstd_window(const InputFile& input, const Heartbeat& heartbeat, std::uint64_t budget);

/// The bytes inside a gzip or zstd file of any number of members.
class Decompressor {
 public:
  /// `head` has been read from `stored` already, and `is_compressed`.
  static std::unique_ptr<Decompressor> open(std::string_view head, StoredBytes& stored, std::uint64_t budget);
  Decompressor(std::string_view format, std::string_view head, StoredBytes& stored);
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  virtual ~Decompressor() = default;

  /// Returns fewer than `size` bytes only at the end.
  std::size_t read(char* into, std::size_t size);

 protected:
  /// Takes from the front of `input` and returns how many bytes it wrote. Keeps `inside_member_` true.
  virtual std::size_t step(std::string_view& input, char* into, std::size_t size) = 0;
  [[noreturn]] void refuse(std::string_view fault) const;

  const std::string& name() const { return stored_.name(); }

  bool inside_member_ = true;

 private:
  std::string_view format_;
  StoredBytes& stored_;
  detail::ByteBuffer buffer_;
  std::string_view unread_;
};

}  // namespace fanin::io::text
