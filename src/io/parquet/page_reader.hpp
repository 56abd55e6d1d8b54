#pragma once

#include <string_view>

#include "io/input_reader.hpp"
#include "io/parquet/metadata.hpp"
#include "io/parquet/room.hpp"

namespace fanin::io::parquet {

/// Walks over the pages of column chunks, and holds one at a time. It keeps its buffers from chunk to chunk.
class PageReader {
 public:
  explicit PageReader(Room& room) : room_(room) {}

  /// The chunk must lie inside the file. It is read about `read_bytes` at a time.
  void start(InputReader& file, const ColumnMetaData& chunk, std::size_t read_bytes);
  /// Moves to the next page, which must exist. Sizes in the header are not negative.
  const PageHeader& next();

  /// Checked, decompressed and padded.
  struct Content {
    std::string_view levels;  ///< Only version 2 keeps them apart.
    std::string_view body;
  };
  /// Lasts until the next call of `next`.
  Content load();

 private:
  /// Moves the window to `offset_`, and fills it with `bytes` bytes or the rest of the chunk. If that needs a
  /// read, it reads up to `ahead` more.
  std::string_view fill(std::size_t bytes, std::size_t ahead);

  Room& room_;
  InputReader* file_ = nullptr;
  Codec codec_{};
  std::size_t read_bytes_ = 0;
  std::uint64_t offset_ = 0;  ///< Of the current page's content.
  std::uint64_t end_ = 0;
  std::uint64_t window_offset_ = 0;
  detail::ByteBuffer window_;
  detail::ByteBuffer decompressed_;
  PageHeader header_;
  bool was_loaded_ = true;
};

}  // namespace fanin::io::parquet
