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
  std::size_t size() const { return values_.size(); }
  /// With the copy that `sort` makes.
  std::size_t bytes() const { return 2 * size() * sizeof(Value) + runs_.size() * sizeof(Run); }
  void clear() {
    values_.clear();
    runs_.clear();
  }

  /// Adds one value to each of these groups, which the caller fills in.
  Value* add_to_each(std::span<const Group> groups) {
    Run* runs = extend(runs_, groups.size());
    for (std::size_t i = 0; i < groups.size(); ++i) runs[i] = {groups[i], 1};
    return extend(values_, groups.size());
  }
  /// Adds the values that `encode` wrote.
  void decode(Group group, detail::ByteReader& in) {
    const std::size_t size = in.varint();
    const std::string_view bytes(in.take(size), size);
    if (bytes.empty()) return;
    const auto count = static_cast<std::uint32_t>(bytes.size() / sizeof(Value));
    *extend(runs_, 1) = {group, count};
    std::memcpy(static_cast<void*>(extend(values_, count)), bytes.data(), bytes.size());
  }

  void sort(std::size_t groups) {
    if (groups == 1 || values_.empty()) {
      starts_ = {0, size()};
      if (!values_.empty()) sorted_.swap(values_);
      return;
    }
    starts_.assign(groups + 2, 0);
    for (const Run run : runs_) starts_[run.group + 2] += run.count;
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    if (sorted_.size() < size()) extend(sorted_, size() - sorted_.size());
    const Value* from = values_.data();
    for (const Run run : runs_) {
      Value* to = sorted_.data() + std::exchange(starts_[run.group + 1], starts_[run.group + 1] + run.count);
      __builtin_prefetch(to + 8, 1);
      run.count == 1 ? void(*to = *from) : void(std::copy_n(from, run.count, to));
      from += run.count;
    }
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
  };

  template <class T>
  static T* extend(detail::LargeVector<T>& items, std::size_t count) {
    make_room(items, items.size() + count);
    items.resize(items.size() + count);
    return items.data() + items.size() - count;
  }

  detail::LargeVector<Value> values_;
  detail::LargeVector<Run> runs_;
  detail::LargeVector<Value> sorted_;
  std::vector<std::size_t> starts_;
};

}  // namespace fanin::table
