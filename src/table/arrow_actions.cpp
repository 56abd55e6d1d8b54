// The ways from a `Table` to Arrow.

#include "table/arrays/arrow_builder.hpp"
#include "table/query.hpp"
#include "table/rows/batch_codec.hpp"
#include "table/rows/gathered_rows.hpp"

namespace fanin {

ArrowStream Table::to_arrow(const ArrowOptions& options) const {
  const char* action = options.to == ArrowOptions::To::own ? "collect_local" : "collect";
  const table::RelationPtr relation = query_->bind(action);
  const table::Columns columns = table::listed_columns(relation->columns());
  table::Execution execution(query_->session);
  table::Demand demand = table::Demand::of_result(execution, table::all_requests(columns));
  if (options.to == ArrowOptions::To::own) demand.leeway = table::Leeway::none;
  const detail::NodePtr rows = relation->open(demand).node;
  ArrowStream stream;
  rows->run_action(action, [&] {
    table::ArrowBuilder builder(columns, {.decode_times = options.decode_times,
                                          .has_all_groups = query_->groups == table::Groups::all});
    const auto append = [&](const io::Batch& batch) { builder.append(batch, 0, batch.rows); };
    detail::Communicator& comm = rows->runtime().comm;
    if (options.to == ArrowOptions::To::own || comm.size() == 1) {
      for (const int partition : rows->own_partitions()) table::each_batch(*rows, partition, append);
      stream = builder.finish(&comm);
      return;
    }
    const table::GatheredRows gathered = table::gather_rows(*rows, options.to);
    table::BatchDecoder decoder(table::first_positions(columns.size()), table::ResultOrigin("the result"));
    for (const std::string_view record : gathered.records) decoder.decode(record, append);
    stream = builder.finish();
  });
  return stream;
}

Dataset<ArrowStream> Table::batches(const BatchOptions& options) const {
  table::check_batch_options(options);
  const table::RelationPtr relation = query_->bind("batches");
  const table::Columns columns = table::listed_columns(relation->columns());
  table::Execution execution(query_->session);
  const detail::NodePtr rows =
      relation->open({.execution = execution, .requests = table::all_requests(columns), .read_twice = true})
          .node;
  return Dataset<ArrowStream>(detail::narrow_node(
      rows, "batches", false, [columns, options](detail::Node& self, int partition, detail::Sink sink) {
        table::each_arrow_batch(self.parent(), partition, columns, options,
                                [&](ArrowStream batch) { sink(std::span(&batch, 1)); });
      }));
}

}  // namespace fanin
