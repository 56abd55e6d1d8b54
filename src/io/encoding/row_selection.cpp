#include "io/encoding/row_selection.hpp"

#include <numeric>

#include "io/encoding/packed_numbers.hpp"

namespace fanin::io {
namespace {

/// From this mean length up, ranges are copied faster whole than item by item.
constexpr std::size_t long_range = 16;

}  // namespace

void RowSelection::Positions::clear() {
  ranges.clear();
  list.clear();
  count = 0;
}

void RowSelection::Positions::add(std::size_t first, std::size_t size) {
  count += size;
  if (!ranges.empty() && ranges.back().first + ranges.back().count == first) {
    ranges.back().count += size;
  } else {
    ranges.push_back({static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(size)});
  }
}

void RowSelection::Positions::settle() {
  if (ranges.size() * long_range <= count || ranges.size() <= 1) return;
  list.resize(count);
  auto next = list.begin();
  for (const auto [first, size] : ranges) std::iota(next, next + size, first), next += size;
  ranges.clear();
}

template <class T>
const T* RowSelection::Positions::gather(const T* items, detail::ByteBuffer& into) const {
  if (ranges.size() == 1) return items + ranges.front().first;
  into.resize(count * sizeof(T));
  T* next = reinterpret_cast<T*>(into.data());
  for (const auto [first, size] : ranges) next = std::copy_n(items + first, size, next);
  const std::uint32_t* positions = list.data();
  const std::size_t listed = list.size();
#pragma GCC unroll 4
  for (std::size_t i = 0; i < listed; ++i) next[i] = items[positions[i]];
  return reinterpret_cast<const T*>(into.data());
}

Column RowSelection::Positions::gather(const Column& column, Buffers& buffers) const {
  Column result = column;
  if (uses_kinds(column)) result.kinds = gather(column.kinds, buffers.kinds);
  if (column.width != Width::none) {
    result.packed = with_numbers(
        column, [&](const auto* numbers) -> const void* { return gather(numbers, buffers.numbers); });
  } else if (column.may_hold(Kind::integer) || column.may_hold(Kind::real)) {
    result.numbers = gather(column.numbers, buffers.numbers);
  }
  if (column.may_hold(Kind::wide)) result.wides = gather(column.wides, buffers.wides);
  if (column.may_hold(Kind::text)) result.texts = gather(column.texts, buffers.texts);
  return result;
}

void RowSelection::find_true(const Column& column, const Runs& runs, std::size_t count, Positions& found) {
  found.clear();
  std::vector<std::uint32_t>& list = found.list;
  list.resize(count);
  for (std::size_t first = 0; first < count; first += batch_rows) {
    const std::size_t rows = std::min(batch_rows, count - first);
    found.count +=
        find_true_rows(flatten_(column, runs, first, rows), rows, first, list.data() + found.count);
  }
  list.resize(found.count);
  // Runs and cycles are walked by their ranges. For rows, those pay only if the choice is used again.
  if (&found == &chosen_rows_ && stamp_ == 0 && count > 1) return;
  found.count = 0;
  for (const std::uint32_t position : list) found.add(position, 1);
  list.clear();
}

void RowSelection::choose(const Batch& batch, const Column& condition) {
  input = &batch.origin;
  const bool regular = batch.runs.length != 0 || batch.runs.ends.empty();
  const std::uint64_t stamp =
      regular && condition.encoding != Encoding::dictionary
          ? joint_stamp(condition.stamp, batch.rows << 32 | std::uint64_t{batch.runs.length} << 3 |
                                             static_cast<unsigned>(condition.encoding))
          : 0;
  if (std::exchange(stamp_, stamp) == stamp && stamp != 0) return;

  encoding_ = condition.encoding;
  input_run_length_ = batch.runs.length;
  cycle_codes_.clear();
  run_ends_.clear();
  chosen_rows_.clear();
  if (encoding_ == Encoding::runs) {
    find_true(entries_of(condition), {}, batch.runs.ends.size(), chosen_runs_);
    choose_runs(batch.runs);
  } else if (encoding_ == Encoding::cycle) {
    find_true(entries_of(condition), {}, batch.runs.length, chosen_in_cycle_);
    choose_in_cycle(batch.runs);
  } else {
    if (encoding_ != Encoding::constant) {
      find_true(condition, batch.runs, batch.rows, chosen_rows_);
    } else if (find_true(entries_of(condition), {}, 1, chosen_rows_); chosen_rows_.count == 1) {
      chosen_rows_.add(1, batch.rows - 1);
    }
    shorten_runs(batch.runs);
  }
  chosen_rows_.settle();
  rows_ = chosen_rows_.count;
}

void RowSelection::choose_runs(const Runs& runs) {
  run_length_ = runs.length;
  for (const auto [first, count] : chosen_runs_.ranges) {
    for (std::size_t run = first; run < first + count; ++run) {
      const std::size_t start = run == 0 ? 0 : runs.ends[run - 1];
      chosen_rows_.add(start, runs.ends[run] - start);
      run_ends_.push_back(chosen_rows_.count);
    }
  }
}

void RowSelection::choose_in_cycle(const Runs& runs) {
  run_length_ = chosen_in_cycle_.count;
  chosen_runs_.clear();
  chosen_runs_.add(0, runs.ends.size());
  for (const std::size_t end : runs.ends) {
    for (const auto [first, count] : chosen_in_cycle_.ranges)
      chosen_rows_.add(end - runs.length + first, count);
    run_ends_.push_back(chosen_rows_.count);
  }
}

void RowSelection::shorten_runs(const Runs& runs) {
  run_length_ = 0;
  chosen_runs_.clear();
  auto range = chosen_rows_.ranges.begin();
  std::size_t in_earlier_ranges = 0;
  for (std::size_t run = 0; run < runs.ends.size(); ++run) {
    const std::size_t end = runs.ends[run];
    for (; range != chosen_rows_.ranges.end() && range->first + range->count <= end; ++range)
      in_earlier_ranges += range->count;
    const std::size_t before =
        in_earlier_ranges +
        (range != chosen_rows_.ranges.end() && range->first < end ? end - range->first : 0) +
        (std::ranges::lower_bound(chosen_rows_.list, end) - chosen_rows_.list.begin());
    if (before == (run_ends_.empty() ? 0 : run_ends_.back())) continue;
    chosen_runs_.add(run, 1);
    run_ends_.push_back(before);
  }
}

Column RowSelection::take(const Column& column, Buffers& buffers) const {
  Column result = column;
  if (column.encoding == Encoding::constant ||
      (column.encoding == Encoding::cycle && encoding_ == Encoding::runs))
    return result;
  if (column.encoding == Encoding::dictionary) {
    result.codes = chosen_rows_.gather(column.codes, buffers.codes);
    return result;
  }
  if (column.encoding == Encoding::cycle && encoding_ != Encoding::cycle) {
    if (cycle_codes_.empty()) {
      cycle_codes_ = chosen_rows_.list;
      for (const auto [first, count] : chosen_rows_.ranges) {
        cycle_codes_.resize(cycle_codes_.size() + count);
        std::iota(cycle_codes_.end() - count, cycle_codes_.end(), first);
      }
      std::uint32_t run_start = 0;
      for (std::uint32_t& code : cycle_codes_) {
        if (code - run_start >= input_run_length_) run_start = code - code % input_run_length_;
        code -= run_start;
      }
    }
    result.encoding = Encoding::dictionary;
    result.dictionary_size = input_run_length_;
    result.codes = cycle_codes_.data();
    return result;
  }

  const Positions& positions = column.encoding == Encoding::runs    ? chosen_runs_
                               : column.encoding == Encoding::cycle ? chosen_in_cycle_
                                                                    : chosen_rows_;
  const std::uint64_t stamp =
      joint_stamp(column.stamp, joint_stamp(stamp_, static_cast<unsigned>(column.encoding) + 1));
  const bool owns_all = positions.ranges.size() != 1 && !column.may_hold(Kind::text);
  if (stamp == 0 || stamp != buffers.kept.stamp || !owns_all)
    buffers.kept = positions.gather(column, buffers);
  buffers.kept.stamp = stamp;
  buffers.kept.float32 = column.float32;
  return buffers.kept;
}

std::string RowSelection::locate(std::size_t row) const {
  for (const auto [first, count] : chosen_rows_.ranges) {
    if (row < count) return input->locate(first + row);
    row -= count;
  }
  return input->locate(chosen_rows_.list[row]);
}

}  // namespace fanin::io
