#pragma once

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <deque>
#include <span>

#include "fanin/base/invoke.hpp"
#include "fanin/codec/heap_bytes.hpp"
#include "fanin/codec/records.hpp"

namespace fanin::detail {

/// Sorts records within a table's share of memory. What does not fit goes out in sorted runs, which are
/// then merged.
template <class T, class Less>
class Sorter {
 public:
  Sorter(Memory& memory, Less less) : memory_(memory), less_(less), charge_(memory), runs_(memory, 0) {}

  /// Moves from the records.
  void add(std::span<T> batch) {
    make_room(records_, records_.size() + batch.size());
    for (T& record : batch) heap_ += heap_bytes(records_.emplace_back(pass(record)));
    const std::size_t bytes = records_.size() * sizeof(T) + heap_;
    charge_.set(bytes);
    if (bytes > memory_.budget().table()) write_run();
  }

  /// Hands on all records in order, in spans of any length. The sorter is then empty again.
  void finish(FunctionRef<void(std::span<T>)> sink) {
    if (next_run_ == runs_.lists()) return sort_into(sink);
    write_run();
    LargeVector<T>().swap(records_);
    const std::size_t fan_in = std::max<std::size_t>(memory_.budget().table() / (8 * Memory::page_bytes), 4);
    while (runs_.lists() - next_run_ > fan_in) {
      const std::size_t merged = runs_.add_list();
      merge(fan_in, [&](std::span<T> records) { write_records<T>(runs_, merged, records); });
    }
    merge(runs_.lists() - next_run_, sink);
  }

 private:
  struct Run {
    Run(BlockStore& store, std::size_t list) : blocks(store, list) {}
    bool refill() {
      if (block.done()) block = ByteReader(blocks.next());
      rest = reader.next(block);
      return !rest.empty();
    }
    BlockStore::Reader blocks;
    ByteReader block{{}};
    RecordReader<T> reader;
    std::span<T> rest;
  };

  void sort_into(FunctionRef<void(std::span<T>)> sink) {
    {
      const PhaseTimer timer(memory_.recorder(), Phase::merging);
      if constexpr (RawBytes<T>) {
        boost::sort::pdqsort_branchless(records_.begin(), records_.end(), less_);
      } else {
        boost::sort::pdqsort(records_.begin(), records_.end(), less_);
      }
    }
    sink(std::span(records_));
    records_.clear();
    charge_.set(heap_ = 0);
  }

  void write_run() {
    const std::size_t list = runs_.add_list();
    ++memory_.recorder().stage().sorted_runs;
    sort_into([&](std::span<T> records) { write_records<T>(runs_, list, records); });
  }

  /// Merges the oldest `count` runs, and frees them.
  void merge(std::size_t count, FunctionRef<void(std::span<T>)> sink) {
    std::deque<Run> runs;
    std::vector<Run*> heap;
    for (std::size_t i = 0; i < count; ++i) {
      if (runs.emplace_back(runs_, next_run_ + i).refill()) heap.push_back(&runs.back());
    }
    const auto later = [this](const Run* a, const Run* b) { return less_(b->rest.front(), a->rest.front()); };
    std::make_heap(heap.begin(), heap.end(), later);
    std::vector<T> merged;
    for (std::size_t bytes = 0; !heap.empty();) {
      std::pop_heap(heap.begin(), heap.end(), later);
      Run& run = *heap.back();
      bytes += sizeof(T) + heap_bytes(merged.emplace_back(pass(run.rest.front())));
      run.rest = run.rest.subspan(1);
      if (!run.rest.empty() || run.refill()) {
        std::push_heap(heap.begin(), heap.end(), later);
      } else {
        heap.pop_back();
      }
      if (bytes < Memory::page_bytes && !heap.empty()) continue;
      memory_.check();
      sink(std::span(merged));
      merged.clear();
      bytes = 0;
    }
    runs.clear();
    for (; count > 0; --count) runs_.clear(next_run_++);
  }

  Memory& memory_;
  Less less_;
  Charge charge_;
  LargeVector<T> records_;
  std::size_t heap_ = 0;
  BlockStore runs_;
  std::size_t next_run_ = 0;
};

}  // namespace fanin::detail
