#pragma once

#include <span>
#include <string>
#include <vector>

#include "fanin/detail/dataset/shuffle_node.hpp"
#include "table/rows/float32_runs.hpp"
#include "table/rows/sorted_rows.hpp"

namespace fanin::table {

/// A row in the form that is sorted: its order keys, then its packed values, then the size of those.
/// So rows whose keys tie are still in one order, whatever the ranks.
using SortRecord = std::pair<std::string, detail::Nothing>;

/// Turns rows into records and back.
class SortCodec {
 public:
  explicit SortCodec(SortSpec spec) : spec_(std::move(spec)), row_(spec_.width), packed_(0) {}

  /// The first order key alone. It lasts until the next call, as does the result of `encode`.
  std::string_view leading_key(const io::Batch& batch, std::size_t row);
  std::string_view encode(const io::Batch& batch, std::size_t row);
  /// Passes the records of all rows to `visit`, a bounded number of bytes at a time.
  void encode_all(const io::Batch& batch, detail::FunctionRef<void(std::span<SortRecord>)> visit);
  void decode(std::span<const SortRecord> records, const io::Origin& origin, VisitBatch visit);

 private:
  void append_record(const io::Batch& batch, std::size_t row, std::span<const PackedValue> values);

  SortSpec spec_;
  std::vector<SortRecord> records_;
  detail::ByteBuffer bytes_;
  std::vector<PackedValue> row_;
  PackedRows packed_;
  std::vector<io::ColumnBuffer> buffers_;
  std::vector<io::Column> columns_;
  Float32Runs float32_runs_;
};

}  // namespace fanin::table
