#include "fanin/collected_table.hpp"

#include <map>

#include "table/query.hpp"
#include "table/rows/batch_codec.hpp"
#include "table/rows/readings.hpp"

namespace fanin {
namespace table {

struct HeldRows {
  Columns columns;
  std::vector<detail::ByteBuffer> buffers;
  std::vector<std::string_view> records;  ///< In the buffers, in the order of the rows.
  std::size_t size = 0;
};

namespace {

CollectedTable collect(const Query& query, bool on_all_ranks) {
  const char* action = on_all_ranks ? "collect" : "collect_local";
  const RelationPtr relation = query.bind(action);
  const auto held = std::make_shared<HeldRows>(HeldRows{listed_columns(relation->columns())});
  Execution execution(query.session);
  const detail::NodePtr rows = relation->open({execution, all_requests(held->columns)}).node;
  rows->run_action(action, [&] {
    detail::ByteBuffer own;
    for (const int partition : rows->own_partitions()) {
      each_batch(*rows, partition, [&](const io::Batch& batch) {
        encode_batch(batch, partition, [&](std::size_t bytes) { return own.extend(bytes); });
      });
    }
    if (on_all_ranks) {
      held->buffers = rows->runtime().comm.all_gather(own.view());
    } else {
      held->buffers.push_back(std::move(own));
    }
  });
  const auto header_of = [](std::string_view record) { return detail::load<BatchHeader>(record.data()); };
  for (const detail::ByteBuffer& buffer : held->buffers) {
    for (std::string_view rest = buffer.view(); !rest.empty();
         rest.remove_prefix(held->records.back().size())) {
      held->records.push_back(rest.substr(0, header_of(rest).bytes));
      held->size += header_of(rest).rows;
    }
  }
  std::ranges::stable_sort(held->records, {},
                           [&](std::string_view record) { return header_of(record).partition; });
  return CollectedTable(held);
}

}  // namespace
}  // namespace table

CollectedTable Table::collect() const { return table::collect(*query_, true); }
CollectedTable Table::collect_local() const { return table::collect(*query_, false); }

std::size_t CollectedTable::size() const { return rows_->size; }
Schema CollectedTable::schema() const { return table::schema_of(rows_->columns); }

void CollectedTable::read(const std::string& name, io::Reading reading, table::VisitBatch visit) const {
  const std::size_t position = table::position_of(rows_->columns, name);
  table::ColumnReading cells(rows_->columns[position], reading);
  table::BatchDecoder decoder({position}, table::ResultOrigin("the collected table"));
  for (const std::string_view record : rows_->records) {
    decoder.decode(record, [&](const io::Batch& batch) {
      const io::Column column = cells.read(batch.columns.front(), batch);
      visit({batch.rows, {&column, 1}, batch.origin});
    });
  }
}

}  // namespace fanin
