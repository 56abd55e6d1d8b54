#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "fanin/detail/base/bytes.hpp"
#include "fanin/detail/base/function_ref.hpp"
#include "fanin/detail/base/memory.hpp"

namespace fanin::detail {

class Spiller;

/// Numbered lists of blocks of bytes, which move to a scratch file when memory runs short. Shuffle buckets,
/// caches, sorted runs and pending output all live here: it is the only path to the disk.
///
/// A record never straddles two blocks. Blocks are padded, and aligned to 64 bytes.
class BlockStore {
 public:
  /// What another rank needs to know to take over a block.
  struct Shape {
    std::uint64_t bytes = 0;
    std::uint64_t packed_bytes = 0;  ///< Its size in the scratch file, or 0 if it is in memory.
    std::uint64_t transfer_bytes() const { return packed_bytes != 0 ? packed_bytes : bytes; }
  };

  static constexpr std::size_t least_block_bytes = 512;

  /// Lists grow by blocks of up to `block_bytes`. Pass less than a page if many are filled side by side. The
  /// index of such small blocks is not small, and the store fails if it outgrows `Budget::bookkeeping`.
  BlockStore(Memory& memory, std::size_t lists, std::size_t block_bytes = Memory::page_bytes);
  BlockStore(const BlockStore&) = delete;
  BlockStore& operator=(const BlockStore&) = delete;
  ~BlockStore();

  Memory& memory() const { return memory_; }
  std::size_t lists() const { return lists_.size(); }
  std::size_t add_list();
  bool empty() const { return blocks_ == 0; }
  /// Only while it is empty.
  void keep_lists(std::size_t count);

  /// Adds a record of `bytes` bytes (at least 1) to a list. The caller fills it in before it next calls any
  /// store, and may write `padding_bytes` past its end.
  char* append(std::size_t list, std::size_t bytes) {
    Cursor& cursor = cursors_[list];
    if (static_cast<std::size_t>(cursor.end - cursor.at) < bytes) [[unlikely]] {
      open_block(list, bytes);
    }
    char* record = cursor.at;
    cursor.at += bytes;
    __builtin_prefetch(record + 128, 1);
    return record;
  }
  void append(std::size_t list, std::string_view record) {
    if (!record.empty()) std::memcpy(append(list, record.size()), record.data(), record.size());
  }

  std::uint64_t bytes(std::size_t list) const;
  void clear(std::size_t list);

  /// Walks over a list's blocks. The list must not change meanwhile.
  class Reader {
   public:
    Reader(BlockStore& store, std::size_t list, std::size_t first_block = 0);
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    ~Reader() { unpin(); }
    /// The next block, valid until the next call; empty at the end.
    std::string_view next();

   private:
    void unpin();
    BlockStore& store_;
    std::size_t list_;
    std::size_t next_;
    bool pinned_ = false;
    LargeVector<char> unpacked_;
  };
  void read(std::size_t list, FunctionRef<void(std::string_view)> visit);

  // Moving blocks between ranks. Spilled blocks travel as they lie in the file.

  /// The form in which a list's blocks will travel, even if they are spilled in the meantime.
  std::vector<Shape> shapes(std::size_t list);
  /// Copies part of a block, in the form that `shape` gives. Copying its last byte frees it.
  void send_part(std::size_t list, std::size_t index, Shape shape, std::uint64_t offset, char* into,
                 std::size_t size);
  /// The rank that wrote a block.
  int source(std::size_t list, std::size_t index, int own_rank) const {
    const int source = lists_[list].blocks[index].source;
    return source < 0 ? own_rank : source;
  }
  /// Adds a whole block that rank `source` wrote.
  void receive(std::size_t list, int source, Shape shape, std::string_view content);
  /// Orders a list's blocks by the rank that wrote them.
  void order_by_source(std::size_t list, int own_rank);

 private:
  friend class Memory;

  struct Cursor {
    char* at = nullptr;
    char* end = nullptr;
  };
  struct Block {
    char* data = nullptr;  ///< Null once spilled.
    union {
      std::uint64_t capacity;  ///< In memory.
      std::uint64_t offset;    ///< In the file.
    };
    Shape shape;
    int source = -1;
    int pins = 0;
  };

  struct List {
    std::vector<Block> blocks;
    std::size_t first_resident = 0;  ///< No earlier block is in memory.
  };

  void allocate(Block& block, std::size_t capacity);
  void add_block(std::size_t list, const Block& block);
  void open_block(std::size_t list, std::size_t bytes);
  void close_block(std::size_t list);
  void free(Block& block);
  Spiller& spiller();
  /// Spills until the memory's blocks take no more than `target` bytes, or nothing is left.
  void spill(std::size_t target, bool open_blocks_too);

  Memory& memory_;
  std::size_t block_bytes_;
  std::size_t blocks_ = 0;
  std::vector<Cursor> cursors_;
  std::vector<List> lists_;
  std::unique_ptr<Spiller> spiller_;
  std::size_t resident_blocks_ = 0;
  std::size_t next_to_spill_ = 0;
};

}  // namespace fanin::detail
