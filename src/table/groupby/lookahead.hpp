#pragma once

#include <cstdint>
#include <vector>

#include "io/encoding/entries.hpp"

namespace fanin::table {

/// Prefetches the next batch while a loop works on this one, for the columns whose batches follow each other
/// in memory, as those of a caller's arrays do. Otherwise the first pass over each column would wait for
/// memory, and memory would be idle during the other passes.
class Lookahead {
 public:
  /// Call it for each batch, before `advance`.
  void watch(const io::Batch& batch) {
    streams_.clear();
    ends_.resize(batch.columns.size());
    for (std::size_t i = 0; i < ends_.size(); ++i) {
      const Stream stream = stream_of(batch.columns[i]);
      const std::uintptr_t end = stream.next + batch.rows * stream.row_bytes;
      if (std::exchange(ends_[i], end) == stream.next && stream.row_bytes > 0)
        streams_.push_back({end, stream.row_bytes});
    }
  }

  /// Prefetches so many more rows. After the last batch the addresses are not valid, which does no harm.
  [[gnu::always_inline]] void advance(std::size_t rows) {
    constexpr std::size_t line_bytes = 64;
    for (Stream& stream : streams_) {
      const std::uintptr_t end = stream.next + rows * stream.row_bytes;
      for (std::uintptr_t line = std::exchange(stream.next, end); line < end; line += line_bytes)
        __builtin_prefetch(reinterpret_cast<const void*>(line), 0, 2);  // NOLINT(performance-no-int-to-ptr)
    }
  }

 private:
  struct Stream {
    std::uintptr_t next = 0;
    std::size_t row_bytes = 0;
  };

  static Stream stream_of(const io::Column& column) {
    const auto of = [](const auto* items) {
      return Stream{reinterpret_cast<std::uintptr_t>(items), sizeof *items};
    };
    if (column.encoding == io::Encoding::dictionary) return of(column.codes);
    if (column.encoding != io::Encoding::flat || (column.present & io::number_kinds) == 0) return {};
    return io::with_numbers(column, of);
  }

  std::vector<std::uintptr_t> ends_;  ///< Of each column in the last batch.
  std::vector<Stream> streams_;
};

}  // namespace fanin::table
