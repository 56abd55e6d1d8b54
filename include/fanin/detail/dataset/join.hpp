#pragma once

#include <optional>

#include "fanin/detail/combine/aggregation_state.hpp"
#include "fanin/detail/combine/compact_buffer.hpp"
#include "fanin/detail/combine/key_lookup.hpp"
#include "fanin/detail/dataset/shuffle_node.hpp"

// `cogroup` and the joins. The two sides share one set of buckets, a section each.

namespace fanin::detail {

/// Distinct keys by group number, for joins, which keep the values beside them.
template <class K>
class KeySet {
 public:
  static constexpr GroupIndex::Group none = ~GroupIndex::Group{0};
  using Groups = std::array<GroupIndex::Group, batch_rows>;

  std::size_t size() const { return keys_.size(); }
  std::size_t bytes() const { return index_.bytes() + keys_.size() * sizeof(K) + heap_; }
  K& operator[](std::size_t group) { return keys_[group].first; }
  const K& operator[](std::size_t group) const { return keys_[group].first; }
  void clear() {
    index_.clear();
    keys_.clear();
    heap_ = 0;
  }

  /// Each record's group. A key that is absent is added, or gets `none`.
  template <class V>
  void look_up(std::span<std::pair<K, V>> records, bool add, Groups& groups) {
    make_room(keys_, keys_.size() + (add ? records.size() : 1));
    index_.look_up(records.size(), Lookup<V>{{records.data(), keys_.data()}, *this, groups, add}, add);
  }

 private:
  struct Entry {
    K first;
  };

  template <class V>
  struct Lookup : KeyLookup<std::pair<K, V>, Entry> {
    KeySet& set;
    Groups& groups;
    bool add;

    void found(std::size_t row, GroupIndex::Group group) { groups[row] = group; }
    void absent(std::size_t row) {
      groups[row] = add ? set.size() : none;
      if (!add) return;
      set.keys_.push_back({pass(this->records[row].first)});
      set.heap_ += this->adopt(set.keys_.back());
    }
  };

  GroupIndex index_;
  LargeVector<Entry> keys_;
  std::size_t heap_ = 0;
};

/// What `cogroup` and the joins have in common.
template <class K, class V, class W>
class TwoSidedState : public ReduceState {
 public:
  std::size_t groups() const override { return keys_.size(); }
  void scatter(Section section, ByteReader& block, Buckets& into) override {
    if (section == Section::first) return route<K, V>(left_.next(block), section, into);
    route<K, W>(right_.next(block), section, into);
  }

 protected:
  KeySet<K> keys_;
  typename KeySet<K>::Groups groups_;
  RecordReader<std::pair<K, V>> left_;
  RecordReader<std::pair<K, W>> right_;
};

template <class K, class V, class W>
class CogroupState final : public TwoSidedState<K, V, W> {
 public:
  using Result = std::pair<K, std::pair<CompactBuffer<V>, CompactBuffer<W>>>;
  explicit CogroupState(Emitter<Result>& emit) : emit_(emit) {}

  std::size_t bytes() const override {
    return this->keys_.bytes() + values_.size() * sizeof(values_[0]) + value_bytes_;
  }
  void clear() override {
    this->keys_.clear();
    values_.clear();
    value_bytes_ = 0;
  }
  void absorb(Section section, ByteReader& block) override {
    if (section == Section::first) return gather<0>(this->left_.next(block));
    gather<1>(this->right_.next(block));
  }
  std::string too_large(const std::string& limit) const override {
    return group_too_large(describe_key(this->keys_[0]), limit, summarise_instead);
  }
  void finish() override {
    for (std::size_t group = 0; group < values_.size(); ++group)
      emit_.emplace(std::move(this->keys_[group]), std::move(values_[group]));
  }

 private:
  template <std::size_t Side, class Item>
  void gather(std::span<std::pair<K, Item>> records) {
    this->keys_.look_up(records, true, this->groups_);
    values_.resize(this->keys_.size());
    for (std::size_t row = 0; row < records.size(); ++row) {
      value_bytes_ += 2 * sizeof(Item) + heap_bytes(records[row].second);  // Buffers double as they grow.
      std::get<Side>(values_[this->groups_[row]]).push_back(pass(records[row].second));
    }
  }

  Emitter<Result>& emit_;
  LargeVector<typename Result::second_type> values_;
  std::size_t value_bytes_ = 0;
};

/// A hash join that builds on the smaller side of a bucket, and probes with the other. So a key may have any
/// number of records on one side. `Left` and `Right` are the result's value types, which are optional if the
/// other side's unmatched records are kept.
template <class K, class V, class W, class Left, class Right>
class JoinState final : public TwoSidedState<K, V, W> {
 public:
  using Result = std::pair<K, std::pair<Left, Right>>;
  explicit JoinState(Emitter<Result>& emit) : emit_(emit) {}

  std::size_t bytes() const override {
    return this->keys_.bytes() + chains_.size() * sizeof(Chain) + row_bytes_;
  }
  void clear() override {
    this->keys_.clear();
    chains_.clear();
    std::get<0>(rows_).clear();
    std::get<1>(rows_).clear();
    row_bytes_ = 0;
  }
  Section start(std::uint64_t first_bytes, std::uint64_t second_bytes) override {
    return held_ = first_bytes < second_bytes ? Section::first : Section::second;
  }
  void absorb(Section section, ByteReader& block) override {
    if (section == Section::first)
      return section == held_ ? hold<0>(this->left_.next(block)) : match<0>(this->left_.next(block));
    section == held_ ? hold<1>(this->right_.next(block)) : match<1>(this->right_.next(block));
  }
  void finish() override { held_ == Section::first ? emit_unmatched<0>() : emit_unmatched<1>(); }
  std::string too_large(const std::string& limit) const override {
    return group_too_large(
        describe_key(this->keys_[0]), limit,
        "both sides of the join have many records of it, so aggregate or filter one first");
  }

 private:
  static constexpr std::size_t no_row = SIZE_MAX;
  template <std::size_t Side>
  static constexpr bool keeps_unmatched = Side == 0 ? !std::same_as<Right, W> : !std::same_as<Left, V>;

  template <class Item>
  struct Row {
    Item value;
    std::size_t previous;  ///< With the same key.
  };
  struct Chain {
    std::size_t last = no_row;
    bool matched = false;
  };

  template <std::size_t Side, class Item>
  void hold(std::span<std::pair<K, Item>> records) {
    this->keys_.look_up(records, true, this->groups_);
    chains_.resize(this->keys_.size());
    auto& rows = std::get<Side>(rows_);
    for (std::size_t row = 0; row < records.size(); ++row) {
      row_bytes_ += sizeof(Row<Item>) + heap_bytes(records[row].second);
      rows.push_back(
          {pass(records[row].second), std::exchange(chains_[this->groups_[row]].last, rows.size())});
    }
  }

  template <std::size_t Side, class Item>
  void match(std::span<std::pair<K, Item>> records) {
    this->keys_.look_up(records, false, this->groups_);
    const auto& rows = std::get<1 - Side>(rows_);
    for (std::size_t row = 0; row < records.size(); ++row) {
      const auto group = this->groups_[row];
      if (group != KeySet<K>::none) {
        chains_[group].matched = true;
        for (std::size_t at = chains_[group].last; at != no_row; at = rows[at].previous) {
          emit<Side>(this->keys_[group], records[row].second, rows[at].value);
        }
      } else if constexpr (keeps_unmatched<Side>) {
        K key = pass(records[row].first);
        make_canonical(key);
        emit<Side>(key, records[row].second, std::nullopt);
      }
    }
  }

  template <std::size_t Side>
  void emit_unmatched() {
    if constexpr (keeps_unmatched<Side>) {
      const auto& rows = std::get<Side>(rows_);
      for (std::size_t group = 0; group < chains_.size(); ++group) {
        for (std::size_t at = chains_[group].last; !chains_[group].matched && at != no_row;
             at = rows[at].previous) {
          emit<Side>(this->keys_[group], rows[at].value, std::nullopt);
        }
      }
    }
  }

  template <std::size_t Side>
  void emit(const K& key, const auto& own, const auto& other) {
    if constexpr (Side == 0) {
      emit_.emplace(std::piecewise_construct, std::tie(key), std::tie(own, other));
    } else {
      emit_.emplace(std::piecewise_construct, std::tie(key), std::tie(other, own));
    }
  }

  Emitter<Result>& emit_;
  Section held_ = Section::first;
  LargeVector<Chain> chains_;
  std::pair<LargeVector<Row<V>>, LargeVector<Row<W>>> rows_;
  std::size_t row_bytes_ = 0;
};

/// A side that is already partitioned as the result stays on its ranks, and counts as no shuffle.
template <class K, class V, class W, class State>
NodePtr two_sided_node(const NodePtr& left, const NodePtr& right, const char* name,
                       const ShuffleOptions& options) {
  using Result = typename State::Result;
  refuse_checkpoint(options, name);
  const Partitioner partitioner = choose_partitioner(options, {left.get(), right.get()});
  NodePtr node = shuffle_node(
      {name,
       {{left, left->partitioner() != partitioner}, {right, right->partitioner() != partitioner}},
       partitioner.num_partitions(),
       partitioner},
      [rule = partitioner.key_rule<K>(), steals = options.work_stealing](Node& self, Buckets& buckets) {
        route_all<K, V>(self.parent(0), Section::first, buckets, rule, steals);
        route_all<K, W>(self.parent(1), Section::second, buckets, rule, steals);
      },
      emitting<Result>([](Node& self, int partition, Emitter<Result>& emit) {
        State state(emit);
        reduce_partition(state, *self.buckets, partition);
      }));
  define_partitioning(*node, options);
  return node;
}

}  // namespace fanin::detail
