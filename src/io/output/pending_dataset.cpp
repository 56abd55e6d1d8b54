#include "io/output/pending_dataset.hpp"

#include <algorithm>

#include "io/output/row_text.hpp"

namespace fanin::io::output {
namespace {

std::size_t longest_cell_text(PendingDataset& dataset) {
  ColumnSpool::Reader batches(dataset.spool);
  std::array<char, number_bytes> scratch;
  std::size_t longest = 0;
  for (std::uint64_t left = dataset.rows; left != 0;) {
    const std::size_t rows = batches.next();
    for (std::size_t row = 0; row < rows; ++row)
      longest = std::max(longest, cell_text(batches.column(), row, scratch).size());
    left -= rows;
  }
  return longest;
}

Column to_store(const OutputColumn& column, std::size_t rows, const Column& given) {
  return column.read_numbers ? column.read_numbers(rows, given) : given;
}

}  // namespace

void PendingDataset::write(std::size_t count, const Column& values) {
  summary.add(count, to_store(column, count, values), spool.write(count, values));
  if (column.float32) summary.check_float32(count, values);
  rows += count;
}

void PendingDataset::choose_type(detail::Communicator& comm, std::uint64_t all_rows) {
  const bool is_text = column.kind == Kind::text || (summary.kinds & bit(Kind::text)) != 0;
  if (is_text && ((summary.kinds & number_kinds) != 0 || column.read_numbers)) {
    summary.longest_text = comm.max(longest_cell_text(*this));
    column.read_numbers = nullptr;
  }
  cells.emplace(column, summary, all_rows);
}

void PendingDataset::Reader::read(char* into, std::size_t count) {
  while (count != 0) {
    if (row_ == rows_) {
      row_ = 0;
      rows_ = batches_.next();
      values_ = to_store(dataset_.column, rows_, batches_.column());
    }
    const std::size_t taken = std::min(count, rows_ - row_);
    dataset_.cells->store(values_, row_, taken, into);
    into += taken * dataset_.cells->bytes;
    row_ += taken;
    count -= taken;
  }
}

}  // namespace fanin::io::output
