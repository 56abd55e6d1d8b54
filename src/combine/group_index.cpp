#include "fanin/detail/combine/group_index.hpp"

#include <bit>

#include "fanin/error.hpp"

namespace fanin::detail {
namespace {

constexpr std::size_t prefetch_distance = 24;

/// A small table is kept sparse, so that nearly every key is in its home slots.
std::size_t groups_for(std::size_t slots) {
  return slots / (slots <= 1 << 15 ? 8 : slots <= 1 << 20 ? 4 : 2);
}

}  // namespace

void GroupIndex::clear() {
  const std::size_t groups = size();
  hashes_.clear();
  resize_for(groups);
  settled_ = false;
  perfect_.clear();
  rows_since_growth_ = 0;
}

bool GroupIndex::note_batch(std::size_t rows, std::size_t unsure_rows, bool has_grown) {
  settled_ = unsure_rows * (size() <= cached_groups ? 16 : 6) <= rows;
  rows_since_growth_ = has_grown ? 0 : rows_since_growth_ + rows;
  if (has_grown) perfect_.clear();
  // After so many rows, building it costs little beside them, even if the next key is a new one.
  const std::size_t enough_rows = 64 * (size() + 1024);
  return size() > 0 && size() <= cached_groups && rows_since_growth_ > enough_rows &&
         rows_since_growth_ - rows <= enough_rows;
}

void GroupIndex::resize_for(std::size_t groups) {
  std::size_t slots = 256;
  while (groups_for(slots) < groups) slots *= 2;
  if (slots > std::size_t{1} << 31) throw Error("too many keys for one hash table");
  if (slots > slots_.capacity())
    LargeVector<Slot>().swap(slots_);  // The old slots are not needed, so they go first.
  slots_.assign(slots, 0);
  mask_ = static_cast<Slot>(slots - 1);
  grow_at_ = groups_for(slots);
  for (std::size_t group = 0; group < size(); ++group) {
    if (group + prefetch_distance < size())
      __builtin_prefetch(&slots_[home(hashes_[group + prefetch_distance], mask_)]);
    Slot at = home(hashes_[group], mask_);
    while (slots_[at] != 0) at = (at + 1) & mask_;
    slots_[at] = (static_cast<Slot>(hashes_[group]) & ~mask_) | static_cast<Slot>(group + 1);
  }
}

void GroupIndex::merge_rows(Rows& rows, std::size_t middle, std::size_t end) {
  const Rows parts = rows;
  std::merge(parts.begin(), parts.begin() + middle, parts.begin() + middle, parts.begin() + end,
             rows.begin());
}

}  // namespace fanin::detail
