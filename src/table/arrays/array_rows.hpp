#pragma once

#include <memory>
#include <string>
#include <vector>

#include "table/arrays/array_reader.hpp"
#include "table/columns.hpp"
#include "table/rows/batches.hpp"

// The caller's arrays as rows of a table.

namespace fanin::table {

struct ArrayRows {
  std::vector<NamedArray> columns;  ///< Their rows do not count.
  std::vector<std::vector<NamedArray>> chunks;
  std::shared_ptr<const void> owner;  ///< Of the arrays' memory, unless the caller is.
};

/// An N x k array gives k columns.
Columns columns_of(const std::vector<NamedArray>& arrays);
std::uint64_t hash_of_names(const std::vector<NamedArray>& arrays);
/// The length that all arrays have. Otherwise it throws an error that names `call`.
std::size_t common_rows(const std::vector<NamedArray>& chunk, const char* call);

/// For each of a chunk's columns, whether it has any value that could show its type. Python's lists of None
/// have none, and come as empty text.
std::vector<bool> columns_with_values(const std::vector<NamedArray>& chunk);

/// Cuts chunks into encoded batches, and counts their rows for messages.
class ChunkReader final : public io::Origin {
 public:
  /// The batches get the columns at these `positions`, of those that `columns_of` gives. `memory_is_kept`
  /// says that all chunks are there at once.
  ChunkReader(std::string place, std::vector<std::size_t> positions, bool memory_is_kept);

  void read(const std::vector<NamedArray>& chunk, VisitBatch visit);

  const std::string& path() const override { return place_; }
  std::string locate(std::size_t row) const override;

 private:
  std::string place_;
  std::vector<std::size_t> positions_;
  bool memory_is_kept_;
  std::vector<ArrayReader> readers_;
  std::size_t rows_before_ = 0;
};

}  // namespace fanin::table
