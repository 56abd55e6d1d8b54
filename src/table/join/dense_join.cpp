#include "table/join/dense_join.hpp"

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
  if (!keeps_all && right_.spec().kind == JoinKind::lookup) return false;  // The message comes from there.
  if (!keeps_all && selection_.rows() == 0) return true;

  outputs_.clear();
  selected_.resize(right_.spec().outputs.size());
  for (const auto& [left_column, right_column] : right_.spec().outputs) {
    const io::Column& column = left_column ? left.columns[*left_column] : columns_[*right_column].column;
    outputs_.push_back(keeps_all ? column : selection_.take(column, selected_[outputs_.size()]));
  }
  visit(keeps_all ? joined.with(outputs_) : selection_.batch(outputs_));
  return true;
}

bool DenseJoin::build(const io::Batch& left, std::size_t most_bytes) {
  const JoinSpec& spec = right_.spec();
  const std::size_t rows = right_.keys().size();
  const std::size_t width = spec.right_width - spec.keys();
  // The left side's keys come first, so that the axes have the order in which it runs through them.
  if (!right_.has_unique_keys() || rows == 0 || !index_.take(left) ||
      !take_right_keys(left.origin, [](std::size_t, std::size_t) {}))
    return false;
  constexpr std::size_t entry_bytes = 32;
  const std::size_t most_places =
      std::min(4 * rows + 4096, most_bytes / (sizeof(Group) + (width + 1) * entry_bytes));
  std::optional<DenseLayout> layout = index_.larger_layout(most_places);
  if (!layout || index_.bytes() > most_bytes) return false;
  index_.set_layout(std::move(*layout));
  index_.freeze();

  std::vector<std::uint32_t> row_of_place(index_.layout().places());
  take_right_keys(left.origin, [&](std::size_t first, std::size_t count) {
    index_.locate();
    const Group* places = index_.places();
    for (std::size_t i = 0; i < count; ++i)
      row_of_place[places[i]] = static_cast<std::uint32_t>(first + i + 1);
  });
  store_columns(row_of_place);
  return true;
}

bool DenseJoin::take_right_keys(const io::Origin& origin,
                                detail::FunctionRef<void(std::size_t, std::size_t)> taken) {
  const std::size_t keys = right_.spec().keys();
  PackedRows packed(keys);
  std::vector<io::ColumnBuffer> buffers(keys);
  std::vector<io::Column> columns(keys);
  for (std::size_t first = 0; first < right_.keys().size(); first += detail::batch_rows) {
    const std::size_t count = std::min(detail::batch_rows, right_.keys().size() - first);
    right_.keys().copy_keys(first, count, packed);
    for (std::size_t key = 0; key < keys; ++key) {
      unpack_column(packed.row(0) + key, keys, count, buffers[key]);
      columns[key] = buffers[key].view();
      if (columns[key].may_hold(io::Kind::missing) && !right_.spec().missing_keys_match) return false;
    }
    if (!index_.take({count, columns, origin})) return false;
    taken(first, count);
  }
  return true;
}

void DenseJoin::store_columns(std::span<const std::uint32_t> row_of_place) {
  const JoinSpec& spec = right_.spec();
  const std::size_t width = spec.right_width - spec.keys();
  const bool keeps_matched = spec.kind != JoinKind::anti;
  drops_rows_ = spec.kind != JoinKind::left && (!keeps_matched || right_.keys().size() < row_of_place.size());
  columns_.resize(width + (drops_rows_ ? 1 : 0));
  PackedRows packed(1);
  io::ColumnBuffer buffer;
  for (std::size_t first = 0; first < row_of_place.size(); first += detail::batch_rows) {
    const std::span rows =
        row_of_place.subspan(first, std::min(detail::batch_rows, row_of_place.size() - first));
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      for (std::size_t i = 0; i < rows.size(); ++i) {
        packed.at(i, 0) = column < width ? right_.values(rows[i])[column]
                                         : PackedValue::of_integer((rows[i] != 0) == keeps_matched ? 1 : 0);
      }
      unpack_column(packed.row(0), 1, rows.size(), buffer);
      columns_[column].by_place.append(buffer.view(), rows.size());
    }
  }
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
