#pragma once

#include <memory>

#include "fanin/detail/base/file.hpp"
#include "io/hdf5/selection.hpp"
#include "io/hdf5/strings.hpp"

namespace fanin::io::hdf5 {

/// Reads boxes of one dataset, each into a packed array.
class BoxReader {
 public:
  virtual ~BoxReader() = default;
  /// `strings` starts empty, and gets what the elements point into.
  virtual void read(const Box& box, char* into, StringBlocks& strings) = 0;
  /// A zero-copy view of the same array, if it is cached or is part of one chunk. Otherwise null. It is
  /// padded, and valid until the next call.
  virtual const char* view(const Box& /*box*/) { return nullptr; }
};

// The feed and the file must outlive the reader.

/// The fastest reader for a feed of a grid that has `grid_axes` axes. `file` is the input, opened separately
/// from HDF5.
std::unique_ptr<BoxReader> box_reader(const Feed& feed, std::size_t grid_axes, const detail::File& file);

/// Reads a chunk that has no filters, and is `bytes` long. False if it is absent or damaged.
bool read_plain_chunk(hid_t dataset, const Shape& start, std::size_t bytes, char* into);

/// Reads whole pieces of `feed.storage`, and caches those that are only partly consumed. With `revisits`, it
/// caches all that fit. `library` reads the pieces that it cannot decode itself.
std::unique_ptr<BoxReader> chunk_reader(const Feed& feed, bool revisits, const detail::File& file,
                                        std::unique_ptr<BoxReader> library);

}  // namespace fanin::io::hdf5
