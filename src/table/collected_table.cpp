#include "fanin/collected_table.hpp"

#include "table/query.hpp"
#include "table/rows/batch_codec.hpp"
#include "table/rows/gathered_rows.hpp"
#include "table/rows/readings.hpp"

namespace fanin {
namespace table {

struct HeldRows {
  Columns columns;
  GatheredRows rows;
};

namespace {

CollectedTable collect(const Query& query, Recipients recipients) {
  const char* action = recipients == Recipients::all ? "collect" : "collect_local";
  const RelationPtr relation = query.bind(action);
  const auto held = std::make_shared<HeldRows>(HeldRows{listed_columns(relation->columns())});
  Execution execution(query.session);
  Demand demand = Demand::of_result(execution, all_requests(held->columns));
  if (recipients != Recipients::all) demand.leeway = Leeway::none;
  const detail::NodePtr rows = relation->open(demand).node;
  rows->run_action(action, [&] { held->rows = gather_rows(*rows, recipients); });
  return CollectedTable(held);
}

}  // namespace
}  // namespace table

CollectedTable Table::collect() const { return table::collect(*query_, table::Recipients::all); }
CollectedTable Table::collect_local() const { return table::collect(*query_, table::Recipients::own); }

std::size_t CollectedTable::size() const { return rows_->rows.size; }
Schema CollectedTable::schema() const { return table::schema_of(rows_->columns); }

void CollectedTable::read(const std::string& name, io::Reading reading, table::VisitBatch visit) const {
  const std::size_t position = table::position_of(rows_->columns, name);
  table::ColumnReading cells(rows_->columns[position], reading);
  table::BatchDecoder decoder({position}, table::ResultOrigin("the collected table"));
  for (const std::string_view record : rows_->rows.records) {
    decoder.decode(record, [&](const io::Batch& batch) {
      const io::Column column = cells.read(batch.columns.front(), batch);
      visit({batch.rows, {&column, 1}, batch.origin});
    });
  }
}

}  // namespace fanin
