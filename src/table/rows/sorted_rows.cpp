#include "table/rows/sorted_rows.hpp"

#include "fanin/detail/dataset/sort.hpp"
#include "table/rows/best_rows.hpp"

namespace fanin::table {
namespace {

using detail::Node;
using detail::NodePtr;

NodePtr all_records(const NodePtr& input, const SortSpec& spec) {
  return narrow_node(input, "order keys", false, [spec](Node& self, int partition, detail::Sink sink) {
    SortCodec codec(spec);
    each_batch(self.parent(), partition, [&](const io::Batch& batch) {
      codec.encode_all(batch, [&](std::span<SortRecord> records) { sink(records); });
    });
  });
}

}  // namespace

NodePtr sorted_rows(const NodePtr& input, const SortSpec& spec, ResultOrigin origin) {
  const NodePtr sorted = detail::sort_node<std::string, detail::Nothing>(
      spec.limit ? best_rows(input, spec) : all_records(input, spec),
      {.partitions = input->runtime().comm.size(), .work_stealing = spec.steals});
  return narrow_node(sorted, "order_by", false,
                     [spec, origin = std::move(origin)](Node& self, int partition, detail::Sink sink) {
                       SortCodec codec(spec);
                       self.parent().buckets->read_once = !spec.read_twice;
                       self.parent().each_batch<SortRecord>(partition, [&](std::span<SortRecord> records) {
                         // Few of them at a time if they are long, because decoding copies them.
                         for (std::size_t count = 0; !records.empty(); records = records.subspan(count)) {
                           count = 0;
                           for (std::size_t bytes = 0; count < records.size() && bytes < detail::batch_bytes;)
                             bytes += records[count++].first.size();
                           codec.decode(records.first(count), origin,
                                        [&](const io::Batch& batch) { emit_batch(sink, batch); });
                         }
                       });
                     });
}

}  // namespace fanin::table
