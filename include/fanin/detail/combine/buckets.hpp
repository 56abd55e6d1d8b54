#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "fanin/detail/base/block_store.hpp"

namespace fanin::detail {

/// A bucket holds two kinds of records apart: combiners and raw values, or a join's two sides.
enum class Section { first, second, combiners = first, values = second };

/// Records sorted by their keys' hashes into cache-sized buckets, several to each partition. Buckets are
/// the unit of the exchange, of spilling, and of the work on the reduce side.
class Buckets {
 public:
  static constexpr std::size_t sections = 2;
  using Lists = std::array<std::uint32_t, batch_rows>;

  /// The level of buckets whose keys lie close together in a large `GroupIndex`.
  static constexpr int by_slot = -1;

  /// `level` is 0 for a shuffle, where a hash picks its partition as `HashPartitioner` does. Buckets that
  /// divide a partition or another bucket have a higher level, and use the hash anew.
  Buckets(Memory& memory, int partitions, std::size_t per_partition, int level = 0);
  /// As many buckets to a partition as memory and cache allow.
  static std::size_t fan_out(const Budget& budget, int partitions);
  /// Throws a usage error, with the budget that would do, unless each partition can have a block open.
  static void check_fit(const Budget& budget, int partitions);

  /// Leaves each partition one bucket, for records so few that they fit the cache as they are: going through
  /// hundreds of nearly empty buckets would take longer than the work. All ranks must do it, before any has
  /// written a record.
  void narrow();

  BlockStore& store() { return store_; }
  int level() const { return level_; }
  std::size_t per_partition() const { return per_partition_; }
  static std::size_t list(std::size_t bucket, Section section) {
    return bucket * sections + static_cast<std::size_t>(section);
  }
  int partition_of_list(std::size_t list) const { return static_cast<int>(list / sections / per_partition_); }
  std::uint64_t bytes(std::size_t bucket) const {
    return bytes(bucket, Section::first) + bytes(bucket, Section::second);
  }
  std::uint64_t bytes(std::size_t bucket, Section section) const {
    return store_.bytes(list(bucket, section));
  }

  /// Set it if no bucket will be read twice. Their pages can then be used for what is made of them.
  bool read_once = false;
  /// Frees a bucket that has been read, if `read_once` is set.
  void done_with(std::size_t bucket);
  /// Set it on all ranks if each already has all records of its own partitions, and no others. `exchange`
  /// then has nothing to do.
  bool delivered = false;

  /// The list for each of a batch's hashes. `partitions`, if given, overrides the hash's choice of those.
  void choose(std::span<const std::uint64_t> hashes, Section section, Lists& lists,
              const int* partitions = nullptr);

  /// Whether all of a bucket's keys have one hash, so that no split can part them. Known above level 0.
  bool indivisible(std::size_t bucket) const {
    return level_ > 0 && hash_bits_[bucket].in_any == hash_bits_[bucket].in_all;
  }

 private:
  struct HashBits {
    std::uint64_t in_any = 0;
    std::uint64_t in_all = ~std::uint64_t{0};
  };

  BlockStore store_;
  std::size_t per_partition_;
  int level_;
  std::vector<HashBits> hash_bits_;
};

}  // namespace fanin::detail
