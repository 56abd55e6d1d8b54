#pragma once

#include <span>
#include <vector>

#include "fanin/detail/base/block_store.hpp"
#include "fanin/detail/codec/codec.hpp"

// Typed records in the blocks of a `BlockStore`.

namespace fanin::detail {

/// Appends each record to the list that `list_of(row)` names.
template <class T, class ListOf>
void write_records(BlockStore& store, std::span<const T> records, ListOf list_of) {
  if constexpr (RawBytes<T>) {
    for (std::size_t row = 0; row < records.size(); ++row) {
      std::memcpy(store.append(list_of(row), sizeof(T)), static_cast<const void*>(&records[row]), sizeof(T));
    }
  } else {
    ByteBuffer bytes;
    for (std::size_t row = 0; row < records.size(); ++row) {
      bytes.clear();
      encode(bytes, records[row]);
      copy_padded(store.append(list_of(row), bytes.size()), bytes.data(), bytes.size());
    }
  }
}

template <class T>
void write_records(BlockStore& store, std::size_t list, std::span<const T> records) {
  write_records(store, records, [list](std::size_t /*row*/) { return list; });
}

/// Turns blocks back into batches.
template <class T>
class RecordReader {
 public:
  /// Decodes up to `most` records, which are valid until the next call. They may be moved from, but not
  /// otherwise modified, because raw records alias the block.
  std::span<T> next(ByteReader& block, std::size_t most = batch_rows) {
    if constexpr (RawBytes<T>) {
      const std::size_t count = std::min(most, block.left() / sizeof(T));
      return {reinterpret_cast<T*>(const_cast<char*>(block.take(count * sizeof(T)))), count};
    } else {
      std::size_t count = 0;
      for (; count < most && !block.done(); ++count) {
        if (count == records_.size()) records_.push_back(blank<T>());
        decode(block, records_[count]);
      }
      return {records_.data(), count};
    }
  }

  template <class Visit>
  void read(BlockStore& store, std::size_t list, Visit&& visit) {
    store.read(list, [&](std::string_view bytes) {
      for (ByteReader block(bytes); !block.done();) visit(next(block));
    });
  }

 private:
  std::vector<T> records_;
};

}  // namespace fanin::detail
