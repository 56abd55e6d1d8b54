#include "fanin/detail/base/memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "base/allowance.hpp"
#include "base/scratch_file.hpp"
#include "fanin/detail/base/block_store.hpp"

namespace fanin::detail {
namespace {

constexpr std::size_t huge_page_bytes = 2 << 20;

std::size_t whole_huge_pages(std::size_t bytes) {
  return (bytes + huge_page_bytes - 1) & ~(huge_page_bytes - 1);
}

/// glibc cannot give a freed block to the next aligned request of the same size, so long blocks from the
/// aligned `operator new` would make the heap grow and grow. The address to free lies just before the block.
void* allocate_aligned_by_hand(std::size_t bytes, std::size_t alignment) {
  char* whole = static_cast<char*>(::operator new(bytes + alignment));
  char* block = whole + (alignment - reinterpret_cast<std::uintptr_t>(whole) % alignment);
  reinterpret_cast<char**>(block)[-1] = whole;
  return block;
}

}  // namespace

void* allocate_large(std::size_t bytes, std::size_t alignment) {
  alignment = std::max<std::size_t>(alignment, 64);
  if (bytes <= Memory::page_bytes) return ::operator new(bytes, std::align_val_t{alignment});
  if (bytes < huge_page_bytes) return allocate_aligned_by_hand(bytes, alignment);
  const std::size_t size = whole_huge_pages(bytes);
  void* mapped =
      mmap(nullptr, size + huge_page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<std::uintptr_t>(mapped);
  const std::size_t lead = whole_huge_pages(address) - address;
  char* start = static_cast<char*>(mapped) + lead;
  if (lead != 0) munmap(mapped, lead);
  munmap(start + size, huge_page_bytes - lead);
  madvise(start, size, MADV_HUGEPAGE);
  return start;
}

void free_large(void* memory, std::size_t bytes, std::size_t alignment) noexcept {
  if (bytes <= Memory::page_bytes) {
    ::operator delete(memory, std::align_val_t{std::max<std::size_t>(alignment, 64)});
  } else if (bytes < huge_page_bytes) {
    ::operator delete(static_cast<char**>(memory)[-1]);
  } else {
    munmap(memory, whole_huge_pages(bytes));
  }
}

void Budget::check_partitions(std::uint64_t partitions, std::size_t bytes_each) const {
  const std::uint64_t bytes = partitions * bytes_each;
  if (bytes > bookkeeping()) throw too_small(partitions, Allowance{fixed_bookkeeping, 8}.budget_for(bytes));
}

Error Budget::too_small(std::uint64_t partitions, std::uint64_t needed_total) {
  return budget_too_small(needed_total, fmt::format("a job with {} partitions", partitions),
                          ", or lower " + setting("partitions"));
}

Memory::Memory(Budget budget, std::string scratch, Recorder& recorder, std::function<void()> check)
    : budget_(budget), scratch_(std::move(scratch)), recorder_(recorder), check_(std::move(check)) {}

Memory::~Memory() {
  for (char* slab : slabs_) free_large(slab, huge_page_bytes);
}

char* Memory::allocate_block(std::size_t bytes) {
  const std::size_t share = budget_.blocks();
  if (block_bytes_ + bytes > share) {
    const std::size_t wanted_free = std::max(bytes, share / 8);
    spill_down_to(share - std::min(share, wanted_free));
  }
  char* block = nullptr;
  if (bytes != page_bytes) {
    drop_free_pages((share - std::min(share, block_bytes_ + bytes)) / page_bytes);
    block = static_cast<char*>(allocate_large(bytes));
  } else {
    if (free_pages_.empty() && dropped_pages_.empty()) add_slab();
    auto& pages = free_pages_.empty() ? dropped_pages_ : free_pages_;
    block = pages.back();
    pages.pop_back();
  }
  block_bytes_ += bytes;
  note_peak();
  return block;
}

void Memory::add_slab() {
  constexpr std::size_t slab_pages = huge_page_bytes / page_bytes;
  // With room for every page, freeing one cannot fail.
  if (free_pages_.capacity() < (slabs_.size() + 1) * slab_pages)
    free_pages_.reserve(2 * (slabs_.size() + 1) * slab_pages);
  char* slab = slabs_.emplace_back(static_cast<char*>(allocate_large(huge_page_bytes)));
  for (std::size_t page = slab_pages; page-- > 0;) dropped_pages_.push_back(slab + page * page_bytes);
}

void Memory::free_block(char* block, std::size_t bytes) noexcept {
  block_bytes_ -= bytes;
  if (bytes == page_bytes) {
    free_pages_.push_back(block);
  } else {
    free_large(block, bytes);
  }
}

std::shared_ptr<ScratchFile> Memory::scratch_file() {
  auto file = scratch_file_.lock();
  if (!file) scratch_file_ = file = std::make_shared<ScratchFile>(scratch_);
  return file;
}

void Memory::spill_down_to(std::size_t bytes) {
  const PhaseTimer timer(recorder_, Phase::spilling);
  const std::size_t before = block_bytes_;
  for (const bool open_blocks_too : {false, true}) {
    for (BlockStore* store : stores_) store->spill(bytes, open_blocks_too);
  }
  recorder_.stage().spills += block_bytes_ < before;
}

void Memory::drop_free_pages(std::size_t kept) {
  while (free_pages_.size() > kept) {
    madvise(dropped_pages_.emplace_back(free_pages_.back()), page_bytes, MADV_DONTNEED);
    free_pages_.pop_back();
  }
}

void Memory::release_blocks() {
  spill_down_to(0);
  drop_free_pages(0);
}

void Memory::note_peak() {
  auto& peak = recorder_.stage().peak_execution_memory;
  peak = std::max<std::uint64_t>(peak, block_bytes_ + charged_bytes_);
}

void Charge::set(std::size_t bytes) {
  memory_.charged_bytes_ += bytes - std::exchange(bytes_, bytes);
  memory_.note_peak();
}

}  // namespace fanin::detail
