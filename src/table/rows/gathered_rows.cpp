#include "table/rows/gathered_rows.hpp"

#include <algorithm>

#include "table/rows/batch_codec.hpp"

namespace fanin::table {

GatheredRows gather_rows(detail::Node& batches, Recipients recipients) {
  detail::ByteBuffer own;
  for (const int partition : batches.own_partitions()) {
    each_batch(batches, partition, [&](const io::Batch& batch) {
      encode_batch(batch, partition, [&](std::size_t bytes) { return own.extend(bytes); });
    });
  }
  GatheredRows rows;
  detail::Communicator& comm = batches.runtime().comm;
  if (recipients == Recipients::own || comm.size() == 1) {
    rows.buffers.push_back(std::move(own));
  } else {
    rows.buffers = recipients == Recipients::all ? comm.all_gather(own.view()) : comm.gather(own.view(), 0);
  }
  const auto header_of = [](std::string_view record) { return detail::load<BatchHeader>(record.data()); };
  for (const detail::ByteBuffer& buffer : rows.buffers) {
    for (std::string_view rest = buffer.view(); !rest.empty();
         rest.remove_prefix(rows.records.back().size())) {
      rows.records.push_back(rest.substr(0, header_of(rest).bytes));
      rows.size += header_of(rest).rows;
    }
  }
  std::ranges::stable_sort(rows.records, {},
                           [&](std::string_view record) { return header_of(record).partition; });
  return rows;
}

}  // namespace fanin::table
