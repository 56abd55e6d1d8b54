#pragma once

#include <iterator>
#include <memory>
#include <optional>

#include "fanin/detail/base/invoke.hpp"
#include "fanin/detail/codec/records.hpp"
#include "fanin/detail/dataset/emitter.hpp"

// The operators that keep records in their partitions.

namespace fanin {
namespace detail {

template <class T>
inline constexpr RecordFormat record_format{
    [](BlockStore& store, std::size_t list, RecordSpan batch) {
      write_records<T>(store, list, batch.as<T>());
    },
    [](BlockStore& store, std::size_t list, Sink sink) { RecordReader<T>().read(store, list, sink); }};

// `stateless` says that all partitions may share `function`. It is a parameter because that may wrap the
// user's function.

template <class T, class U, bool stateless = true, class F>
NodePtr map_node(const NodePtr& parent, const char* name, bool keeps_partitioner, F function) {
  return narrow_node(
      parent, name, keeps_partitioner,
      emitting<U>([given = std::move(function)](Node& self, int partition, Emitter<U>& emit) mutable {
        auto&& function = own_copy<stateless>(given);
        self.parent().each_batch<T>(partition, [&](std::span<T> batch) {
          emit.emit_each(batch.size(), [&function, batch](std::size_t row) -> U {
            if constexpr (sizeof(T) > 8) prefetch_ahead(&batch[row]);
            return feed(function, batch[row]);
          });
        });
      }));
}

template <class T, class U, bool stateless = true, class F>
NodePtr flat_map_node(const NodePtr& parent, const char* name, bool keeps_partitioner, F function) {
  return narrow_node(
      parent, name, keeps_partitioner,
      emitting<U>([given = std::move(function)](Node& self, int partition, Emitter<U>& emit) mutable {
        auto&& function = own_copy<stateless>(given);
        self.parent().each_batch<T>(partition, [&](std::span<T> batch) {
          for (T& item : batch) {
            if constexpr (RawBytes<T> && sizeof(T) > 8) prefetch_ahead(&item);
            feed(function, item, emit);
          }
        });
      }));
}

/// The `emit` of `flat_map_values`.
template <class K, class U>
struct ValueEmitter {
  const K& key;
  Emitter<std::pair<K, U>>& emit;

  void operator()(U value) const { emit.emplace(key, std::move(value)); }
  template <class... Args>
  void emplace(Args&&... args) const {
    emit.emplace(key, U(std::forward<Args>(args)...));
  }
};

template <class T, class Keep>
NodePtr filter_node(const NodePtr& parent, Keep keep) {
  constexpr bool stateless = StatelessOf<Keep, const T&>;
  if constexpr (RawBytes<T> && sizeof(T) <= 64 && alignof(T) <= alignof(std::max_align_t)) {
    // Every record is copied and only the count depends on the test, so there is no branch to mispredict.
    return narrow_node(
        parent, "filter", true, [given = std::move(keep)](Node& self, int partition, Sink sink) mutable {
          auto&& keep = own_copy<stateless>(given);
          const auto buffer = std::make_unique_for_overwrite<std::byte[]>(batch_rows * sizeof(T));
          T* out = reinterpret_cast<T*>(buffer.get());
          self.parent().each_batch<T>(partition, [&keep, out, sink](std::span<T> batch) {
            std::size_t count = 0;
#pragma GCC unroll 2
            for (const T& item : batch) {
              const bool kept = static_cast<bool>(std::invoke(keep, item));
              std::memcpy(static_cast<void*>(out + count), static_cast<const void*>(&item), sizeof item);
              count += kept;
            }
            if (count > 0) sink(std::span(out, count));
          });
        });
  } else {
    return flat_map_node<T, T, stateless>(parent, "filter", true,
                                          [keep = std::move(keep)](Passed<T> item, Emitter<T>& emit) mutable {
                                            if (std::invoke(keep, std::as_const(item)))
                                              emit(static_cast<Passed<T>>(item));
                                          });
  }
}

/// Turns a partition, which pushes its batches, into something to pull them from. The parent runs on a stack
/// of its own, so nothing has to be stored.
class BatchPuller {
 public:
  BatchPuller(Node& node, int partition);
  ~BatchPuller();
  /// Valid until the next call.
  std::optional<RecordSpan> next();
  /// Throws the parent's error again, if it had one: the consumer may have caught it, and lost records.
  void check() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace detail

/// The input of `map_partitions`: a range that can be walked once. An element lasts until the next step.
template <class T>
class PartitionRange {
 public:
  class iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using reference = std::conditional_t<detail::maybe_shared<T>, const T&, T&>;
    using pointer = std::remove_reference_t<reference>*;

    iterator() = default;
    explicit iterator(const PartitionRange* range) : range_(range) {}
    reference operator*() const { return range_->rest_.front(); }
    pointer operator->() const { return &**this; }
    iterator& operator++() {
      range_->rest_ = range_->rest_.subspan(1);
      if (range_->rest_.empty()) range_->refill();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(const iterator& other) const { return at_end() == other.at_end(); }

   private:
    bool at_end() const { return range_ == nullptr || range_->rest_.empty(); }
    const PartitionRange* range_ = nullptr;
  };

  /// The range is a view of `cursor`, so copies of it share their position.
  struct Cursor {
    detail::BatchPuller batches;
    std::span<T> rest;
  };
  explicit PartitionRange(Cursor& cursor) : batches_(cursor.batches), rest_(cursor.rest) {}

  iterator begin() const {
    if (rest_.empty()) refill();
    return iterator(this);
  }
  iterator end() const { return {}; }

 private:
  void refill() const {
    if (const auto batch = batches_.next()) rest_ = batch->template as<T>();
  }

  detail::BatchPuller& batches_;
  std::span<T>& rest_;
};

namespace detail {

template <class T, class U, class F>
NodePtr map_partitions_node(const NodePtr& parent, bool keeps_partitioner, F function) {
  constexpr bool stateless = StatelessOf<F, int&, PartitionRange<T>&, Emitter<U>&>;
  return narrow_node(
      parent, "map_partitions", keeps_partitioner,
      emitting<U>([given = std::move(function)](Node& self, int partition, Emitter<U>& emit) mutable {
        auto&& function = own_copy<stateless>(given);
        typename PartitionRange<T>::Cursor cursor{{self.parent(), partition}, {}};
        PartitionRange<T> input(cursor);
        function(partition, input, emit);
        cursor.batches.check();
      }));
}

/// How often each record of a partition is drawn. It depends on the seed and the partition alone.
class Sampler {
 public:
  /// Throws a usage error for a fraction that is out of range.
  Sampler(double fraction, bool with_replacement, std::uint64_t seed);
  void start(int partition);
  std::uint64_t next_count() {
    if (gap_ > 0) return --gap_, 0;
    return draw();
  }

 private:
  std::uint64_t draw();
  void advance();

  double rate_;
  bool with_replacement_;
  std::uint64_t seed_;
  std::uint64_t state_ = 0;
  std::uint64_t gap_ = 0;
  double offset_ = 0;
};

template <class T>
NodePtr sample_node(const NodePtr& parent, const Sampler& settings) {
  return narrow_node(parent, "sample", true,
                     emitting<T>([settings](Node& self, int partition, Emitter<T>& emit) {
                       Sampler sampler = settings;
                       sampler.start(partition);
                       self.parent().each_batch<T>(partition, [&](std::span<T> batch) {
                         for (const T& item : batch) {
                           for (auto copies = sampler.next_count(); copies > 0; --copies) emit(item);
                         }
                       });
                     }));
}

/// Gives `node` a stage that counts its parent's partitions, and puts their first indices in `starts`.
void count_partitions_first(Node& node, std::shared_ptr<std::vector<std::uint64_t>> starts);

template <class T>
NodePtr zip_with_index_node(const NodePtr& parent) {
  using Indexed = std::pair<T, std::int64_t>;
  const auto starts = std::make_shared<std::vector<std::uint64_t>>();
  NodePtr node = narrow_node(parent, "zip_with_index", false,
                             emitting<Indexed>([starts](Node& self, int partition, Emitter<Indexed>& emit) {
                               auto index = static_cast<std::int64_t>((*starts)[partition]);
                               self.parent().each_batch<T>(partition, [&](std::span<T> batch) {
                                 for (T& item : batch) emit.emplace(pass(item), index++);
                               });
                             }));
  count_partitions_first(*node, starts);
  return node;
}

NodePtr union_node(const NodePtr& first, const NodePtr& second);
NodePtr coalesce_node(const NodePtr& parent, int partitions, RecordFormat format);

}  // namespace detail
}  // namespace fanin
