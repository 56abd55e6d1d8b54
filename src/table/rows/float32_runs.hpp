#pragma once

#include <bitset>
#include <vector>

#include "table/rows/batches.hpp"
#include "table/rows/packed_value.hpp"

namespace fanin::table {

/// A column may be float32 in one file and float64 in another, and expressions compare the two differently.
/// `io::Column::float32` holds for a whole batch. So where a join or a sort has brought both into one batch,
/// this cuts the batch wherever they alternate.
class Float32Runs {
 public:
  /// `unpack_column` for column `index` of the next batch.
  io::Column unpack(std::size_t index, const PackedValue* values, std::size_t stride, std::size_t rows,
                    io::ColumnBuffer& buffer);

  /// Notes which rows of column `index` of the next batch are float32.
  template <class IsFloat32>
  void mark(std::size_t index, std::size_t rows, IsFloat32 is_float32) {
    Mixed& mixed = mixed_.emplace_back(Mixed{index, {}});
    for (std::size_t row = 0; row < rows; ++row) mixed.float32[row] = is_float32(row);
  }

  /// Passes a plain batch to `visit`: whole, unless a column has been marked.
  void cut(const io::Batch& batch, VisitBatch visit) {
    mixed_.empty() ? visit(batch) : cut_mixed(batch, visit);
  }

 private:
  struct Mixed {
    std::size_t index;
    std::bitset<detail::batch_rows> float32;
  };

  void cut_mixed(const io::Batch& batch, VisitBatch visit);

  std::vector<Mixed> mixed_;
};

}  // namespace fanin::table
