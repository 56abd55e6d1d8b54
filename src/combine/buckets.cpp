#include "fanin/detail/combine/buckets.hpp"

#include <algorithm>

#include "fanin/detail/base/hash.hpp"
#include "fanin/detail/combine/group_index.hpp"

namespace fanin::detail {
namespace {

/// Every bucket has a block open. Were those to outgrow the blocks' share, they would be spilled nearly
/// empty.
std::size_t block_bytes_for(const Budget& budget, std::size_t buckets) {
  return std::clamp(budget.blocks() / (buckets * Buckets::sections), BlockStore::least_block_bytes,
                    Memory::page_bytes);
}

}  // namespace

Buckets::Buckets(Memory& memory, int partitions, std::size_t per_partition, int level)
    : store_(memory, partitions * per_partition * sections,
             block_bytes_for(memory.budget(), partitions * per_partition)),
      per_partition_(per_partition),
      level_(level),
      hash_bits_(level > 0 ? partitions * per_partition : 0) {}

std::size_t Buckets::fan_out(const Budget& budget, int partitions) {
  // Each bucket has a page open. Their ends must fit the cache, and they must leave most memory for full
  // pages.
  const std::size_t total = std::clamp<std::size_t>(budget.blocks() / (4 * Memory::page_bytes), 16, 1024);
  return std::max<std::size_t>(total / partitions, 1);
}

void Buckets::check_fit(const Budget& budget, int partitions) {
  const std::uint64_t needed =
      Budget::with_blocks(partitions * sections * BlockStore::least_block_bytes).total;
  if (needed > budget.total) throw Budget::too_small(partitions, needed);
}

void Buckets::narrow() { store_.keep_lists(store_.lists() / std::exchange(per_partition_, 1)); }

void Buckets::done_with(std::size_t bucket) {
  if (!read_once) return;
  for (const Section section : {Section::first, Section::second}) store_.clear(list(bucket, section));
}

void Buckets::choose(std::span<const std::uint64_t> hashes, Section section, Lists& lists,
                     const int* partitions) {
  const std::size_t buckets = store_.lists() / sections;
  if (level_ > 0) {
    for (std::size_t row = 0; row < hashes.size(); ++row) {
      const std::size_t bucket = scale_hash(hash_words(hashes[row], level_), buckets);
      hash_bits_[bucket].in_any |= hashes[row];
      hash_bits_[bucket].in_all &= hashes[row];
      lists[row] = list(bucket, section);
    }
  } else if (level_ == by_slot) {
    for (std::size_t row = 0; row < hashes.size(); ++row)
      lists[row] = list(GroupIndex::region_of(hashes[row]), section);
  } else if (partitions != nullptr) {
    for (std::size_t row = 0; row < hashes.size(); ++row) {
      lists[row] = list(partitions[row] * per_partition_ + scale_hash(hashes[row], per_partition_), section);
    }
  } else {
    for (std::size_t row = 0; row < hashes.size(); ++row)
      lists[row] = list(scale_hash(hashes[row], buckets), section);
  }
}

}  // namespace fanin::detail
