#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "fanin/base/bytes.hpp"
#include "fanin/base/file.hpp"

namespace fanin::detail {

/// Turns blocks into their stored form: a checksum, then the bytes, compressed with LZ4 while that pays.
class Packer {
 public:
  /// Appends the stored form of `block` to `packed`, and returns whether it is compressed.
  bool pack(std::string_view block, ByteBuffer& packed);
  /// Returns false if `packed` is not the intact form of `size` bytes.
  static bool unpack(std::string_view packed, char* into, std::size_t size);

 private:
  unsigned blocks_to_skip_ = 0;
};

/// An append-only scratch file. It has no name, so it vanishes however the process ends.
class SpillFile {
 public:
  explicit SpillFile(const std::string& folder);

  struct Extent {
    std::uint64_t offset;
    std::uint64_t bytes;
    bool compressed;
  };
  Extent pack(std::string_view block);
  void unpack(std::uint64_t offset, std::size_t packed_bytes, char* into, std::size_t size);

  // The same without unpacking, for blocks on their way between ranks.
  std::uint64_t append(std::string_view packed);
  void read(std::uint64_t offset, char* into, std::size_t size);

 private:
  void flush_if_full();
  Error damaged() const;

  File file_;
  std::uint64_t written_ = 0;
  ByteBuffer pending_;  ///< It stays readable if a write fails, so a full disk loses no block.
  ByteBuffer read_back_;
  Packer packer_;
};

}  // namespace fanin::detail
