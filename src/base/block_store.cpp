#include "fanin/detail/base/block_store.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/allowance.hpp"
#include "base/spiller.hpp"

namespace fanin::detail {
namespace {

/// A list's first blocks are small, since most lists of a wide shuffle stay short.
std::size_t usual_capacity(std::size_t blocks_before, std::size_t most) {
  return blocks_before == 0   ? BlockStore::least_block_bytes
         : blocks_before == 1 ? std::min<std::size_t>(4096, most)
                              : most;
}

// What the index takes, with the slack of its vectors and the heap's own headers.
constexpr std::size_t index_bytes_per_list = 160;
constexpr std::size_t index_bytes_per_block = 64;

std::size_t capacity_for(std::size_t bytes) {
  const std::size_t padded = bytes + padding_bytes;
  return padded > Memory::page_bytes / 4 * 3 ? std::max(padded, Memory::page_bytes) : padded;
}

}  // namespace

BlockStore::BlockStore(Memory& memory, std::size_t lists, std::size_t block_bytes)
    : memory_(memory), block_bytes_(block_bytes) {
  memory.budget().check_partitions(lists, index_bytes_per_list);
  cursors_.resize(lists);
  lists_.resize(lists);
  memory_.stores_.push_back(this);
}

BlockStore::~BlockStore() {
  for (List& list : lists_) {
    for (Block& block : list.blocks) free(block);
  }
  std::erase(memory_.stores_, this);
}

std::size_t BlockStore::add_list() {
  cursors_.emplace_back();
  lists_.emplace_back();
  return lists_.size() - 1;
}

void BlockStore::keep_lists(std::size_t count) {
  cursors_.resize(count);
  lists_.resize(count);
}

void BlockStore::allocate(Block& block, std::size_t capacity) {
  block.data = memory_.allocate_block(capacity);
  block.capacity = capacity;
  ++resident_blocks_;
}

void BlockStore::free(Block& block) {
  if (block.data != nullptr) {
    memory_.free_block(std::exchange(block.data, nullptr), block.capacity);
    --resident_blocks_;
  } else if (block.shape.packed_bytes != 0) {
    spiller_->free({block.offset, block.shape.packed_bytes});
  }
  block.shape.packed_bytes = 0;
}

void BlockStore::add_block(std::size_t list, const Block& block) {
  lists_[list].blocks.push_back(block);
  ++blocks_;
  if (block_bytes_ == Memory::page_bytes || blocks_ * index_bytes_per_block <= memory_.budget().bookkeeping())
    return;
  throw budget_too_small(Budget::with_blocks(lists_.size() * Memory::page_bytes).total,
                         "a shuffle of this much data into so many partitions",
                         ", or lower " + setting("partitions"));
}

void BlockStore::open_block(std::size_t list, std::size_t bytes) {
  close_block(list);
  const std::size_t usual = usual_capacity(lists_[list].blocks.size(), block_bytes_);
  Block block;
  allocate(block, bytes + padding_bytes <= usual ? usual : capacity_for(bytes));
  add_block(list, block);
  cursors_[list] = {block.data, block.data + block.capacity - padding_bytes};
}

void BlockStore::close_block(std::size_t list) {
  if (cursors_[list].at == nullptr) return;
  Block& block = lists_[list].blocks.back();
  block.shape.bytes = cursors_[list].at - block.data;
  cursors_[list] = {};
}

std::uint64_t BlockStore::bytes(std::size_t list) const {
  const std::vector<Block>& blocks = lists_[list].blocks;
  std::uint64_t total = cursors_[list].at != nullptr ? cursors_[list].at - blocks.back().data : 0;
  for (const Block& block : blocks) total += block.shape.bytes;
  return total;
}

void BlockStore::clear(std::size_t list) {
  for (Block& block : lists_[list].blocks) free(block);
  blocks_ -= lists_[list].blocks.size();
  lists_[list] = {};
  cursors_[list] = {};
}

Spiller& BlockStore::spiller() {
  if (!spiller_) spiller_ = std::make_unique<Spiller>(memory_.scratch_file());
  return *spiller_;
}

void BlockStore::spill(std::size_t target, bool open_blocks_too) {
  Counts& counts = memory_.recorder().stage();
  const auto unfinished = [&] { return memory_.block_bytes_ > target && resident_blocks_ > 0; };
  for (std::size_t visited = 0; visited < lists_.size() && unfinished(); ++visited) {
    const std::size_t index = next_to_spill_++ % lists_.size();
    if (open_blocks_too) close_block(index);
    List& list = lists_[index];
    const std::size_t closed = list.blocks.size() - (cursors_[index].at != nullptr ? 1 : 0);
    for (std::size_t i = list.first_resident; i < closed && unfinished(); ++i) {
      Block& block = list.blocks[i];
      if (block.pins > 0) continue;
      if (block.data != nullptr) {
        const auto [extent, compressed] = spiller().pack({block.data, block.shape.bytes});
        free(block);
        block.offset = extent.offset;
        block.shape.packed_bytes = extent.bytes;
        counts.memory_bytes_spilled += block.shape.bytes;
        counts.disk_bytes_spilled += extent.bytes;
        counts.blocks_not_packed += !compressed;
      }
      if (i == list.first_resident) ++list.first_resident;
    }
  }
}

BlockStore::Reader::Reader(BlockStore& store, std::size_t list, std::size_t first_block)
    : store_(store), list_(list), next_(first_block) {
  store.close_block(list);
}

void BlockStore::Reader::unpin() {
  if (std::exchange(pinned_, false)) --store_.lists_[list_].blocks[next_ - 1].pins;
}

std::string_view BlockStore::Reader::next() {
  unpin();
  std::vector<Block>& blocks = store_.lists_[list_].blocks;
  if (next_ == blocks.size()) return {};
  Block& block = blocks[next_++];
  if (block.data != nullptr) {
    ++block.pins;
    pinned_ = true;
    return {block.data, block.shape.bytes};
  }
  const PhaseTimer timer(store_.memory_.recorder(), Phase::spilling);
  if (unpacked_.size() < block.shape.bytes + padding_bytes)
    unpacked_.resize(block.shape.bytes + padding_bytes);
  store_.spiller().unpack({block.offset, block.shape.packed_bytes}, unpacked_.data(), block.shape.bytes);
  return {unpacked_.data(), block.shape.bytes};
}

void BlockStore::read(std::size_t list, FunctionRef<void(std::string_view)> visit) {
  Reader reader(*this, list);
  for (std::string_view block; !(block = reader.next()).empty();) {
    memory_.check();
    visit(block);
  }
}

std::vector<BlockStore::Shape> BlockStore::shapes(std::size_t list) {
  close_block(list);
  std::vector<Shape> shapes;
  shapes.reserve(lists_[list].blocks.size());
  for (const Block& block : lists_[list].blocks) shapes.push_back(block.shape);
  return shapes;
}

void BlockStore::send_part(std::size_t list, std::size_t index, Shape shape, std::uint64_t offset, char* into,
                           std::size_t size) {
  Block& block = lists_[list].blocks[index];
  if (shape.packed_bytes != 0) {
    spiller().read(block.offset + offset, into, size);
  } else {
    block.pins = 1;
    if (block.data == nullptr) {
      const Spiller::Extent spilled{block.offset, block.shape.packed_bytes};
      allocate(block, capacity_for(shape.bytes));
      spiller().free(spilled);  // Nothing is written before it has been read.
      spiller().unpack(spilled, block.data, shape.bytes);
    }
    std::memcpy(into, block.data + offset, size);
  }
  if (offset + size == shape.transfer_bytes()) free(block);
}

void BlockStore::receive(std::size_t list, int source, Shape shape, std::string_view content) {
  close_block(list);
  Block block;
  block.shape = shape;
  block.source = source;
  if (shape.packed_bytes != 0) {
    const PhaseTimer timer(memory_.recorder(), Phase::spilling);
    block.offset = spiller().append(content).offset;
    memory_.recorder().stage().disk_bytes_spilled += content.size();
  } else {
    allocate(block, capacity_for(content.size()));
    std::memcpy(block.data, content.data(), content.size());
  }
  add_block(list, block);
}

void BlockStore::order_by_source(std::size_t list, int own_rank) {
  close_block(list);
  std::ranges::stable_sort(lists_[list].blocks, {},
                           [&](const Block& block) { return block.source < 0 ? own_rank : block.source; });
  lists_[list].first_resident = 0;
}

}  // namespace fanin::detail
