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

bool DenseIndex::take_flat(std::span<const io::Column> keys, std::size_t rows,
                           std::span<std::vector<Group>> codes) {
  for (std::size_t key = 0; key < keys_; ++key) {
    if (!axes_[key].take(keys[key], rows)) return false;
    codes[key].resize(codes[key].size() + rows);
    axes_[key].add_offsets(keys[key], 0, 1, std::span(codes[key]).last(rows));
  }
  return true;
}

bool DenseIndex::fits() const {
  return layout_.places() > 0 && std::ranges::all_of(order_, [&](std::size_t key) {
           return layout_.range(key).contains(axes_[key].range());
         });
}

std::optional<DenseLayout> DenseIndex::larger_layout(std::uint64_t most_places, bool will_grow) const {
  std::vector<CodeRange> needed;
  for (std::size_t key = 0; key < keys_; ++key)
    needed.push_back(axes_[key].range().with(layout_.places() > 0 ? layout_.range(key) : CodeRange()));
  // The first batch of random integers falls a little short of their range.
  for (std::size_t key = 0; key < keys_ && will_grow && layout_.places() == 0; ++key) {
    const auto room = static_cast<std::int64_t>(std::min(needed[key].count, DenseLayout::most_places) / 256);
    if (axes_[key].coding() == KeyAxis::Coding::integers && needed[key].first >= INT64_MIN + room)
      needed[key] = needed[key].with({needed[key].first - room, 1});
  }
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
  if (layout.places() == 0 || !layout.extends(layout_)) {
    stamp_ = cycle_stamp_ = 0;
    for (CodeOffsets& offsets : by_code_) offsets.stamp = 0;
  }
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
  const std::span base = offsets(Encoding::constant, by_run_);
  base_ = base.empty() ? 0 : base.front();
  if (const std::uint64_t stamp = stamp_of_keys(); std::exchange(stamp_, stamp) != stamp || stamp == 0)
    locate_varying_keys();
  return {
      base_, runs_, ascending_,
      in_cycle_.empty() ? runs_.size() : batch_runs_.ends.size() * (cycle_repeats_ ? cycle_runs_.size() : 1)};
}

const Group* DenseIndex::places() {
  if (!base_in_rows_) {
    by_row_.resize(rows_);
    const Group steps = ascending_ ? UINT32_MAX : 0;
    each_line(runs_, batch_runs_, [&](std::size_t row, Group rows, Group first) {
      Group* places = by_row_.data() + row;
#pragma omp simd
      for (Group i = 0; i < rows; ++i) places[i] = first + (i & steps);
    });
  }
  if (const Group shift = base_ - std::exchange(base_in_rows_, base_).value_or(0); shift != 0) {
    Group* places = by_row_.data();
#pragma omp simd
    for (std::size_t row = 0; row < rows_; ++row) places[row] += shift;
  }
  return by_row_.data();
}

std::span<const Group> DenseIndex::locate_cycle() {
  std::uint64_t stamp = batch_runs_.length + 1;
  for (const io::Column& key : columns_)
    stamp = io::joint_stamp(stamp, key.encoding == Encoding::cycle ? key.stamp : 1);
  if (std::exchange(cycle_stamp_, stamp) == stamp && stamp != 0) return in_cycle_;

  offsets(Encoding::cycle, in_cycle_);
  std::size_t same = 0;
  for (std::size_t i = 1; i < in_cycle_.size(); ++i) same += in_cycle_[i] == in_cycle_[i - 1] ? 1 : 0;
  ascending_ = cycle_ascends_ = 2 * same < in_cycle_.size();
  runs_.clear();
  for (std::size_t i = 0; i < in_cycle_.size(); ++i) add_run(i, 1, in_cycle_[i]);
  std::ranges::stable_sort(runs_, {}, &GroupRun::first);
  const auto overlap = [](const GroupRun& run, const GroupRun& next) {
    return run.first + run.rows > next.first;
  };
  cycle_repeats_ = std::ranges::adjacent_find(runs_, overlap) != runs_.end();
  cycle_runs_.swap(runs_);
  return in_cycle_;
}

void DenseIndex::locate_varying_keys() {
  const std::span by_run = offsets(Encoding::runs, by_run_);
  const std::span<const Group> in_cycle = locate_cycle();
  runs_.clear();
  ascending_ = false;
  base_in_rows_.reset();
  if (std::ranges::none_of(columns_, varies_by_row) && list_runs(by_run, in_cycle)) return;

  base_in_rows_ = 0;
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
    auto& [by_code, stamp, evenly_spaced] = by_code_[key];
    if (std::exchange(stamp, column.stamp) != column.stamp || stamp == 0) {
      by_code.assign(column.dictionary_size, 0);
      add_offsets(by_code);
      const auto has_gap = [stride = layout_.stride(key)](Group offset, Group next) {
        return next - offset != stride;
      };
      evenly_spaced = std::ranges::adjacent_find(by_code, has_gap) == by_code.end();
    }
    if (evenly_spaced) {
      add_scaled(io::packed_column(column.codes, false), -std::int64_t{by_code.front() / layout_.stride(key)},
                 layout_.stride(key), by_row_);
    } else {
      add_looked_up(column.codes, by_code.data(), by_row_);
    }
  }
  runs_.clear();
  ascending_ = false;
  if (!find_run_ends(io::packed_column(places, false), rows_, least_same_run, ends_)) return;
  std::uint32_t row = 0;
  for (const std::uint32_t end : ends_) {
    runs_.push_back({row, end - row, places[row]});
    row = end;
  }
  if (stamp_ != 0) std::ranges::stable_sort(runs_, {}, &GroupRun::first);
}

/// Returns false if the runs would be short.
bool DenseIndex::list_runs(std::span<const Group> by_run, std::span<const Group> in_cycle) {
  if (in_cycle.empty()) {
    if (by_run.empty()) return add_run(0, rows_, 0), true;
    // A grid's runs have one row each if it ends in an axis of length 1.
    ascending_ = by_run.size() == rows_;
    for (std::size_t run = 0, row = 0; run < by_run.size(); row = batch_runs_.ends[run++])
      add_run(row, batch_runs_.ends[run] - row, by_run[run]);
  } else {
    ascending_ = cycle_ascends_;
    if (cycle_runs_.size() > 1 && cycle_runs_.size() * least_ascending_run > in_cycle.size()) return false;
    const auto offset_of = [&](std::size_t run) { return by_run.empty() ? 0 : by_run[run]; };
    const std::size_t count = batch_runs_.ends.size();
    for (std::size_t run = 0, lines = 1; run < count; run += lines) {
      for (lines = 1; ascending_ && run + lines < count && offset_of(run + lines) == offset_of(run);) ++lines;
      const auto row = static_cast<std::uint32_t>(run * in_cycle.size());
      const Group offset = offset_of(run);
      add_run(row + cycle_runs_[0].row, cycle_runs_[0].rows, cycle_runs_[0].first + offset, lines);
      // The cycle's other runs cannot join their neighbours, or they would be one run already.
      runs_.insert(runs_.end(), cycle_runs_.begin() + 1, cycle_runs_.end());
      for (GroupRun& part : std::span(runs_).last(cycle_runs_.size() - 1)) {
        part.row += row;
        part.first += offset;
        part.lines = static_cast<std::uint32_t>(lines);
      }
    }
  }
  return runs_.size() == 1 || runs_.size() * (ascending_ ? least_ascending_run : least_same_run) <= rows_;
}

void DenseIndex::add_run(std::size_t row, std::size_t rows, Group first, std::size_t lines) {
  GroupRun* last = runs_.empty() ? nullptr : &runs_.back();
  if (last != nullptr && lines == 1 && last->lines == 1 && row == last->row + last->rows &&
      first == last->first + (ascending_ ? last->rows : 0)) {
    last->rows += rows;
  } else {
    runs_.push_back({static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(rows), first,
                     static_cast<std::uint32_t>(lines)});
  }
}

}  // namespace fanin::table
