#include "table/join/dense_join.hpp"

#include "table/groupby/place_kernels.hpp"
#include "table/join/join_buckets.hpp"

namespace fanin::table {

using io::Encoding;

bool DenseJoin::probe(const io::Batch& left, std::size_t budget, VisitBatch visit) {
  if (stage_ == Stage::unsuitable || left.is_plain() || !index_.suits(left)) return false;
  if (stage_ == Stage::unbuilt) {
    stage_ = build(left, budget / 4) ? Stage::built : Stage::unsuitable;
    if (stage_ == Stage::unsuitable) return index_.clear(), false;
  }
  if (!index_.take(left)) return false;
  const io::Batch joined{left.rows, {}, left.origin, find_columns(left)};
  if (drops_rows_) selection_.choose(joined, columns_.back().column);
  const bool keeps_all = !drops_rows_ || selection_.rows() == left.rows;
  if (!keeps_all && spec_.kind == JoinKind::lookup) return false;  // The message comes from there.
  if (!keeps_all && selection_.rows() == 0) return true;

  outputs_.clear();
  selected_.resize(spec_.outputs.size());
  for (const auto& [left_column, right_column, float32] : spec_.outputs) {
    const io::Column& column = left_column ? left.columns[*left_column] : columns_[*right_column].column;
    outputs_.push_back(keeps_all ? column : selection_.take(column, selected_[outputs_.size()]));
    if (!left_column) outputs_.back().float32 = float32;
  }
  visit(keeps_all ? joined.with(outputs_) : selection_.batch(outputs_));
  return true;
}

std::size_t DenseJoin::bytes() const {
  std::size_t total = index_.bytes();
  for (const RightColumn& column : columns_) total += column.by_place.bytes();
  return total;
}

bool DenseJoin::build(const io::Batch& left, std::size_t most_bytes) {
  std::vector<io::ColumnStore> by_row(spec_.right_width - spec_.keys());
  std::vector<std::vector<Group>> codes(spec_.keys());
  // The left side's keys come first, so that the axes have the order in which it runs through them.
  if (codes.empty() || !index_.take(left) || !read_right_side(by_row, codes)) return false;
  const std::size_t rows = codes.front().size();
  constexpr std::size_t entry_bytes = 32;
  std::optional<DenseLayout> layout = index_.larger_layout(
      std::min(4 * rows + 4096, most_bytes / (sizeof(Group) + (by_row.size() + 1) * entry_bytes)));
  if (!layout || index_.bytes() > most_bytes) return false;

  std::vector<Group> places(rows);
  for (std::size_t key = 0; key < codes.size(); ++key)
    add_scaled(io::packed_column(codes[key].data(), false), layout->range(key).first, layout->stride(key),
               places);
  std::vector<std::uint32_t> row_of_place(layout->places());
  for (std::uint32_t row = 0; row < rows; ++row) {
    if (std::exchange(row_of_place[places[row]], row + 1) != 0) return false;  // A key repeats.
  }
  index_.set_layout(std::move(*layout));
  index_.freeze();
  store_columns(by_row, row_of_place, rows);
  return true;
}

bool DenseJoin::read_right_side(std::span<io::ColumnStore> by_row, std::span<std::vector<Group>> codes) {
  PackedRows packed(spec_.right_width);
  std::vector<io::ColumnBuffer> buffers(spec_.right_width);
  std::vector<io::Column> columns(spec_.right_width);
  std::vector<bool> is_float32(spec_.right_width);
  for (const JoinSpec::Output& output : spec_.outputs) {
    if (output.right) is_float32[spec_.keys() + *output.right] = output.float32;
  }
  for (io::ColumnStore& store : by_row) store.append(io::Value());
  for (const detail::ByteBuffer& records : records_) {
    for (detail::ByteReader block(records.view()); !block.done();) {
      const std::size_t rows = decode_rows(block, packed, nullptr);
      for (std::size_t i = 0; i < columns.size(); ++i) {
        const std::size_t float32_rows = unpack_column(packed.row(0) + i, packed.width(), rows, buffers[i]);
        // Values of another width than their column's must be told apart row by row.
        if (float32_rows != (is_float32[i] ? rows : 0)) return false;
        columns[i] = buffers[i].view();
        if (i >= codes.size()) by_row[i - codes.size()].append(columns[i], rows);
      }
      if (!index_.take_flat(columns, rows, codes)) return false;
    }
  }
  return true;
}

void DenseJoin::store_columns(std::span<const io::ColumnStore> by_row,
                              std::span<const std::uint32_t> row_of_place, std::size_t rows) {
  const bool keeps_matched = spec_.kind != JoinKind::anti;
  drops_rows_ = spec_.kind != JoinKind::left && (!keeps_matched || rows < row_of_place.size());
  columns_.resize(by_row.size() + (drops_rows_ ? 1 : 0));
  for (std::size_t i = 0; i < by_row.size(); ++i)
    columns_[i].by_place.append_rows(by_row[i].dictionary(row_of_place.data()), row_of_place.size());
  for (std::size_t place = 0; place < row_of_place.size() && drops_rows_; ++place)
    columns_.back().by_place.append(std::int64_t{(row_of_place[place] != 0) == keeps_matched ? 1 : 0});
}

io::Runs DenseJoin::find_columns(const io::Batch& left) {
  const BatchGroups groups = index_.locate();
  // The result varies as its keys do.
  Encoding encoding = Encoding::constant;
  for (const io::Column& key : index_.keys()) {
    if (key.encoding != Encoding::constant)
      encoding = encoding == Encoding::constant || encoding == key.encoding ? key.encoding : Encoding::flat;
  }
  const bool has_other_runs = !left.runs.ends.empty() && index_.runs().ends.data() != left.runs.ends.data();
  if (encoding == Encoding::dictionary || has_other_runs) encoding = Encoding::flat;
  const io::Runs runs = encoding == Encoding::runs ? index_.runs() : left.runs;
  const std::uint64_t stamp = io::joint_stamp(index_.stamp(), groups.base + std::uint64_t{1});
  if (std::exchange(stamp_, stamp) == stamp && stamp != 0) return runs;

  const std::size_t entries = io::Batch{left.rows, {}, left.origin, runs}.entries({.encoding = encoding});
  // A single ascending run needs no copy. If it has several lines, they are a cycle.
  const bool is_slice = encoding == Encoding::flat && groups.ascending && groups.runs.size() == 1;
  const Group* places = encoding == Encoding::constant ? &groups.base : is_slice ? nullptr : index_.places();
  if (encoding == Encoding::runs) {
    run_places_.clear();
    for (const std::uint32_t end : runs.ends) run_places_.push_back(places[end - 1]);
    places = run_places_.data();
  }

  for (auto& [by_place, gathered, column] : columns_) {
    column = by_place.dictionary(places);
    const std::uint64_t all_entries = column.stamp;
    if (is_slice) {
      const GroupRun& run = groups.runs.front();
      column = io::entries_of(column, groups.base + run.first);
      column.encoding = run.lines > 1 ? Encoding::cycle : Encoding::flat;
      column.stamp = io::joint_stamp(all_entries, std::uint64_t{run.rows} << 32 | (groups.base + run.first));
    } else if (encoding != Encoding::flat || stamp != 0) {
      gathered.clear();
      gathered.append_rows(column, entries);
      column = io::encoded_like({.encoding = encoding}, gathered.view());
      column.stamp = io::joint_stamp(all_entries, stamp);
    }
  }
  return runs;
}

}  // namespace fanin::table
