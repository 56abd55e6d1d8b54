#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/scratch_file.hpp"
#include "fanin/detail/base/bytes.hpp"
#include "fanin/detail/base/function_ref.hpp"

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

/// Moves one store's blocks to the scratch file and back. It fills segments of its own, which hold blocks
/// that are likely to be read and freed together.
class Spiller {
 public:
  using Extent = ScratchFile::Extent;

  explicit Spiller(std::shared_ptr<ScratchFile> file) : file_(std::move(file)) {}
  Spiller(const Spiller&) = delete;
  Spiller& operator=(const Spiller&) = delete;
  /// Its blocks must have been freed. The disk gets back what no other store has taken over.
  ~Spiller();

  struct Packed {
    Extent extent;
    bool compressed;
  };
  Packed pack(std::string_view block);
  void unpack(Extent extent, char* into, std::size_t size);
  void free(Extent extent) noexcept { file_->release(extent); }

  // The same without unpacking, for blocks on their way between ranks.
  Extent append(std::string_view packed);
  void read(std::uint64_t offset, char* into, std::size_t size);

 private:
  /// `add` appends at most `most_bytes` to `pending_`.
  Extent place(std::size_t most_bytes, FunctionRef<void()> add);
  void flush();

  std::shared_ptr<ScratchFile> file_;
  std::vector<Extent> taken_;
  Extent open_;         ///< Where `pending_` goes.
  ByteBuffer pending_;  ///< It stays readable if a write fails, so a full disk loses no block.
  ByteBuffer read_back_;
  Packer packer_;
};

}  // namespace fanin::detail
