// The actions of `Table`, but for `collect`.

#include <fmt/core.h>

#include "fanin/detail/io/output.hpp"
#include "table/query.hpp"
#include "table/relations/operands.hpp"
#include "table/rows/readings.hpp"
#include "table/rows/stored.hpp"

namespace fanin {
namespace {

using table::Columns;
using table::Execution;

io::OutputSpec output_spec(const std::string& path, const OutputOptions& options) {
  const std::string file = path == "-" ? "" : path;
  const io::Format format = io::format_of(file);
  if (options.pretty && format == io::Format::hdf5)
    throw detail::usage_error(detail::setting("pretty") + " makes text, not HDF5");
  return {file, options.pretty ? io::Format::pretty : format, options.overwrite, options.command};
}

/// Cells of text tables go to a text file as they were written. They are read as numbers where the file has
/// types, or where they were written in a way that the file's readers would not know.
bool is_saved_as_number(const io::ColumnInfo& column, io::Format format) {
  return column.type == ColumnType::cell && !column.key && !column.has_words &&
         (format == io::Format::hdf5 || column.format != io::CellFormat());
}

io::Kind least_kind(const io::ColumnInfo& column, io::Format format) {
  if (column.type == ColumnType::float32 || column.type == ColumnType::float64) return io::Kind::real;
  return table::holds_numbers(column.type) || is_saved_as_number(column, format) ? io::Kind::integer
                                                                                 : io::Kind::text;
}

detail::NodePtr rows_to_save(table::Relation& relation, const Columns& columns, io::Format format,
                             const io::Output& output, Execution& execution) {
  const table::Demand demand{
      .execution = execution,
      .requests = table::all_requests(columns),
      .dealing = output.writes_early() ? detail::Dealing::in_turns : detail::Dealing::in_blocks};
  const detail::NodePtr rows = table::resumable(execution, relation.open(demand).node, columns.size(),
                                                table::origin_of("the result", columns));
  std::vector<table::ColumnReading> readings;
  for (const io::ColumnInfo& column : columns) {
    const io::Reading reading = is_saved_as_number(column, format) ? io::Reading::any : io::Reading::key;
    readings.emplace_back(column, reading, table::ColumnReading::As::plain_numbers);
  }
  return table::reread(rows, std::move(readings));
}

}  // namespace

void check_output(const Context& ctx, const std::string& path, const OutputOptions& options) {
  detail::Session& session = *detail::session_of(ctx);
  session.collectively("check_output", [&] { io::open_output(session.runtime, output_spec(path, options)); });
}

std::uint64_t Table::save(const std::string& path, const OutputOptions& options) const {
  const io::OutputSpec spec = output_spec(path, options);
  std::unique_ptr<io::Output> output;
  query_->session->collectively("save", [&] { output = io::open_output(query_->session->runtime, spec); });
  const table::RelationPtr relation = query_->bind("save");
  const Columns columns = table::listed_columns(relation->columns());
  Execution execution(query_->session, Execution::Purpose::run, options.checkpoint);
  const detail::NodePtr rows = rows_to_save(*relation, columns, spec.format, *output, execution);

  std::uint64_t count = 0;
  rows->run_action("write", [&] {
    std::vector<io::OutputColumn> header;
    for (const io::ColumnInfo& column : columns)
      header.push_back({column.name, least_kind(column, spec.format)});
    output->start(std::move(header));
    count = output->commit(rows->placement(), [&](int partition) {
      table::each_batch(*rows, partition,
                        [&](const io::Batch& batch) { output->write(partition, batch.rows, batch.columns); });
    });
  });
  execution.remove_checkpoints();
  return count;
}

std::uint64_t Table::count() const {
  Execution execution(query_->session);
  const detail::NodePtr rows =
      query_->bind("count")->open({.execution = execution, .order = table::Order::any}).node;
  std::uint64_t count = 0;
  rows->run_action("count", [&] {
    for (const int partition : rows->own_partitions())
      table::each_batch(*rows, partition, [&](const io::Batch& batch) { count += batch.rows; });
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
  return {relation->open({.execution = execution, .requests = requests, .read_twice = true}).node,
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
