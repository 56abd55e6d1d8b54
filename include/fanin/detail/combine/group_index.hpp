#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "fanin/detail/base/bytes.hpp"
#include "fanin/detail/base/memory.hpp"
#include "fanin/detail/combine/perfect_hash.hpp"

namespace fanin::detail {

/// The append-only hash map. It numbers keys 0, 1, 2, ... in the order of their first appearance, a batch at
/// a time. It holds only hashes: the caller keeps keys and combiners in arrays by group number.
///
/// A slot is 4 bytes: the group number in the bits that the table's size leaves for it, and more of the
/// hash in the rest. Probing is linear. So the table stays in cache for as long as possible, and keys that
/// are frequent, and therefore early, lie close together in the caller's arrays.
///
/// Once a small index has stopped growing, look-ups go through a perfect hash of its keys instead.
class GroupIndex {
 public:
  using Group = std::uint32_t;
  /// Callers stop here at the latest. Beyond it, splitting the work is faster than missing the cache.
  static constexpr std::size_t most_groups = std::size_t{1} << 22;

  /// The slots of a large index fall into regions, each of a few long runs of memory.
  static constexpr std::size_t regions = 128;
  static std::size_t region_of(std::uint64_t hash) { return hash / (std::size_t{1} << 13) % regions; }

  GroupIndex() { clear(); }

  std::size_t size() const { return hashes_.size(); }
  /// Without the perfect hash, which takes 160 KiB at most, so that look-ups alone never change it.
  std::size_t bytes() const { return slots_.size() * sizeof(Slot) + hashes_.size() * sizeof(std::uint64_t); }
  std::span<const std::uint64_t> hashes() const { return hashes_; }
  /// Keeps a size that suits as many groups as there were.
  void clear();

  /// Looks up `rows` keys (at most `batch_rows`) through these members of `keys`:
  ///
  ///   hash(row)          the key's hash
  ///   quick_hash(row)    optional: a cheaper and weaker hash, for the perfect hash
  ///   quick_hash_of(group) the same for a group's key
  ///   equal(row, group)  whether the key is that group's
  ///   prefetch(group)    a hint that `equal` and `found` are about to be called for it
  ///   prefetch_far(group) optional: the same for what the key points to, if `has_far_keys()`
  ///   found(row, group)  the key has a group; called in row order for any one key
  ///   absent(row)        it has none, and becomes group `size()` if `adds` is set
  ///
  /// Without `adds` the index does not grow, which joins rely on: they have emitted rows by then.
  template <class Keys>
  void look_up(std::size_t rows, Keys keys, bool adds = true) {
    Unsure unsure;
    if (settled_ && !perfect_.empty()) {
      const auto guess = [view = perfect_.view()](const Keys& keys, std::size_t row, std::uint64_t hash) {
        if constexpr (has_quick_hash<Keys>) hash = keys.quick_hash(row);
        return view(hash);
      };
      find_in_cache<true>(rows, keys, guess, unsure);
    } else if (settled_ && size() <= cached_groups) {
      const auto guess = [slots = slots_.data(), mask = mask_](const Keys& /*keys*/, std::size_t /*row*/,
                                                               std::uint64_t hash) {
        return candidate(slots, mask, hash);
      };
      find_in_cache<false>(rows, keys, guess, unsure);
    } else if (settled_ && !has_far_keys(keys)) {
      find_in_a_stream(rows, keys, unsure);
    } else {
      find_in_passes(rows, keys, unsure);
    }
    if (size() > cached_groups) prefetch_displaced(keys, unsure);
    const std::size_t known = size();
    const std::size_t most = known + (adds ? unsure.count : 0);
    make_room(hashes_, most);
    if (most > grow_at_) resize_for(most);
    for (const std::size_t row : std::span(unsure.rows.data(), unsure.count))
      probe(row, unsure.hashes[row], keys, adds);
    if (note_batch(rows, unsure.count, size() != known)) build_perfect_hash(keys);
  }

 private:
  using Slot = std::uint32_t;
  using Rows = std::array<std::uint16_t, batch_rows + 1>;
  static constexpr Slot home_slots = 4;
  static constexpr std::size_t cached_groups = PerfectHash::most_hashes;

  /// The rows that a `find` function has left, because their keys are not in their home slots.
  struct Unsure {
    std::array<std::uint64_t, batch_rows> hashes;  ///< By row.
    Rows rows;
    std::size_t count;
  };

  /// The first of a key's home slots, which are looked at together, and so lie in one cache line.
  static Slot home(std::uint64_t hash, Slot mask) { return hash & (mask + 1 - home_slots); }

  template <class Keys>
  static bool has_far_keys(const Keys& keys) {
    if constexpr (requires { keys.prefetch_far(0); }) return keys.has_far_keys();
    return false;
  }

  template <class Keys>
  static constexpr bool has_quick_hash = requires(const Keys& keys) { keys.quick_hash(0); };

  template <class Keys>
  void build_perfect_hash(const Keys& keys) {
    if constexpr (has_quick_hash<Keys>) {
      std::vector<std::uint64_t> hashes(size());
      for (std::size_t group = 0; group < size(); ++group) hashes[group] = keys.quick_hash_of(group);
      perfect_.build(hashes);
    } else {
      perfect_.build(hashes_);
    }
  }

  /// `guess` gives the only group that a key is compared with. Unless `AlwaysGroup`, it may give any number.
  template <bool AlwaysGroup, class Keys, class Guess>
  [[gnu::noinline]] void find_in_cache(std::size_t rows, Keys keys, Guess guess, Unsure& unsure) const {
    const auto last = static_cast<Group>(size());
    std::size_t count = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::uint64_t hash = keys.hash(row);
      const Group group = guess(keys, row, hash);
      if ((AlwaysGroup || group < last) && keys.equal(row, group)) [[likely]] {
        keys.found(row, group);
      } else {
        unsure.hashes[row] = hash;
        unsure.rows[count++] = static_cast<std::uint16_t>(row);
      }
    }
    unsure.count = count;
  }

  /// A software pipeline of three steps: hash, find the candidate, compare. Each step prefetches for the
  /// next, which runs `lag` rows behind it.
  template <class Keys>
  void find_in_a_stream(std::size_t rows, Keys keys, Unsure& unsure) const {
    constexpr std::size_t lag = 96;
    const Slot* slots = slots_.data();
    const Slot mask = mask_;
    const auto last = static_cast<Group>(size());
    std::array<Group, batch_rows> groups;
    std::size_t count = 0;
    for (std::size_t lead = 0; lead < rows + 2 * lag; ++lead) {
      if (lead < rows) __builtin_prefetch(slots + home(unsure.hashes[lead] = keys.hash(lead), mask));
      if (const std::size_t row = lead - lag; row < rows)
        keys.prefetch(std::min(groups[row] = candidate(slots, mask, unsure.hashes[row]), last));
      const std::size_t row = lead - 2 * lag;
      if (row >= rows) continue;
      if (groups[row] < last && keys.equal(row, groups[row])) [[likely]] {
        keys.found(row, groups[row]);
      } else {
        unsure.rows[count++] = static_cast<std::uint16_t>(row);
      }
    }
    unsure.count = count;
  }

  /// Each pass asks for the memory that the next one needs. No branch depends on whether a key is new.
  template <class Keys>
  void find_in_passes(std::size_t rows, Keys keys, Unsure& unsure) const {
    const Slot* slots = slots_.data();
    const Slot mask = mask_;
    const auto last = static_cast<Group>(size());
    for (std::size_t row = 0; row < rows; ++row)
      __builtin_prefetch(slots + home(unsure.hashes[row] = keys.hash(row), mask));
    std::array<Group, batch_rows> groups;
    for (std::size_t row = 0; row < rows; ++row)
      keys.prefetch(std::min(groups[row] = candidate(slots, mask, unsure.hashes[row]), last));
    Rows likely;
    std::size_t likely_count = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      likely[likely_count] = unsure.rows[row - likely_count] = static_cast<std::uint16_t>(row);
      likely_count += groups[row] < last;
    }
    if constexpr (requires { keys.prefetch_far(0); }) {
      for (std::size_t i = 0, count = keys.has_far_keys() ? likely_count : 0; i < count; ++i)
        keys.prefetch_far(groups[likely[i]]);
    }
    std::size_t count = rows - likely_count;
    for (std::size_t i = 0; i < likely_count; ++i) {
      const std::size_t row = likely[i];
      if (keys.equal(row, groups[row])) [[likely]] {
        keys.found(row, groups[row]);
      } else {
        unsure.rows[count++] = likely[i];
      }
    }
    if (count != rows - likely_count) merge_rows(unsure.rows, rows - likely_count, count);
    unsure.count = count;
  }

  /// Without it, `probe` would wait for each key that lies a little further on.
  template <class Keys>
  [[gnu::always_inline]] void prefetch_displaced(const Keys& keys, const Unsure& unsure) const {
    for (const std::size_t row : std::span(unsure.rows.data(), unsure.count)) {
      const Group group = candidate(slots_.data(), mask_, unsure.hashes[row], home_slots);
      keys.prefetch(std::min<std::size_t>(group, size()));
    }
  }

  /// The group whose hash bits match in the key's home, or in the slots so far beyond it. If none does, or
  /// several, it is any number. There is no branch.
  [[gnu::always_inline]] static Group candidate(const Slot* slots, Slot mask, std::uint64_t hash,
                                                std::size_t beyond = 0) {
    using Home = Slot __attribute__((vector_size(home_slots * sizeof(Slot))));
    const Home rest = load<Home>(slots + home(hash + beyond, mask)) ^ (static_cast<Slot>(hash) & ~mask);
    Home hits = rest & ((rest & ~mask) == 0);
    hits |= Home{hits[2], hits[3], hits[0], hits[1]};
    hits |= Home{hits[1], hits[0], hits[3], hits[2]};
    return hits[0] - 1;
  }

  template <class Keys>
  void probe(std::size_t row, std::uint64_t hash, Keys& keys, bool adds) {
    const Slot tag = static_cast<Slot>(hash) & ~mask_;
    Slot at = home(hash, mask_);
    for (; slots_[at] != 0; at = (at + 1) & mask_) {
      const Group group = (slots_[at] ^ tag) - 1;
      if (group < mask_ && keys.equal(row, group)) return keys.found(row, group);
    }
    keys.absent(row);
    if (!adds) return;
    hashes_.push_back(hash);
    slots_[at] = tag | static_cast<Slot>(hashes_.size());
  }

  static void merge_rows(Rows& rows, std::size_t middle, std::size_t end);
  /// Chooses how to look up the next batch, and returns whether it is time to build the perfect hash.
  bool note_batch(std::size_t rows, std::size_t unsure_rows, bool has_grown);
  void resize_for(std::size_t groups);

  LargeVector<Slot> slots_;
  LargeVector<std::uint64_t> hashes_;
  Slot mask_ = 0;
  std::size_t grow_at_ = 0;
  bool settled_ = false;  ///< The last batch had few new keys.
  PerfectHash perfect_;   ///< Empty, or of all keys.
  std::size_t rows_since_growth_ = 0;
};

}  // namespace fanin::detail
