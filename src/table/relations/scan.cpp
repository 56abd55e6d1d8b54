#include "table/relations/scan.hpp"

#include <fmt/format.h>

#include "base/urls.hpp"
#include "table/expression/clauses.hpp"
#include "table/expression/rewriting.hpp"
#include "table/expression/skipping.hpp"
#include "table/relations/operations.hpp"
#include "table/relations/projection.hpp"
#include "table/rows/readings.hpp"
#include "table/rows/stored.hpp"

namespace fanin::table {
namespace {

/// Refuses a file in which one of these columns has another calendar than in the first.
std::function<void(const io::Batch&)> calendar_check(const Columns& columns, const Requests& requests,
                                                     const Names& times) {
  std::vector<std::pair<std::size_t, io::ColumnInfo>> checked;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const io::ColumnInfo* column = find_column(columns, requests[i].name);
    if (column != nullptr && is_time(*column) && std::ranges::count(times, column->name) > 0)
      checked.emplace_back(i, *column);
  }
  if (checked.empty()) return {};
  return [checked](const io::Batch& batch) {
    for (const auto& [request, column] : checked) {
      const std::string calendar = io::as_text(batch.origin.column_attribute(request, "calendar"));
      if (same_calendar(calendar, column.calendar)) continue;
      throw detail::input_error(
          fmt::format("{}, column {}: the calendar is {}, but in the first file it is {} (take year(), "
                      "month() or date() of it first)",
                      detail::printable(batch.origin.path()), detail::in_quotes(column.name),
                      detail::in_quotes(calendar), detail::in_quotes(column.calendar)));
    }
  };
}

}  // namespace

Scan::Scan(std::shared_ptr<Files> files, Names hints) : files_(std::move(files)), hints_(std::move(hints)) {
  columns_ = files_->files->columns(hints_);
  files_->last_hints = hints_;
}

std::unique_ptr<io::TableSource> Scan::open_files(const Requests& requests, const io::ScanHints& allowed) {
  if (std::exchange(files_->last_hints, hints_) != hints_) files_->files->columns(hints_);
  return files_->files->scan(requests, allowed);
}

void Scan::refuse_column(const std::string& name) {
  open_files({{name}});  // The reader can say more, such as that the header may be another line.
  Relation::refuse_column(name);
}

Stream Scan::open(const Demand& demand, std::optional<Computation> computation) {
  Names read;  // A column may be requested in several readings.
  for (const io::ColumnRequest& request : demand.requests) {
    if (std::ranges::count(read, request.name) == 0) read.push_back(request.name);
  }
  demand.describe(
      fmt::format("read {}: {}", files_->description, read.empty() ? "no columns" : joined(read)));
  Requests requests = demand.requests;
  for (io::ColumnRequest& request : requests) request.in_order = demand.order == Order::exact;
  const bool filters = computation && computation->program.segments.size() > 1;
  const auto filter = expression::row_filter(filters ? computation->program : expression::Program());
  filter->keeps_cuts = demand.execution.has_checkpoint();
  std::unique_ptr<io::TableSource> opened =
      open_files(requests, {filter, demand.split_by_ranks && !filter->keeps_cuts});
  const io::TableSource& files = *opened;
  const std::size_t width = computation ? computation->program.outputs.size() : demand.requests.size();
  if (computation) {
    opened = expression::evaluated(std::move(opened), std::move(computation->program),
                                   std::move(computation->definition),
                                   calendar_check(columns_, demand.requests, computation->converted_times));
  }
  const std::shared_ptr<io::TableSource> source = std::move(opened);
  // A list of bad rows follows the source's own placement, and would otherwise need a pass of its own.
  const bool can_move = source->repeatable() && demand.execution.runtime().bad_rows.empty();
  const detail::NodePtr node = batch_source(demand.execution.session(), source,
                                            can_move ? demand.dealing : detail::Dealing::in_blocks);
  if (!source->repeatable()) return {read_stream(demand, node, width)};

  Stream stream{node, 0};
  for (int partition = 0; partition < node->partitions(); ++partition)
    *stream.bytes += source->weight(partition);
  if (!filters) stream.rows = [source, &files](int partition) { return files.rows(partition); };
  return stream;
}

detail::NodePtr Scan::read_stream(const Demand& demand, const detail::NodePtr& stream,
                                  std::size_t width) const {
  if (demand.execution.only_explains()) return stream;
  if (std::exchange(files_->stream_was_read, true))
    throw detail::usage_error("standard input or a pipe can be read only once: call cache() on its table");
  demand.execution.reads_stream = true;
  return demand.read_twice ? read_stored(store_rows(stream), width, origin_of(files_->description, columns_))
                           : stream;
}

Binder scan_files(std::shared_ptr<io::TableFiles> files, const Names& paths) {
  const std::string description =
      paths.size() > 2 ? fmt::format("{} and {} more", paths.front(), paths.size() - 1) : joined(paths);
  const auto shared =
      std::make_shared<Scan::Files>(Scan::Files{std::move(files), detail::without_credentials(description)});
  return [shared](const Names& hints) {
    Names names;
    Names calls;
    for (const std::string& hint : hints) {
      Names& list = expression::is_origin_call(hint) ? calls : names;
      if (std::ranges::count(list, hint) == 0) list.push_back(hint);
    }
    RelationPtr projection = as_source(std::make_unique<Scan>(shared, std::move(names)));
    // Later operations may no longer know a row's file, and then use these columns in place of the calls.
    for (const std::string& call : calls) {
      if (call == "row()" || find_column(projection->columns(), call) != nullptr) continue;
      expression::Syntax syntax = expression::parse_expression(detail::setting("let"), call);
      syntax.name = call;
      add_let(projection, syntax, io::Visibility::by_name);
    }
    return projection;
  };
}

}  // namespace fanin::table
