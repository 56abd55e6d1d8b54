#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "fanin/detail/dataset/narrow.hpp"
#include "fanin/detail/tree/ranks.hpp"

// The actions that bring elements to every rank.

namespace fanin::detail {

std::int64_t count_records(Node& node);

/// Brings the first `limit` records of `node`, in partition order, to every rank. Each rank computes no
/// more than that many. `save` encodes a batch, and `load` decodes `count` records.
void gather_records(Node& node, const char* action, std::size_t limit,
                    FunctionRef<void(ByteBuffer&, RecordSpan)> save,
                    FunctionRef<void(ByteReader&, std::size_t count)> load);

template <class T>
std::vector<T> take_records(Node& node, const char* action,
                            std::size_t limit = std::numeric_limits<std::size_t>::max()) {
  std::vector<T> records;
  if constexpr (check_storable<T>()) {
    gather_records(
        node, action, limit,
        [](ByteBuffer& out, RecordSpan batch) {
          for (const T& record : batch.as<T>()) encode(out, record);
        },
        [&](ByteReader& in, std::size_t count) {
          for (; count > 0; --count) records.push_back(decoded<T>(in));
        });
  }
  return records;
}

/// The greatest `limit` records, greatest first.
template <class T, class Less>
std::vector<T> top_records(Node& node, std::size_t limit, Less& given) {
  constexpr bool stateless = StatelessOf<Less, const T&, const T&>;
  std::vector<T> best;  // A heap, with the least in front.
  const auto offer = [&](std::span<T> batch, Less& less) {
    const auto greater = [&](const T& a, const T& b) { return less(b, a); };
    for (T& record : batch) {
      if (best.size() == limit) {
        if (limit == 0 || !less(best.front(), record)) continue;
        std::pop_heap(best.begin(), best.end(), greater);
        best.pop_back();
      }
      best.push_back(pass(record));
      std::push_heap(best.begin(), best.end(), greater);
    }
  };
  const auto merge = [&](std::string_view left, std::string_view right) {
    best = from_bytes<std::vector<T>>(left);
    auto more = from_bytes<std::vector<T>>(right);
    offer(more, given);
    return to_bytes(best);
  };
  node.run_action("top", [&] {
    for (const int partition : node.own_partitions()) {
      auto&& less = own_copy<stateless>(given);
      node.each_batch<T>(partition, [&](std::span<T> batch) { offer(batch, less); });
    }
    const ByteBuffer all = merge_ranks(node.runtime(), to_bytes(best), merge);
    best = from_bytes<std::vector<T>>(all.view());
    std::sort_heap(best.begin(), best.end(), [&](const T& a, const T& b) { return given(b, a); });
  });
  return best;
}

}  // namespace fanin::detail
