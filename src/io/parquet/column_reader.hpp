#pragma once

#include <memory>
#include <span>

#include "io/parquet/chunk_reader.hpp"
#include "io/parquet/converter.hpp"

namespace fanin::io::parquet {

/// Gives the rows of a leaf's chunks as encoded columns.
class ColumnReader {
 public:
  virtual ~ColumnReader() = default;

  virtual void start(InputReader& file, const ColumnMetaData& chunk, std::size_t read_bytes) = 0;
  virtual void skip(std::uint64_t rows) = 0;
  /// The most rows that the next `read` may take, if the chunk has that many. It is at least 1.
  virtual std::size_t ready() = 0;
  /// One column for each component. They last until any other call.
  virtual std::span<const Column> read(std::size_t rows) = 0;
  /// Call it after a chunk's last row.
  virtual void finish() {}
};

// `leaf` and `room` must outlive a reader.

/// For a leaf outside lists, which has one component. A dictionary's codes stay codes.
std::unique_ptr<ColumnReader> flat_reader(const Leaf& leaf, Conversion conversion, Room& room);

/// The lengths of a leaf's lists, from the outermost.
using ListShape = std::vector<std::uint32_t>;

/// `components` are row-major indices into a row of that shape. A null or empty list gives missing values,
/// and a list of any other length is a `Fault`.
std::unique_ptr<ColumnReader> list_reader(const Leaf& leaf, const ListShape& shape,
                                          std::span<const std::size_t> components, Conversion conversion,
                                          Room& room);

/// The shape of the first rows of a chunk that `reader` has started. A length is 0 if no list showed it.
/// Throws a `Fault` if their lists differ in length.
ListShape find_shape(const Leaf& leaf, ChunkReader& reader);

}  // namespace fanin::io::parquet
