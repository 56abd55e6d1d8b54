// The actions of `Table`, except `collect` and `save`.

#include <fmt/format.h>

#include "table/query.hpp"
#include "table/relations/operands.hpp"
#include "table/rows/batches.hpp"

namespace fanin {

using table::Execution;

std::uint64_t Table::count() const {
  Execution execution(query_->session);
  const detail::NodePtr rows = query_->bind("count")
                                   ->open({.execution = execution,
                                           .order = table::Order::any,
                                           .dealing = detail::Dealing::by_weight,
                                           .split_by_ranks = true,
                                           .leeway = table::Leeway::all})
                                   .node;
  std::uint64_t count = 0;
  rows->run_action("count", [&] {
    each_partition(*rows, true, [&](int partition) {
      table::each_encoded_batch(*rows, partition, [&](const io::Batch& batch) { count += batch.rows; });
    });
    count = rows->runtime().comm.sum(count);
  });
  return count;
}

std::pair<detail::NodePtr, std::vector<std::string>> Table::open_batches(
    const Strings& columns, const std::vector<io::Reading>& readings) const {
  table::Names hints;
  table::add_hints(hints, columns.list);
  table::Names names;
  table::Requests requests;
  const table::RelationPtr relation = query_->bind("rows", hints, [&](table::RelationPtr& bound) {
    const std::vector<table::NamedOperand> found = table::Operands(bound, "columns").named(columns.list);
    if (found.size() != readings.size())
      throw detail::usage_error(
          fmt::format("rows got {} types but {} columns", readings.size(), found.size()));
    for (const auto& [name, column] : found) {
      requests.push_back({column, readings[names.size()]});
      names.push_back(name);
    }
  });
  Execution execution(query_->session);
  return {table::flattened(
              relation->open({.execution = execution, .requests = requests, .read_twice = true}).node),
          std::move(names)};
}

Schema Table::schema() const { return table::schema_of(query_->bind("schema")->columns()); }

std::string Table::explain() const {
  const table::RelationPtr relation = query_->bind("explain");
  Execution execution(query_->session, Execution::Purpose::explain);
  relation->open({execution, table::all_requests(table::listed_columns(relation->columns()))});
  return execution.plan();
}

}  // namespace fanin
