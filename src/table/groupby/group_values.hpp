#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <vector>

#include "table/groupby/padded_items.hpp"
#include "table/groupby/state.hpp"

namespace fanin::table {

/// Every value of every group: first as they come, and after `sort` by group.
template <class Value>
class GroupValues {
 public:
  std::size_t size() const { return singles_.size() + in_runs_.size() + in_ranges_.size(); }
  /// With the copy that `sort` makes.
  std::size_t bytes() const {
    return 2 * (size() * sizeof(Value) + ranges_.size() * sizeof(Range)) + groups_.size() * sizeof(Group) +
           runs_.size() * sizeof(Run);
  }
  void clear() {
    singles_.clear();
    groups_.clear();
    in_runs_.clear();
    runs_.clear();
    in_ranges_.clear();
    ranges_.clear();
  }

  // The caller fills in the values that these three add.

  /// Adds one value to each of these groups.
  Value* add_to_each(std::span<const Group> groups) {
    std::ranges::copy(groups, groups_.extend(groups.size()));
    return singles_.extend(groups.size());
  }
  /// Adds `count` values to one group.
  Value* add_to_one(Group group, std::size_t count) {
    *runs_.extend(1) = {group, static_cast<std::uint32_t>(count)};
    return in_runs_.extend(count);
  }
  /// Adds one value to each of `count` groups from `first` on. NaN stands for none.
  Value* add_to_range(Group first, std::size_t count) {
    for (std::size_t done = 0; done < count;) {
      const auto start = static_cast<Group>(first + done);
      const std::size_t part = std::min(count - done, tile_groups - start % tile_groups);
      *ranges_.extend(1) = {in_ranges_.size() + done, start, static_cast<std::uint32_t>(part)};
      done += part;
    }
    return in_ranges_.extend(count);
  }

  void sort(std::size_t groups) {
    sort_ranges(groups);
    if (singles_.empty() ? groups == 1 || in_runs_.empty() : groups == 1 && in_runs_.empty()) {
      starts_ = {0, singles_.size() + in_runs_.size()};
      by_group_ = singles_.empty() ? in_runs_.data() : singles_.data();
      return;
    }
    starts_.assign(groups + 2, 0);
    std::size_t* const counts = starts_.data() + 2;
    for (const Group group : groups_.all()) ++counts[group];
    for (const Run run : runs_.all()) counts[run.group] += run.count;
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    Value* const sorted = by_group_ = sorted_.assign(singles_.size() + in_runs_.size());
    std::size_t* const ends = starts_.data() + 1;
    const Value* from = singles_.data();
    for (const Group group : groups_.all()) {
      Value* to = sorted + ends[group]++;
      __builtin_prefetch(to + 8, 1);
      *to = *from++;
    }
    from = in_runs_.data();
    for (const Run run : runs_.all()) {
      std::copy_n(from, run.count, sorted + std::exchange(ends[run.group], ends[run.group] + run.count));
      from += run.count;
    }
  }

  /// After `sort`. The values are padded, and last until the next call. It is fastest for rising groups.
  std::span<Value> of(std::size_t group) {
    if constexpr (std::is_floating_point_v<Value>) {
      if (!ranges_.empty()) {
        if (group / tile_groups != tile_number_) load_tile(group / tile_groups);
        return {tile_starts_[group % tile_groups], tile_ends_[group % tile_groups]};
      }
    }
    return outside_ranges(group);
  }

  /// Up to `count` of a group's values, from `first` on. Sets `more` if others follow.
  std::string_view part_of(Group group, std::size_t first, std::size_t count, bool& more) {
    if (size() == 0) return {};
    const std::span all = of(group);
    const std::span left = all.subspan(std::min(first, all.size()));
    more |= left.size() > count;
    return {reinterpret_cast<const char*>(left.data()), std::min(count, left.size()) * sizeof(Value)};
  }
  /// Adds what `part_of` gave.
  void add_bytes(Group group, const char* bytes, std::size_t size) {
    if (size > 0) std::memcpy(static_cast<void*>(add_to_one(group, size / sizeof(Value))), bytes, size);
  }

 private:
  /// The values of ranges are sorted when they are asked for, so many groups at a time. That stays in cache.
  static constexpr std::size_t tile_groups = 128;

  struct Run {
    Group group;
    std::uint32_t count;
  };
  /// Consecutive groups of one tile.
  struct Range {
    std::size_t offset;  ///< Of the values in `in_ranges_`.
    Group first;
    std::uint32_t count;
  };

  std::span<Value> outside_ranges(std::size_t group) {
    if (group + 1 >= starts_.size()) return {};
    return {by_group_ + starts_[group], starts_[group + 1] - starts_[group]};
  }

  void sort_ranges(std::size_t groups) {
    if (ranges_.empty()) return;
    tile_number_ = SIZE_MAX;
    first_ranges_.assign(groups / tile_groups + 3, 0);
    for (const Range& range : ranges_.all()) ++first_ranges_[range.first / tile_groups + 2];
    std::partial_sum(first_ranges_.begin(), first_ranges_.end(), first_ranges_.begin());
    Range* const sorted = ranges_by_tile_.assign(ranges_.size());
    for (const Range& range : ranges_.all()) sorted[first_ranges_[range.first / tile_groups + 1]++] = range;
  }

  void load_tile(std::size_t number) {
    tile_number_ = number;
    std::span<const Range> ranges(ranges_by_tile_.data() + first_ranges_[number],
                                  ranges_by_tile_.data() + first_ranges_[number + 1]);
    std::array<std::size_t, tile_groups + 1> steps{};  // How many more ranges a group is in than the last.
    for (const Range& range : ranges) {
      ++steps[range.first % tile_groups];
      --steps[range.first % tile_groups + range.count];
    }
    std::array<std::size_t, tile_groups + 1> offsets{};
    for (std::size_t i = 0, in_ranges = 0; i < tile_groups; ++i) {
      in_ranges += steps[i];
      // An odd number of cache lines, so that the groups' ends do not compete for a few sets of the cache.
      constexpr std::size_t line = 64 / sizeof(Value);
      const std::size_t count = in_ranges + outside_ranges(number * tile_groups + i).size();
      offsets[i + 1] = offsets[i] + ((count + line - 1) / line | 1) * line;
    }
    Value* const tile = tile_.assign(offsets.back());
    for (std::size_t i = 0; i < tile_groups; ++i) {
      tile_starts_[i] = tile + offsets[i];
      tile_ends_[i] = std::ranges::copy(outside_ranges(number * tile_groups + i), tile_starts_[i]).out;
    }
    while (!ranges.empty()) {
      constexpr std::size_t at_once = 8;
      const auto is_alike = [&](const Range& other) {
        return other.first == ranges.front().first && other.count == ranges.front().count;
      };
      const bool are_alike = ranges.size() >= at_once && std::ranges::all_of(ranges.first(at_once), is_alike);
      ranges = ranges.subspan(are_alike ? add_to_tile<at_once>(ranges) : add_to_tile<1>(ranges));
    }
  }

  /// Takes the first `Count` ranges, which have the same groups, and returns `Count`.
  template <std::size_t Count>
  std::size_t add_to_tile(std::span<const Range> ranges) {
    for (const Range& later : ranges.subspan(Count, std::min(Count, ranges.size() - Count))) {
      for (std::size_t i = 0; i < later.count; i += 64 / sizeof(Value))
        __builtin_prefetch(in_ranges_.data() + later.offset + i);
    }
    std::array<const Value*, Count> lines;
    for (std::size_t line = 0; line < Count; ++line) lines[line] = in_ranges_.data() + ranges[line].offset;
    Value** const ends = tile_ends_.data() + ranges.front().first % tile_groups;
    for (std::size_t i = 0, count = ranges.front().count; i < count; ++i) {
      Value* end = ends[i];
#pragma GCC unroll 8
      for (const Value* line : lines) {
        const Value value = *end = line[i];
        end += value == value ? 1 : 0;
      }
      ends[i] = end;
    }
    return Count;
  }

  PaddedItems<Value> singles_;
  PaddedItems<Group> groups_;  ///< For each of `singles_`.
  PaddedItems<Value> in_runs_;
  PaddedItems<Run> runs_;
  PaddedItems<Value> in_ranges_;
  PaddedItems<Range> ranges_;

  // The singles and the runs, by group.
  PaddedItems<Value> sorted_;
  Value* by_group_ = nullptr;
  std::vector<std::size_t> starts_;

  PaddedItems<Range> ranges_by_tile_;
  std::vector<std::size_t> first_ranges_;  ///< By tile.
  // All values of the groups of one tile.
  std::size_t tile_number_ = SIZE_MAX;
  PaddedItems<Value> tile_;
  std::array<Value*, tile_groups> tile_starts_{};
  std::array<Value*, tile_groups> tile_ends_{};
};

}  // namespace fanin::table
