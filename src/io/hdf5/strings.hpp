#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "fanin/detail/base/bytes.hpp"
#include "fanin/detail/base/file.hpp"
#include "io/hdf5/variable.hpp"

namespace fanin::io::hdf5 {

/// Thrown when strings exceed the limit of their `StringBlocks`. The reader then retries with fewer cells.
struct TooMuchText : std::exception {
  explicit TooMuchText(std::size_t bytes) : bytes(bytes) {}
  std::size_t bytes;  ///< That were wanted so far.
};

/// The padded memory that variable-length strings point into.
class StringBlocks {
 public:
  StringBlocks() = default;
  explicit StringBlocks(std::size_t limit) : limit_(limit) {}

  std::size_t limit() const { return limit_; }
  std::size_t bytes() const { return bytes_; }

  void clear() { *this = StringBlocks(limit_); }
  char* allocate(std::size_t bytes);
  /// Keeps a chunk's strings alive too. However large a chunk is, a few of them fit.
  void share(const StringBlocks& chunk);

 private:
  void count(std::size_t bytes);

  std::vector<std::shared_ptr<detail::ByteBuffer>> blocks_;
  std::size_t limit_ = 0;
  std::size_t bytes_ = 0;
};

/// Reads variable-length strings directly from a file's global heap, following the format specification. The
/// HDF5 library takes ten times as long, because it looks up the heap again for every string.
class StringHeap {
 public:
  /// A dataset stores a string as its length, the address of a heap collection, and its index in that
  /// collection.
  static constexpr std::size_t reference_bytes = 16;

  /// Null unless the dataset is one of strings in `file`, with addresses of the usual width.
  static std::unique_ptr<StringHeap> of(const Variable& variable, const detail::File& file);
  StringHeap(const detail::File& file, std::uint64_t base_address)
      : file_(file), base_address_(base_address) {}

  /// Writes a `char*` for each stored reference, as the library would. False if anything is amiss.
  bool resolve(std::string_view references, char* into, StringBlocks& strings);

 private:
  struct Collection {
    detail::ByteBuffer bytes;
    std::vector<std::string_view> objects;  ///< By number.
  };

  const Collection* collection_at(std::uint64_t address);

  const detail::File& file_;
  std::uint64_t base_address_;
  std::map<std::uint64_t, Collection> collections_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace fanin::io::hdf5
