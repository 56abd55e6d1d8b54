#include "table/groupby/sorted_rows.hpp"

#include "fanin/dataset/by_key.hpp"
#include "fanin/shuffle/ranges.hpp"
#include "table/groupby/order_key.hpp"

// Rows are cut into ranges of keys until each fits the cache. No two have the same key, so that always ends.
// They travel as their values alone: to make their order keys anew costs less than to move and spill those.

namespace fanin::table {
namespace {

using detail::BlockStore;
using detail::Buckets;
using detail::ByteReader;
using detail::Node;
using detail::Section;
using Sample = detail::KeySample<std::string>;

constexpr std::uint64_t most_sorted_bytes = 2 << 20;
constexpr std::uint64_t part_bytes = 256 << 10;

/// Sends rows to the lists of their ranges.
class Ranges {
 public:
  using Key = std::pair<std::string_view, detail::Nothing>;

  Ranges(std::vector<std::string> bounds, BlockStore& store)
      : bounds_(std::move(bounds)),
        views_(bounds_.begin(), bounds_.end()),
        finder_(views_, {}),
        store_(store) {}

  static std::size_t list(std::size_t range) { return Buckets::list(range, Section::first); }

  void add(std::span<Key> keys, const PackedRows& values) const {
    std::array<std::uint32_t, detail::batch_rows> ranges;
    finder_.find(keys, ranges);
    for (std::size_t row = 0; row < keys.size(); ++row) values.append_to(store_, list(ranges[row]), row);
  }

 private:
  std::vector<std::string> bounds_;
  std::vector<std::string_view> views_;
  detail::RangeFinder<std::string_view> finder_;
  BlockStore& store_;
};

class RowSort {
 public:
  RowSort(detail::Memory& memory, std::size_t keys, std::size_t width)
      : memory_(memory), keys_(keys), packed_(width), charge_(memory), buffers_(width), columns_(width) {}

  void map(Node& self, Buckets& buckets, const RowSampler& sampler) {
    detail::Communicator& comm = self.runtime().comm;
    Sample sample(self.partitions() * buckets.per_partition(), comm.size(),
                  memory_.budget().working_set() / 4);
    sampler(self.parent(), [&](const RowsView& rows) { sample.add(order_keys(take(rows))); });
    const Ranges ranges(sample.bounds(comm, {}), buckets.store());
    self.parent().each_batch<RowsView>([&](std::span<RowsView> batch) {
      const detail::PhaseTimer timer(memory_.recorder(), Phase::combining);
      ranges.add(order_keys(take(batch.front())), packed_);
      memory_.recorder().stage().shuffle_records += batch.front().count;
    });
  }

  /// Hands on the rows of some adjacent ranges in order, and frees them.
  void reduce(BlockStore& store, std::size_t first, std::size_t end, detail::Sink sink) {
    for (std::size_t range = first; range < end; ++range) {
      const std::size_t list = Ranges::list(range);
      if (load(store, list)) {
        store.clear(list);
        hand_on_sorted(sink);
      } else {
        split(store, list, sink);
      }
    }
  }

 private:
  /// A row in `loaded_`: its order key, then its values.
  struct Place {
    std::size_t key;
    std::size_t values;
  };

  // Both leave the rows in `packed_`, and return their number.
  std::size_t take(const RowsView& rows) {
    for (std::size_t i = 0; i < packed_.width(); ++i)
      packed_.set_column(i, rows.columns[i], rows.count, Equality::none);
    return rows.count;
  }
  std::size_t take(ByteReader& block, std::size_t most = detail::batch_rows) {
    std::size_t rows = 0;
    for (; rows < most && !block.done(); ++rows)
      block.take(packed_.decode(rows, block.position(), packed_.width()) - block.position());
    return rows;
  }

  /// Of the first rows in `packed_`. They last until the next call.
  std::span<Ranges::Key> order_keys(std::size_t rows) {
    std::array<std::size_t, detail::batch_rows + 1> starts{};
    key_bytes_.clear();
    for (std::size_t row = 0; row < rows; ++row) {
      append_order_key(key_bytes_, {packed_.row(row), keys_});
      starts[row + 1] = key_bytes_.size();
    }
    key_views_.resize(rows);
    for (std::size_t row = 0; row < rows; ++row)
      key_views_[row].first = {key_bytes_.data() + starts[row], starts[row + 1] - starts[row]};
    return key_views_;
  }

  /// Returns false if the list is too large to be sorted at once.
  bool load(BlockStore& store, std::size_t list) {
    const detail::PhaseTimer timer(memory_.recorder(), Phase::merging);
    const bool large = store.bytes(list) > most_sorted_bytes;
    loaded_.clear();
    places_.clear();
    BlockStore::Reader reader(store, list);
    for (ByteReader block(reader.next()); !block.done();) {
      const std::size_t bytes =
          loaded_.size() + places_.size() * (sizeof(Place) + 2 * sizeof(detail::SortItem));
      if (!places_.empty() && (large || bytes > memory_.budget().working_set())) return false;
      charge_.set(bytes);
      const char* row = block.position();
      take(block, 1);
      const std::size_t key = loaded_.size();
      append_order_key(loaded_, {packed_.row(0), keys_});
      places_.push_back({key, loaded_.size()});
      loaded_.append({row, block.position()});
      if (block.done()) block = ByteReader(reader.next());
    }
    return true;
  }

  void hand_on_sorted(detail::Sink sink) {
    const std::size_t count = places_.size();
    {
      const detail::PhaseTimer timer(memory_.recorder(), Phase::merging);
      detail::sort_indices(count, items_, {}, [this](std::size_t row) {
        return std::string_view(loaded_.data() + places_[row].key, loaded_.data() + places_[row].values);
      });
    }
    for (std::size_t done = 0; done < count; done += detail::batch_rows) {
      memory_.check();
      RowsView rows{std::min(detail::batch_rows, count - done), columns_};
      for (std::size_t row = 0; row < rows.count; ++row)
        packed_.decode(row, loaded_.data() + places_[items_[done + row].index].values, packed_.width());
      for (std::size_t i = 0; i < columns_.size(); ++i) {
        unpack_column(packed_.row(0) + i, columns_.size(), rows.count, buffers_[i]);
        columns_[i] = buffers_[i].view();
      }
      sink(std::span(&rows, 1));
    }
  }

  void split(BlockStore& store, std::size_t list, detail::Sink sink) {
    constexpr std::size_t sampled_per_block = 4;
    ++memory_.recorder().stage().bucket_splits;
    const std::size_t count =
        std::clamp<std::uint64_t>(store.bytes(list) / part_bytes, 4, Buckets::fan_out(memory_.budget(), 1));
    BlockStore parts(memory_, Ranges::list(count));
    {
      const detail::PhaseTimer timer(memory_.recorder(), Phase::merging);
      Sample sample(count, 1, memory_.budget().working_set() / 4);
      store.read(list, [&](std::string_view bytes) {
        ByteReader block(bytes);
        sample.add(order_keys(take(block, sampled_per_block)));
      });
      const Ranges ranges(sample.own_bounds({}), parts);
      store.read(list, [&](std::string_view bytes) {
        for (ByteReader block(bytes); !block.done();) ranges.add(order_keys(take(block)), packed_);
      });
    }
    store.clear(list);
    reduce(parts, 0, count, sink);
  }

  detail::Memory& memory_;
  std::size_t keys_;
  PackedRows packed_;
  detail::ByteBuffer key_bytes_;
  std::vector<Ranges::Key> key_views_;

  detail::Charge charge_;
  detail::ByteBuffer loaded_;
  detail::LargeVector<Place> places_;
  detail::LargeVector<detail::SortItem> items_;
  std::vector<io::ColumnBuffer> buffers_;
  std::vector<io::Column> columns_;
};

}  // namespace

detail::NodePtr sorted_rows(const detail::NodePtr& rows, std::size_t keys, std::size_t width,
                            RowSampler sampler) {
  return detail::shuffle_node(
      {"sort_by_key", {{rows, true}}, rows->partitions()},
      [=, sampler = std::move(sampler)](Node& self, Buckets& buckets) {
        RowSort(self.runtime().memory, keys, width).map(self, buckets, sampler);
      },
      [=](Node& self, int partition, detail::Sink sink) {
        const std::size_t count = self.buckets->per_partition();
        RowSort(self.runtime().memory, keys, width)
            .reduce(self.buckets->store(), partition * count, (partition + 1) * count, sink);
      });
}

}  // namespace fanin::table
