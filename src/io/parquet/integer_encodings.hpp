#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "fanin/detail/base/bytes.hpp"
#include "io/parquet/bit_packing.hpp"

// Parquet's two integer encodings, on which the others build. Decoders read from padded buffers, and throw a
// `Fault` if the data ends early.

namespace fanin::io::parquet {

/// A batch of levels or dictionary codes, with room for the rest of its last group.
using SmallNumbers = std::array<std::uint32_t, step_values + packed_group>;

/// Takes `size` bytes off the front of `bytes`.
std::string_view take_bytes(std::string_view& bytes, std::uint64_t size);
/// The same for bytes with a 32-bit length prefix.
std::string_view take_sized_bytes(std::string_view& bytes);

/// The RLE/bit-packing hybrid, which encodes levels, dictionary codes and booleans.
class HybridDecoder {
 public:
  HybridDecoder() = default;
  HybridDecoder(std::string_view bytes, unsigned width);
  /// For bit-packed numbers without a run's header.
  static HybridDecoder of_packed(std::string_view bytes, unsigned width);

  /// May write up to a group beyond `count`.
  void read(std::uint32_t* into, std::size_t count);
  /// Consumes the next `count` numbers if they are all in one RLE run, and returns their value.
  std::optional<std::uint32_t> take_repeated(std::size_t count);

 private:
  void next_run();
  void start_packed(std::uint64_t groups);

  std::string_view rest_;
  unsigned width_ = 0;
  std::uint64_t left_ = 0;  ///< In the current run.
  std::uint32_t repeated_ = 0;
  const char* group_ = nullptr;  ///< Null in a repeated run.
  std::size_t taken_ = 0;        ///< Of the numbers in that group.
};

/// Appends `numbers`, which must fit `width` bits, at most 16.
void encode_hybrid(std::span<const std::uint16_t> numbers, unsigned width, detail::ByteBuffer& out);

/// DELTA_BINARY_PACKED. Sums wrap around, so the low half of each is right for 32-bit numbers.
class DeltaDecoder {
 public:
  explicit DeltaDecoder(std::string_view bytes);

  /// `count` is at most `step_values`.
  void read(std::uint64_t* into, std::size_t count);
  /// The bytes that follow all the numbers. Call it before `read`.
  std::string_view after_end() const;

 private:
  void next_miniblock();
  void unpack_more();

  std::string_view rest_;
  std::uint64_t miniblocks_per_block_ = 0;
  std::uint64_t miniblock_size_ = 0;
  std::uint64_t unstarted_ = 0;  ///< Deltas in later miniblocks.
  std::uint64_t least_delta_ = 0;
  std::string_view widths_;  ///< Of the block's later miniblocks.
  unsigned width_ = 0;
  const char* packed_ = nullptr;
  std::uint64_t packed_left_ = 0;
  std::uint64_t last_ = 0;
  std::array<std::uint64_t, 256> unpacked_{};
  std::size_t next_ = 0;
  std::size_t end_ = 0;
};

}  // namespace fanin::io::parquet
