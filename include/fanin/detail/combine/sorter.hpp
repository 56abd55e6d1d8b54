#pragma once

#include <algorithm>
#include <deque>
#include <span>

#include "fanin/detail/base/invoke.hpp"
#include "fanin/detail/codec/heap_bytes.hpp"
#include "fanin/detail/codec/records.hpp"
#include "fanin/detail/combine/prefix_sort.hpp"

namespace fanin::detail {

/// Sorts records within a table's share of memory. What does not fit goes out in sorted runs, which are
/// then merged.
template <class K, class V>
class Sorter {
  using T = std::pair<K, V>;

 public:
  Sorter(Memory& memory, KeyOrder order)
      : memory_(memory), order_(order), charge_(memory), runs_(memory, 0) {}

  /// Moves from the records.
  void add(std::span<T> batch) {
    make_room(records_, records_.size() + batch.size());
    std::size_t longest = longest_;
    for (T& record : batch) {
      const std::size_t bytes = heap_bytes(records_.emplace_back(pass(record)));
      heap_ += bytes;
      longest = std::max(longest, bytes);
    }
    longest_ = longest;
    const std::size_t bytes = records_.size() * (sizeof(T) + 2 * sizeof(SortItem)) + heap_;
    charge_.set(bytes);
    if (bytes > memory_.budget().working_set() || records_.size() > INT32_MAX) write_run();
  }

  /// Hands on all records in order, in batches. The sorter is then empty again.
  void finish(FunctionRef<void(std::span<T>)> sink) {
    if (next_run_ == runs_.lists()) return sort_into(sink);
    write_run();
    LargeVector<T>().swap(records_);
    LargeVector<SortItem>().swap(items_);
    // An open run holds a block and its decoded records, and a long record is a block of its own.
    const std::size_t run_bytes = std::max(8 * Memory::page_bytes, 2 * (sizeof(T) + longest_));
    const std::size_t fan_in = std::max<std::size_t>(memory_.budget().working_set() / run_bytes, 4);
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
    const std::size_t count = records_.size();
    {
      const PhaseTimer timer(memory_.recorder(), Phase::merging);
      sort_indices(count, items_, order_,
                   [this](std::size_t index) -> const K& { return records_[index].first; });
    }
    std::vector<T> batch;
    for (std::size_t done = 0; done < count; batch.clear()) {
      const std::size_t end = std::min(count, done + rows_per_batch(sizeof(T)));
      for (; done < end; ++done) batch.push_back(pass(records_[items_[done].index]));
      memory_.check();
      sink(std::span(batch));
    }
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
    const auto later = [this](const Run* a, const Run* b) {
      return order_(b->rest.front().first, a->rest.front().first);
    };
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
      if (bytes < Memory::page_bytes && merged.size() < batch_rows && !heap.empty()) continue;
      memory_.check();
      sink(std::span(merged));
      merged.clear();
      bytes = 0;
    }
    runs.clear();
    for (; count > 0; --count) runs_.clear(next_run_++);
  }

  Memory& memory_;
  KeyOrder order_;
  Charge charge_;
  LargeVector<T> records_;
  LargeVector<SortItem> items_;
  std::size_t heap_ = 0;
  std::size_t longest_ = 0;  ///< The most heap memory of any one record.
  BlockStore runs_;
  std::size_t next_run_ = 0;
};

}  // namespace fanin::detail
