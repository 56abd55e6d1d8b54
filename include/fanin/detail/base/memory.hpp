#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "fanin/detail/base/recorder.hpp"
#include "fanin/error.hpp"

namespace fanin::detail {

/// Memory for large arrays. From 2 MiB up it comes straight from the system, in huge pages, and goes back
/// at once, so that what is freed no longer counts against a cgroup.
void* allocate_large(std::size_t bytes, std::size_t alignment = 64);
void free_large(void* memory, std::size_t bytes, std::size_t alignment = 64) noexcept;

template <class T>
struct LargeAllocator {
  using value_type = T;
  LargeAllocator() = default;
  template <class U>
  LargeAllocator(const LargeAllocator<U>& /*other*/) {}
  T* allocate(std::size_t count) { return static_cast<T*>(allocate_large(count * sizeof(T), alignof(T))); }
  void deallocate(T* memory, std::size_t count) { free_large(memory, count * sizeof(T), alignof(T)); }
  bool operator==(const LargeAllocator&) const = default;
};

template <class T>
using LargeVector = std::vector<T, LargeAllocator<T>>;

/// Makes room for `size` items. A large array grows by leaps: that only takes addresses, while every move to
/// a new array touches fresh memory, which is slow.
template <class T>
void make_room(LargeVector<T>& items, std::size_t size) {
  if (size > items.capacity()) items.reserve(size * (size * sizeof(T) < (std::size_t{1} << 20) ? 2 : 8));
}

/// How a rank's budget is shared out. The shares are fixed, so that no operator can starve another, and so
/// that results do not depend on what else is in memory. At most two working sets are alive at a time: one
/// being read and one being filled. The rest is slack for arrays that grow and for the heap's fragmentation.
struct Budget {
  static constexpr std::size_t minimum = std::size_t{4} << 20;
  std::size_t total;

  /// Shuffle buckets, caches, sorted runs and results waiting to be written.
  std::size_t blocks() const { return total / 5 * 2; }
  static Budget with_blocks(std::size_t bytes) { return {(bytes + 1) / 2 * 5}; }
  /// One hash map or sort buffer, with the heap memory of its keys and combiners.
  std::size_t working_set() const { return total / 6; }
  /// One key's combiner, after all blocks have been spilled to make room.
  std::size_t lone_group() const { return total / 2; }
  /// Each of the send and the receive buffer.
  std::size_t exchange() const { return total / 20; }

  /// What a table of partitions, or the index of a shuffle's small blocks, may take. The fixed part comes out
  /// of the 64 MiB that a rank has beside its budget.
  std::size_t bookkeeping() const { return fixed_bookkeeping + total / 8; }
  static constexpr std::size_t fixed_bookkeeping = std::size_t{20} << 20;
  /// Throws a usage error, with the budget that would do, unless that holds `bytes_each` for each partition.
  void check_partitions(std::uint64_t partitions, std::size_t bytes_each) const;
  /// That error.
  static Error too_small(std::uint64_t partitions, std::uint64_t needed_total);
};

class BlockStore;
class ScratchFile;

/// A rank's memory: the budget, the pages that blocks live in, and the stores that can give pages back.
class Memory {
 public:
  static constexpr std::size_t page_bytes = 32 << 10;

  /// `check` is called now and then during long work, and throws if the job should stop.
  Memory(Budget budget, std::string scratch, Recorder& recorder, std::function<void()> check);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  const Budget& budget() const { return budget_; }
  Recorder& recorder() const { return recorder_; }
  void check() const { check_(); }

  /// Spills every block that is not being read, and returns the free pages to the system.
  void release_blocks();

 private:
  friend class BlockStore;
  friend class Charge;

  /// Spills first if the blocks' share is used up.
  char* allocate_block(std::size_t bytes);
  void free_block(char* block, std::size_t bytes) noexcept;
  /// The stores that have spilled share it, and it goes with the last of them.
  std::shared_ptr<ScratchFile> scratch_file();
  void spill_down_to(std::size_t bytes);
  void add_slab();
  void drop_free_pages(std::size_t kept);
  void note_peak();

  Budget budget_;
  std::string scratch_;
  std::weak_ptr<ScratchFile> scratch_file_;
  Recorder& recorder_;
  std::function<void()> check_;
  std::vector<char*> slabs_;
  std::vector<char*> free_pages_;     ///< Still resident.
  std::vector<char*> dropped_pages_;  ///< Never touched, or given back.
  std::vector<BlockStore*> stores_;   ///< Oldest first.
  std::size_t block_bytes_ = 0;
  std::size_t charged_bytes_ = 0;
};

/// Reports memory outside blocks (hash maps, buffers) to the peak in the metrics, for as long as it lives.
class Charge {
 public:
  explicit Charge(Memory& memory) : memory_(memory) {}
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { set(0); }
  void set(std::size_t bytes);

 private:
  Memory& memory_;
  std::size_t bytes_ = 0;
};

}  // namespace fanin::detail
