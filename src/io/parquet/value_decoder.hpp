#pragma once

#include <memory>
#include <string_view>

#include "io/parquet/bit_packing.hpp"
#include "io/parquet/metadata.hpp"
#include "io/parquet/room.hpp"

namespace fanin::io::parquet {

/// A physical type, with the bytes of a decoded value. Those are 1 for a boolean, and 0 for a byte array.
struct Storage {
  PhysicalType type{};
  std::size_t width = 0;

  bool operator==(const Storage&) const = default;
};

/// Decoded values of a physical type, without the nulls. Both forms are padded.
struct StoredValues {
  std::size_t count = 0;
  std::size_t width = 0;
  const char* fixed = nullptr;               ///< If `width` is not 0: contiguous, and unaligned.
  const std::string_view* arrays = nullptr;  ///< Otherwise.

  std::string_view operator[](std::size_t i) const {
    return width != 0 ? std::string_view(fixed + i * width, width) : arrays[i];
  }
};

/// They pass from one page's decoder to the next.
struct DecoderBuffers {
  detail::ByteBuffer bytes;
  detail::ByteBuffer arrays;
};

/// Reads the values of one page.
class ValueDecoder {
 public:
  virtual ~ValueDecoder() = default;
  /// The values last until the next call. `count` is at least 1, and at most `step_values` unless the
  /// encoding is plain and the type is not boolean.
  virtual StoredValues read(std::size_t count) = 0;
};

/// For any encoding but a dictionary's codes. `bytes` are padded. All arguments must outlive the decoder,
/// which resizes `buffers` through `room`.
std::unique_ptr<ValueDecoder> value_decoder(PageEncoding encoding, Storage storage, std::string_view bytes,
                                            Room& room, DecoderBuffers& buffers);

}  // namespace fanin::io::parquet
