#pragma once

#include <algorithm>
#include <vector>

#include "fanin/detail/codec/heap_bytes.hpp"
#include "fanin/detail/combine/prefix_sort.hpp"
#include "fanin/detail/comm/communicator.hpp"
#include "fanin/partitioner.hpp"

// Cutting the keys' order into ranges that hold equally many records.

namespace fanin::detail {

/// Finds the ranges of a batch of keys by their prefixes, and compares keys only where those are a bound's.
template <class K>
class RangeFinder {
 public:
  RangeFinder(const std::vector<K>& bounds, KeyOrder order)
      : bounds_(bounds), order_(order), ties_end_(bounds.size()) {
    if constexpr (TextKey<K>) {
      if (!bounds.empty()) {
        const std::string_view first = bounds.front();
        shared_ = {first.begin(), std::ranges::mismatch(first, std::string_view(bounds.back())).in1};
      }
    }
    for (const K& bound : bounds) prefixes_.push_back(order.prefix(bound, shared_.size()));
    for (std::size_t i = bounds.size(); i-- > 0;) {
      ties_end_[i] = i + 1 < bounds.size() && prefixes_[i + 1] == prefixes_[i] ? ties_end_[i + 1] : i + 1;
    }
  }

  /// The number of bounds that come before each record's key.
  template <class V>
  void find(std::span<std::pair<K, V>> batch, std::array<std::uint32_t, batch_rows>& ranges) const {
    std::array<std::uint64_t, batch_rows> prefixes;
    for (std::size_t row = 0; row < batch.size(); ++row)
      prefixes[row] = order_.prefix(batch[row].first, shared_.size());
    count_bounds_below({prefixes.data(), batch.size()}, prefixes_, ranges.data());
    for (std::size_t row = 0; !prefix_is_whole<K> && row < batch.size(); ++row) {
      if constexpr (TextKey<K>) {
        if (!std::string_view(batch[row].first).starts_with(shared_)) [[unlikely]] {
          ranges[row] = order_(bounds_.front(), batch[row].first) ? bounds_.size() : 0;
          continue;
        }
      }
      const std::size_t first = ranges[row];
      if (first == bounds_.size() || prefixes_[first] != prefixes[row]) continue;
      ranges[row] = std::lower_bound(bounds_.begin() + first, bounds_.begin() + ties_end_[first],
                                     batch[row].first, order_) -
                    bounds_.begin();
    }
  }

 private:
  const std::vector<K>& bounds_;
  KeyOrder order_;
  std::string_view shared_;  ///< What all bounds begin with, if they are text. The prefixes follow it.
  std::vector<std::uint64_t> prefixes_;
  std::vector<std::size_t> ties_end_;
};

/// A sample of a rank's keys, of bounded size however many there are.
template <class K>
class KeySample {
 public:
  KeySample(std::size_t ranges, int ranks, std::size_t bytes)
      : most_keys_(keys_for(ranges, ranks)), most_bytes_(bytes / ranks) {}

  template <class Record>
  void add(std::span<Record> batch) {
    for (; next_ < batch.size(); next_ += 1 + scale_hash(hash_words(++draws_), 2 * stride_ - 1)) {
      bytes_ += sizeof(K) + heap_bytes(keys_.emplace_back(as_bound(batch[next_].first)));
      if (keys_.size() >= most_keys_ || (bytes_ >= most_bytes_ && keys_.size() >= 4)) halve();
    }
    next_ -= batch.size();
  }

  /// The last key of every range but the last; none if there are no keys. There may be fewer `ranges` than
  /// the sample was made for. Collective.
  std::vector<K> bounds(Communicator& comm, std::size_t ranges, KeyOrder order) {
    while (keys_.size() >= keys_for(ranges, comm.size())) halve();
    Weighted weighted;
    for (const ByteBuffer& bytes : comm.all_gather(to_bytes(std::pair(keys_, stride_)).view())) {
      auto [keys, stride] = from_bytes<std::pair<std::vector<K>, std::uint64_t>>(bytes.view());
      for (auto&& key : keys) weighted.emplace_back(std::move(key), stride);
    }
    return bounds_of(std::move(weighted), ranges, order);
  }

 private:
  using Weighted = std::vector<std::pair<K, std::uint64_t>>;
  static constexpr std::size_t keys_per_range = 32;

  static std::size_t keys_for(std::size_t ranges, int ranks) { return keys_per_range * ranges / ranks + 64; }

  void halve() {
    for (std::size_t i = 1; i < keys_.size() / 2; ++i) keys_[i] = std::move(keys_[2 * i]);
    keys_.erase(keys_.begin() + keys_.size() / 2, keys_.end());
    bytes_ /= 2;
    stride_ *= 2;
  }

  /// The start of a long text parts ranges as well as all of it, and there are many bounds to hold.
  static decltype(auto) as_bound(const K& key) {
    if constexpr (TextKey<K>) {
      return K(std::string_view(key).substr(0, 1024));
    } else {
      return key;
    }
  }

  static std::vector<K> bounds_of(Weighted weighted, std::size_t ranges, KeyOrder order) {
    Uint128 total = 0;
    for (const auto& [key, weight] : weighted) total += weight;
    std::sort(weighted.begin(), weighted.end(),
              [&](const auto& a, const auto& b) { return order(a.first, b.first); });
    std::vector<K> bounds;
    Uint128 passed = 0;
    for (const auto& [key, weight] : weighted) {
      passed += weight;
      while (bounds.size() + 1 < ranges && passed * ranges >= total * (bounds.size() + 1))
        bounds.push_back(key);
    }
    return bounds;
  }

  std::size_t most_keys_;
  std::size_t most_bytes_;
  std::vector<K> keys_;
  std::size_t bytes_ = 0;
  std::uint64_t stride_ = 1;  ///< Each key stands for this many records. Steps vary, so cycles do no harm.
  std::uint64_t next_ = 0;
  std::uint64_t draws_ = 0;
};

/// Each partition is equally many adjacent ranges.
template <class K>
class RangeRule : public KeyRule<K> {
 public:
  RangeRule(int partitions, KeyOrder key_order) : KeyRule<K>(partitions), order(key_order) {}

  const char* name() const override { return "range"; }
  int partition(const K& key) const override {
    if (!*bounds)
      throw usage_error("this range partitioner learns its bounds in the first action that uses it");
    return static_cast<int>(
        (std::lower_bound((*bounds)->begin(), (*bounds)->end(), key, order) - (*bounds)->begin()) /
        ranges_per_partition());
  }
  /// Once the bounds are known.
  std::size_t ranges_per_partition() const { return (*bounds)->size() / this->partitions() + 1; }
  bool equals(const PartitionRule& other) const override {
    const auto* twin = dynamic_cast<const RangeRule*>(&other);
    return twin != nullptr && *bounds && *twin->bounds && order.ascending == twin->order.ascending &&
           same_key(**bounds, **twin->bounds);
  }

  KeyOrder order;
  std::shared_ptr<std::optional<std::vector<K>>> bounds = std::make_shared<std::optional<std::vector<K>>>();
};

}  // namespace fanin::detail
