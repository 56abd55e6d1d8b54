#include "table/groupby/sorted_rows.hpp"

#include "fanin/dataset/sort.hpp"
#include "table/groupby/order_key.hpp"

// Rows travel as their cells alone. Their order keys are made anew on each side of the shuffle, which costs
// less than to move and spill them.

namespace fanin::table {
namespace {

using detail::Buckets;
using detail::ByteReader;
using detail::Lane;
using detail::Node;

class RowSort {
 public:
  RowSort(std::size_t keys, std::size_t width) : keys_(keys), cells_(width), records_(detail::batch_rows) {}

  void map(Node& self, Buckets& buckets, const RowSampler& sampler) {
    detail::Runtime& runtime = self.runtime();
    detail::KeySample<std::string> sample(self.partitions() * buckets.per_partition(), runtime.comm.size(),
                                          runtime.memory.budget().table() / 4);
    sampler(self.parent(), [&](const Rows& rows) { sample.add(order_keys(rows)); });
    const std::vector<std::string> bounds = sample.bounds(runtime.comm, {});
    const detail::RangeFinder<std::string> finder(bounds, {});

    self.parent().each_batch<Rows>([&](std::span<Rows> batch) {
      const detail::PhaseTimer timer(runtime.recorder, Phase::combining);
      std::array<std::uint32_t, detail::batch_rows> ranges;
      finder.find(order_keys(batch.front()), ranges);
      for (std::size_t row = 0; row < batch.front().count; ++row)
        cells_.append_to(buckets.store(), Buckets::list(ranges[row], Lane::first), row);
      runtime.recorder.stage().shuffle_records += batch.front().count;
    });
  }

  void reduce(Buckets& buckets, int partition, detail::Sink sink) {
    detail::Sorter<std::string, detail::Nothing> sorter(buckets.store().memory(), {});
    std::vector<io::ColumnBuffer> buffers(cells_.width());
    std::vector<io::Column> columns(cells_.width());
    const auto hand_on = [&](std::span<Record> sorted) {
      take_cells(sorted);
      for (std::size_t i = 0; i < columns.size(); ++i) {
        cells_to_column(cells_.row(0) + i, columns.size(), sorted.size(), buffers[i]);
        columns[i] = buffers[i].view();
      }
      Rows rows{sorted.size(), columns};
      sink(std::span(&rows, 1));
    };
    buckets.read_once = true;
    const std::size_t count = buckets.per_partition();
    for (std::size_t bucket = partition * count; bucket < (partition + 1) * count; ++bucket) {
      buckets.store().read(Buckets::list(bucket, Lane::first), [&](std::string_view bytes) {
        for (ByteReader block(bytes); !block.done();) sorter.add(keyed_rows(block));
      });
      buckets.done_with(bucket);
      sorter.finish(hand_on);
    }
  }

 private:
  using Record = std::pair<std::string, detail::Nothing>;

  /// Leaves the rows' cells in `cells_`.
  std::span<Record> order_keys(const Rows& rows) {
    for (std::size_t i = 0; i < cells_.width(); ++i)
      cells_.set_column(i, rows.columns[i], rows.count, Equality::none);
    for (std::size_t row = 0; row < rows.count; ++row) {
      bytes_.clear();
      append_order_key(bytes_, {cells_.row(row), keys_});
      records_[row].first = bytes_.view();
    }
    return std::span(records_).first(rows.count);
  }

  /// A batch of rows as the sorter takes them: the order key, the cells, and the size of those.
  std::span<Record> keyed_rows(ByteReader& block) {
    std::size_t rows = 0;
    for (; rows < detail::batch_rows && !block.done(); ++rows) {
      const auto size = static_cast<std::uint32_t>(cells_.decode(0, block.position(), cells_.width()) - block.position());
      bytes_.clear();
      append_order_key(bytes_, {cells_.row(0), keys_});
      bytes_.append({block.take(size), size});
      detail::encode(bytes_, size);
      records_[rows].first = std::string(bytes_.view());
    }
    return std::span(records_).first(rows);
  }

  void take_cells(std::span<const Record> keyed) {
    bytes_.clear();  // The strings have no padding.
    for (const auto& [record, nothing] : keyed) {
      const char* end = record.data() + record.size() - sizeof(std::uint32_t);
      bytes_.append({end - detail::load<std::uint32_t>(end), end});
    }
    const char* at = bytes_.data();
    for (std::size_t row = 0; row < keyed.size(); ++row) at = cells_.decode(row, at, cells_.width());
  }

  std::size_t keys_;
  CellRows cells_;
  std::vector<Record> records_;
  detail::ByteBuffer bytes_;
};

}  // namespace

detail::NodePtr sorted_rows(const detail::NodePtr& rows, std::size_t keys, std::size_t width,
                            RowSampler sampler) {
  return detail::shuffle_node(
      {"sort_by_key", {{rows, true}}, rows->partitions()},
      [=, sampler = std::move(sampler)](Node& self, Buckets& buckets) {
        RowSort(keys, width).map(self, buckets, sampler);
      },
      [=](Node& self, int partition, detail::Sink sink) {
        RowSort(keys, width).reduce(*self.buckets, partition, sink);
      });
}

}  // namespace fanin::table
