#pragma once

#include <deque>
#include <span>
#include <vector>

#include "fanin/detail/codec/stream.hpp"
#include "table/rows/batches.hpp"

// Batches as bytes, column by column: the form in which they are cached, collected and checkpointed.

namespace fanin::table {

/// Encodes a batch as one or more records of bounded size, each a multiple of 8 bytes. `append(bytes)` gives
/// the room for a record, which must be padded. `partition` is kept with each.
void encode_batch(const io::Batch& batch, int partition, detail::FunctionRef<char*(std::size_t)> append);

/// What starts a record.
struct BatchHeader {
  std::uint64_t bytes;  ///< Of the whole record.
  std::int32_t partition;
  std::uint32_t rows;
};

/// Turns records back into batches, which borrow their bytes.
class BatchDecoder {
 public:
  /// The batches get the stored columns at these `positions`.
  BatchDecoder(std::vector<std::size_t> positions, ResultOrigin origin);

  /// `records` is aligned to 8 bytes, and padded.
  void decode(std::string_view records, VisitBatch visit);

 private:
  /// What a column cannot borrow.
  struct Unpacked {
    std::vector<std::string_view> texts;
    std::vector<io::Int128> wides;
  };

  std::vector<std::size_t> positions_;
  ResultOrigin origin_;
  std::vector<const char*> starts_;
  std::vector<io::Column> columns_;
  std::vector<Unpacked> unpacked_;
};

}  // namespace fanin::table
