#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "table/groupby/state.hpp"

namespace fanin::table {

/// Every value of every group: first as they come, and after `sort` by group.
template <class Value>
class GroupValues {
 public:
  std::size_t size() const { return values_.size() + spread_.size(); }
  /// With the copy that `sort` makes.
  std::size_t bytes() const { return 2 * size() * sizeof(Value) + runs_.size() * sizeof(Run); }
  void clear() {
    values_.clear();
    runs_.clear();
    spread_.clear();
    spread_runs_.clear();
  }

  /// Adds one value to each of these groups, which the caller fills in.
  Value* add_to_each(std::span<const Group> groups) {
    Run* runs = extend(runs_, groups.size());
    for (std::size_t i = 0; i < groups.size(); ++i) runs[i] = {groups[i], 1};
    return extend(values_, groups.size());
  }
  /// Adds one value to each of `count` groups from `first` on, which the caller fills in. It may write NaN
  /// for none.
  Value* add_to_range(Group first, std::size_t count) {
    spread_runs_.push_back({first, static_cast<std::uint32_t>(count)});
    return extend(spread_, count);
  }
  /// Adds `count` values to one group, which the caller fills in.
  Value* add_to_one(Group group, std::size_t count) {
    *extend(runs_, 1) = {group, static_cast<std::uint32_t>(count)};
    return extend(values_, count);
  }
  /// Adds the values that `encode` wrote.
  void decode(Group group, detail::ByteReader& in) {
    const std::size_t size = in.varint();
    const std::string_view bytes(in.take(size), size);
    if (bytes.empty()) return;
    std::memcpy(static_cast<void*>(add_to_one(group, bytes.size() / sizeof(Value))), bytes.data(),
                bytes.size());
  }

  void sort(std::size_t groups) {
    if (spread_.empty() && (groups == 1 || values_.empty())) {
      starts_ = {0, size()};
      if (!values_.empty()) sorted_.swap(values_);
      return;
    }
    starts_.assign(groups + 2, 0);
    for (const Run run : runs_) starts_[run.group + 2] += run.count;
    each_spread([starts = starts_.data() + 2](Group group, const Value& /*value*/) { ++starts[group]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    if (sorted_.size() < size()) extend(sorted_, size() - sorted_.size());
    const Value* from = values_.data();
    for (const Run run : runs_) {
      Value* to = sorted_.data() + std::exchange(starts_[run.group + 1], starts_[run.group + 1] + run.count);
      __builtin_prefetch(to + 8, 1);
      run.count == 1 ? void(*to = *from) : void(std::copy_n(from, run.count, to));
      from += run.count;
    }
    each_spread([starts = starts_.data() + 1, to = sorted_.data()](Group group, const Value& value) {
      to[starts[group]++] = value;
    });
  }
  std::span<Value> of(std::size_t group) {
    if (group + 1 >= starts_.size()) return {};
    return {sorted_.data() + starts_[group], starts_[group + 1] - starts_[group]};
  }
  /// Writes up to `count` of a group's values, from `first` on. Returns whether more follow.
  bool encode(Group group, std::size_t first, std::size_t count, detail::ByteBuffer& out) {
    const std::span left = of(group).subspan(std::min(first, of(group).size()));
    const std::span part = left.first(std::min(count, left.size()));
    put_varint(out, part.size_bytes());
    out.append({reinterpret_cast<const char*>(part.data()), part.size_bytes()});
    return left.size() > count;
  }

 private:
  struct Run {
    Group group;
    std::uint32_t count;
    bool operator==(const Run&) const = default;
  };

  /// Its new items are not zeroed.
  template <class T>
  struct RawAllocator : detail::LargeAllocator<T> {
    template <class U>
    void construct(U* /*item*/) {}
  };
  template <class T>
  using Items = std::vector<T, RawAllocator<T>>;

  template <class T>
  static T* extend(Items<T>& items, std::size_t count) {
    const std::size_t size = items.size() + count;
    if (size > items.capacity()) items.reserve(size * (size * sizeof(T) < (1 << 20) ? 2 : 8));
    items.resize(size);
    return items.data() + size - count;
  }

  /// Visits a few groups at a time, so that the ends of their lists stay in the cache.
  template <class Visit>
  void each_spread(Visit visit) const {
    if constexpr (std::is_same_v<Value, double>) {
      constexpr std::uint32_t groups_at_once = 128;
      const double* values = spread_.data();
      for (auto run = spread_runs_.begin(); run != spread_runs_.end();) {
        const Group first = run->group;
        const std::uint32_t count = run->count;
        const auto end = std::find_if(run, spread_runs_.end(), [&](Run other) { return other != *run; });
        const std::size_t lines = end - std::exchange(run, end);
        for (std::uint32_t start = 0; start < count; start += groups_at_once) {
          const std::uint32_t stop = std::min(count, start + groups_at_once);
          for (const double* line = values; line < values + lines * count; line += count) {
            for (std::uint32_t i = start; i < stop; ++i) {
              if (line[i] == line[i]) visit(first + i, line[i]);
            }
          }
        }
        values += lines * count;
      }
    }
  }

  Items<Value> values_;
  Items<Run> runs_;
  Items<Value> spread_;  ///< One value for each of the groups of `spread_runs_`.
  std::vector<Run> spread_runs_;
  Items<Value> sorted_;
  std::vector<std::size_t> starts_;
};

}  // namespace fanin::table
