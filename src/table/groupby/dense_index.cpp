#include "table/groupby/dense_index.hpp"

#include <numeric>

#include "table/groupby/place_kernels.hpp"

namespace fanin::table {
namespace {

using io::Encoding;

// From these mean lengths up, a vector loop over each run is faster than an update for each row.
constexpr std::size_t least_same_run = 12;
constexpr std::size_t least_ascending_run = 8;

bool varies_by_row(const io::Column& key) {
  return key.encoding == Encoding::flat || key.encoding == Encoding::dictionary;
}

}  // namespace

void BatchGroups::expand(std::size_t first_row, std::span<Group> into) const {
  Group* groups = into.data();
  if (runs.empty()) {
#pragma omp simd
    for (std::size_t i = 0; i < into.size(); ++i) groups[i] = base + by_row[first_row + i];
    return;
  }
  const GroupRun* run =
      &*std::ranges::upper_bound(runs, first_row, {}, [](GroupRun each) { return each.row + each.rows; });
  const Group step = ascending ? 1 : 0;
  for (std::size_t row = first_row, end = first_row + into.size(); row < end; ++run) {
    const auto count = static_cast<Group>(std::min<std::size_t>(end, run->row + run->rows) - row);
    const Group first = base + run->first + step * (row - run->row);
#pragma omp simd
    for (Group i = 0; i < count; ++i) groups[i] = first + (i & -step);
    groups += count;
    row += count;
  }
}

std::size_t DenseIndex::bytes() const {
  std::size_t total = 0;
  for (const KeyAxis& axis : axes_) total += axis.bytes();
  return total;
}

void DenseIndex::clear(bool by_value) {
  by_value_ &= by_value;
  axes_.clear();
  set_layout({});
}

void DenseIndex::freeze() {
  for (KeyAxis& axis : axes_) axis.freeze();
}

bool DenseIndex::suits(const io::Batch& batch) const {
  const std::span keys = batch.columns.first(keys_);
  const auto is_quick = [&](const io::Column& key) {
    const bool by_value =
        axes_.empty() ? by_value_ : axes_[&key - keys.data()].coding() == KeyAxis::Coding::integers;
    return key.encoding != Encoding::flat || key.stamp != 0 || (by_value && key.all(io::Kind::integer));
  };
  // One key that must be looked up in each row is still less work than all of them together.
  const auto slow = std::ssize(keys) - std::ranges::count_if(keys, is_quick);
  return slow == 0 || (slow == 1 && keys_ > 1) ||
         (!by_value_ && keys_ == 1 && keys[0].all(io::Kind::integer));
}

/// Chooses each key's coding, and orders the axes as the rows run through them.
void DenseIndex::start(const io::Batch& batch) {
  std::vector<std::pair<int, std::size_t>> speeds;
  for (const io::Column& key : batch.columns.first(keys_)) {
    bool by_value = by_value_ && varies_by_row(key) && key.all(io::Kind::integer);
    if (by_value && key.encoding == Encoding::dictionary) {
      // Such as the edges of bins, which are evenly spaced but no neighbours.
      const auto [least, greatest] = integer_bounds(key, key.dictionary_size);
      by_value = io::Int128{greatest} - least < io::Int128{key.dictionary_size} * 3 / 2;
    }
    axes_.emplace_back(by_value ? KeyAxis::Coding::integers : KeyAxis::Coding::dictionary);
    std::size_t changes = 0;
    if (key.encoding == Encoding::runs || key.encoding == Encoding::cycle) {
      io::ColumnFlattener flatten;
      const std::size_t count = std::min(detail::batch_rows, batch.entries(key));
      const io::Column entries = flatten(io::entries_of(key), {}, 0, count);
      for (std::size_t i = 1; i < count; ++i) changes += entries[i] != entries[i - 1] ? 1 : 0;
    }
    speeds.emplace_back(
        varies_by_row(key) ? static_cast<int>(Encoding::dictionary) : static_cast<int>(key.encoding),
        changes);
  }
  order_.resize(keys_);
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_sort(order_, {}, [&](std::size_t key) { return speeds[key]; });
  by_code_.resize(keys_);
}

void DenseIndex::find_runs_in_keys() {
  const auto varies = [](const io::Column& key) { return key.encoding != Encoding::constant; };
  if (std::ranges::count_if(columns_, varies) != 1) return;
  io::Column& key = *std::ranges::find_if(columns_, varies);
  if (key.encoding != Encoding::flat || key.stamp != 0 || !key.all(io::Kind::integer) ||
      !find_run_ends(key, rows_, least_same_run, run_ends_))
    return;
  run_values_.clear();
  io::with_integers(key, [&](const auto* numbers) {
    for (const std::uint32_t end : run_ends_) run_values_.push_back({.integer = numbers[end - 1]});
  });
  key = {.present = key.present, .numbers = run_values_.data(), .encoding = Encoding::runs};
  batch_runs_ = {run_ends_};
}

bool DenseIndex::take(const io::Batch& batch) {
  if (axes_.size() != keys_) start(batch);
  rows_ = batch.rows;
  batch_runs_ = batch.runs;
  columns_.assign(batch.columns.begin(), batch.columns.begin() + keys_);
  find_runs_in_keys();
  // Sparse integers are worth a dictionary only if they come in runs.
  if (!by_value_ && keys_ == 1 && columns_[0].encoding == Encoding::flat && columns_[0].stamp == 0)
    return false;
  const io::Batch keys{rows_, columns_, batch.origin, batch_runs_};
  for (std::size_t key = 0; key < keys_; ++key) {
    if (!axes_[key].take(columns_[key], keys.entries(columns_[key]))) return false;
  }
  return true;
}

bool DenseIndex::fits() const {
  return layout_.places() > 0 && std::ranges::all_of(order_, [&](std::size_t key) {
           return layout_.range(key).contains(axes_[key].range());
         });
}

std::optional<DenseLayout> DenseIndex::larger_layout(std::uint64_t most_places) const {
  std::vector<CodeRange> needed;
  for (std::size_t key = 0; key < keys_; ++key)
    needed.push_back(axes_[key].range().with(layout_.places() > 0 ? layout_.range(key) : CodeRange()));
  auto least = DenseLayout::of(needed, order_, most_places);
  if (!least || least->extends(layout_)) return least;

  // The groups must move. So that this is rare, an axis that has grown gets room for half as much again.
  for (std::size_t key = 0; key < keys_; ++key) {
    const CodeRange& old = layout_.range(key);
    const auto room = static_cast<std::int64_t>(old.count / 2);
    CodeRange wanted = old;
    if (needed[key].first < old.first && old.first >= INT64_MIN + room)
      wanted = wanted.with({old.first - room, 1});
    if (needed[key].end() > old.end() && key != order_.front()) wanted.count += room;
    needed[key] = needed[key].with(wanted);
  }
  return DenseLayout::of(needed, order_, most_places);
}

void DenseIndex::set_layout(DenseLayout layout) {
  stamp_ = 0;
  for (auto& [offsets, stamp] : by_code_) stamp = 0;
  layout_ = std::move(layout);
}

std::span<const Group> DenseIndex::offsets(Encoding encoding, std::vector<Group>& into) const {
  into.clear();
  for (std::size_t key = 0; key < keys_; ++key) {
    if (columns_[key].encoding != encoding) continue;
    into.resize(encoding == Encoding::runs    ? batch_runs_.ends.size()
                : encoding == Encoding::cycle ? batch_runs_.length
                                              : 1);
    axes_[key].add_offsets(columns_[key], layout_.range(key).first, layout_.stride(key), into);
  }
  return into;
}

std::uint64_t DenseIndex::stamp_of_keys() const {
  std::uint64_t stamp = rows_ << 32 | batch_runs_.length;
  for (const io::Column& key : columns_) {
    if (key.encoding == Encoding::dictionary || (key.encoding == Encoding::runs && batch_runs_.length == 0))
      return 0;
    stamp = io::joint_stamp(stamp, static_cast<unsigned>(key.encoding) + 1);
    if (key.encoding != Encoding::constant) stamp = io::joint_stamp(stamp, key.stamp);
  }
  return stamp;
}

BatchGroups DenseIndex::locate() {
  if (const std::uint64_t stamp = stamp_of_keys(); std::exchange(stamp_, stamp) != stamp || stamp == 0)
    locate_varying_keys();
  const std::span base = offsets(Encoding::constant, by_run_);
  return {base.empty() ? 0 : base.front(), runs_, ascending_, by_row_.data()};
}

void DenseIndex::locate_varying_keys() {
  const std::span by_run = offsets(Encoding::runs, by_run_);
  const std::span in_cycle = offsets(Encoding::cycle, in_cycle_);
  runs_.clear();
  ascending_ = false;
  if (std::ranges::none_of(columns_, varies_by_row) && list_runs(by_run, in_cycle)) return;

  by_row_.resize(rows_);
  Group* places = by_row_.data();
  if (by_run.empty() && in_cycle.empty()) std::memset(places, 0, rows_ * sizeof(Group));
  for (std::size_t run = 0, row = 0; run < batch_runs_.ends.size() && by_run.size() + in_cycle.size() > 0;
       ++run) {
    const std::size_t count = batch_runs_.ends[run] - row;
    const Group offset = by_run.empty() ? 0 : by_run[run];
    if (in_cycle.empty()) {
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i) places[row + i] = offset;
    } else {
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i) places[row + i] = offset + in_cycle[i];
    }
    row += count;
  }
  for (std::size_t key = 0; key < keys_; ++key) {
    const io::Column& column = columns_[key];
    const auto add_offsets = [&](std::span<Group> into) {
      axes_[key].add_offsets(column, layout_.range(key).first, layout_.stride(key), into);
    };
    if (column.encoding == Encoding::flat) add_offsets(by_row_);
    if (column.encoding != Encoding::dictionary) continue;
    auto& [by_code, stamp] = by_code_[key];
    if (std::exchange(stamp, column.stamp) != column.stamp || stamp == 0) {
      by_code.assign(column.dictionary_size, 0);
      add_offsets(by_code);
    }
    add_looked_up(column.codes, by_code.data(), by_row_);
  }
  runs_.clear();
  ascending_ = false;
  if (!find_run_ends(io::packed_column(places, false), rows_, least_same_run, ends_)) return;
  std::uint32_t row = 0;
  for (const std::uint32_t end : ends_) {
    runs_.push_back({row, end - row, places[row]});
    row = end;
  }
}

/// Returns false if the runs would be short.
bool DenseIndex::list_runs(std::span<const Group> by_run, std::span<const Group> in_cycle) {
  if (in_cycle.empty()) {
    if (by_run.empty()) return add_run(rows_, 0), true;
    // A grid's runs have one row each if it ends in an axis of length 1.
    ascending_ = by_run.size() == rows_;
    for (std::size_t run = 0, row = 0; run < by_run.size(); row = batch_runs_.ends[run++])
      add_run(batch_runs_.ends[run] - row, by_run[run]);
  } else {
    std::size_t same = 0;
    for (std::size_t i = 1; i < in_cycle.size(); ++i) same += in_cycle[i] == in_cycle[i - 1] ? 1 : 0;
    ascending_ = 2 * same < in_cycle.size();
    for (const Group offset : in_cycle) add_run(1, offset);
    const std::vector<GroupRun> of_cycle = std::exchange(runs_, {});
    if (of_cycle.size() > 1 && of_cycle.size() * least_ascending_run > in_cycle.size()) return false;
    for (std::size_t run = 0; run < batch_runs_.ends.size(); ++run) {
      for (const GroupRun& part : of_cycle)
        add_run(part.rows, part.first + (by_run.empty() ? 0 : by_run[run]));
    }
  }
  return runs_.size() == 1 || runs_.size() * (ascending_ ? least_ascending_run : least_same_run) <= rows_;
}

void DenseIndex::add_run(std::size_t rows, Group first) {
  if (runs_.empty()) return runs_.push_back({0, static_cast<std::uint32_t>(rows), first});
  GroupRun& last = runs_.back();
  if (first == last.first + (ascending_ ? last.rows : 0)) {
    last.rows += rows;
  } else {
    runs_.push_back({last.row + last.rows, static_cast<std::uint32_t>(rows), first});
  }
}

}  // namespace fanin::table
