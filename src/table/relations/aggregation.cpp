#include "table/relations/aggregation.hpp"

#include <fmt/format.h>

#include "fanin/detail/tree/levels.hpp"
#include "table/expression/rewriting.hpp"
#include "table/groupby/aggregate_set.hpp"
#include "table/relations/integer_keys.hpp"
#include "table/relations/projection.hpp"
#include "table/rows/readings.hpp"

namespace fanin::table {
namespace {

using Function = Aggregate::Function;

bool counts_distinct(const Aggregate& aggregate) {
  return aggregate.function == Function::count_distinct || aggregate.function == Function::approx_distinct;
}

std::size_t result_count(const Aggregate& aggregate) {
  return aggregate.function == Function::top ? static_cast<std::size_t>(aggregate.parameter) : 1;
}

/// `operand` is the aggregate's last. Units are kept where they stay true.
io::ColumnInfo result_column(const Aggregate& aggregate, const io::ColumnInfo& operand, bool weighted) {
  io::ColumnInfo column{.numeric = true, .type = ColumnType::float64};
  switch (aggregate.function) {
    case Function::rows:
    case Function::count:
    case Function::count_distinct:
    case Function::approx_distinct: return {.numeric = true, .type = ColumnType::int64, .counts = true};
    case Function::min:
    case Function::max:
      column = operand;
      if (operand.type == ColumnType::cell && operand.numeric && !operand.has_words)
        column.type = ColumnType::number;
      break;
    case Function::argmin:
    case Function::argmax: column = operand; break;
    case Function::top:
      column.type = holds_numbers(operand.type) ? operand.type : ColumnType::number;
      [[fallthrough]];
    case Function::mean:
    case Function::median:
    case Function::quantile: column.units = operand.units, column.calendar = operand.calendar; break;
    case Function::sum: column.type = ColumnType::number; [[fallthrough]];
    case Function::std:
    case Function::pstd:
      if (!is_time(operand) && !(weighted && aggregate.function == Function::sum))
        column.units = operand.units;
      break;
    default: break;
  }
  if (column.type != ColumnType::int64) column.epoch_calendar = operand.epoch_calendar;
  column.key = column.sets_words_aside = column.integer_ids = false;
  column.visibility = io::Visibility::listed;
  column.counts = false;
  return column;
}

}  // namespace

void Aggregation::add_hints(Names& hints, const Names& keys, const Names& aggregates,
                            const GroupOptions& options) {
  table::add_hints(hints, keys);
  if (options.weight) table::add_hints(hints, {*options.weight});
  for (const std::string& text : aggregates) {
    try {
      const Aggregate aggregate =
          Aggregate::parse(text, [&](const std::string& name) { return hints.push_back(name), false; });
      table::add_hints(hints, aggregate.columns);
      if (aggregate.weight) table::add_hints(hints, {*aggregate.weight});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it may yet parse once the columns are known
    }
  }
}

Aggregation::Aggregation(RelationPtr& input, const Names& keys, const Names& aggregates, GroupOptions options)
    : input_(input), options_(std::move(options)) {
  if (options_.depth) detail::check_depth(*options_.depth);
  for (const auto& [name, column] : Operands(input, "keys").named(keys)) {
    query_.keys.push_back(column);
    io::ColumnInfo& key = columns_.emplace_back(*find_column(input->columns(), column));
    key.name = name;
    key.counts = false;
    key.dimensions = {name};
    key.key = true;
    key.sets_words_aside = false;
    key.visibility = io::Visibility::listed;
  }
  Operands operands(input, "aggregates");
  for (const std::string& text : aggregates)
    add_aggregate(Aggregate::parse(text, [&](const std::string& name) { return operands.is_column(name); }),
                  operands);
  if (options_.weight) query_.weight = operands.column(*options_.weight);
  describe_results();
  for (const Aggregate& aggregate : std::vector(query_.aggregates)) {
    if (counts_distinct(aggregate) && find_column(input->columns(), aggregate.columns[0])->has_words)
      count_as_written(aggregate.columns[0]);
  }
}

void Aggregation::add_aggregate(const Aggregate& written, Operands& operands) {
  std::vector<Names> components;
  std::size_t count = 1;
  for (const std::string& operand : written.columns) {
    const std::size_t own = components.emplace_back(operands.columns(operand)).size();
    if (own > 1 && count > 1 && own != count)
      throw detail::usage_error(fmt::format("{}: the columns of {} differ in their number of components",
                                            detail::setting("aggregates"), detail::in_quotes(written.name)));
    count = std::max(count, own);
  }
  for (std::size_t i = 0; i < count; ++i) {
    Aggregate shown = written;
    Aggregate& aggregate = query_.aggregates.emplace_back(written);
    std::string index;
    for (std::size_t j = 0; j < components.size(); ++j) {
      aggregate.columns[j] = components[j][components[j].size() > 1 ? i : 0];
      if (components[j].size() == 1) continue;
      index = aggregate.columns[j].substr(written.columns[j].size());
      shown.columns[j] += index;
    }
    if (count > 1) aggregate.name = written.named ? written.name + index : shown.default_name();
    if (written.weight) aggregate.weight = operands.column(*written.weight);
  }
}

void Aggregation::describe_results() {
  const AggregateSet states(query_);
  const Names keys = names_of(columns_);
  for (std::size_t i = 0; i < query_.aggregates.size(); ++i) {
    const Aggregate& aggregate = query_.aggregates[i];
    const io::ColumnInfo operand = aggregate.columns.empty()
                                       ? io::ColumnInfo()
                                       : *find_column(input_->columns(), aggregate.columns.back());
    for (std::size_t left = result_count(aggregate); left > 0; --left) {
      io::ColumnInfo& column =
          columns_.emplace_back(result_column(aggregate, operand, aggregate.weight || query_.weight));
      column.name = states.results[aggregate_of_result_.size()].column.name;
      column.dimensions = keys;
      aggregate_of_result_.push_back(i);
    }
  }
  require_distinct_names(names_of(columns_));
}

void Aggregation::count_as_written(const std::string& column) {
  io::ColumnInfo code = *find_column(input_->columns(), column);
  if (code.type != ColumnType::cell) return;
  code.name = Operands(input_, "aggregates").column("text(" + expression::back_quoted(column) + ")");
  for (Aggregate& aggregate : query_.aggregates) {
    if (counts_distinct(aggregate) && aggregate.columns[0] == column) aggregate.columns[0] = code.name;
  }
  codes_.push_back(std::move(code));
}

bool Aggregation::counts_cells_by_value(const GroupByQuery& query) const {
  return std::ranges::any_of(query.aggregates, [&](const Aggregate& aggregate) {
    return counts_distinct(aggregate) &&
           find_column(input_->columns(), aggregate.columns[0])->type == ColumnType::cell;
  });
}

Aggregation::Pruned Aggregation::prune(const std::vector<std::size_t>& needed) const {
  const std::size_t keys = query_.keys.size();
  std::vector<bool> kept(query_.aggregates.size());
  for (const std::size_t position : needed) {
    if (position >= keys) kept[aggregate_of_result_[position - keys]] = true;
  }
  Names used = query_.keys;
  Names named;
  std::vector<std::size_t> named_by;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    for (const std::string& column : query_.aggregates[i].columns) {
      (kept[i] ? used : named).push_back(column);
      if (!kept[i]) named_by.push_back(i);
    }
  }
  if (const auto widest = column_that_sets_rows(input_->columns(), named, used))
    kept[named_by[*widest]] = true;

  Pruned pruned{{.keys = query_.keys}, {}, first_positions(keys)};
  std::size_t next = keys;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const Aggregate& aggregate = query_.aggregates[i];
    for (std::size_t left = result_count(aggregate); left > 0; --left)
      pruned.positions.push_back(kept[i] ? next++ : SIZE_MAX);
    if (!kept[i]) continue;
    pruned.query.aggregates.push_back(aggregate);
    if (aggregate.takes_weight() && !aggregate.weight) pruned.query.weight = query_.weight;
  }
  pruned.inputs = group_by_requests(pruned.query);
  return pruned;
}

std::string Aggregation::describe(const Pruned& pruned) const {
  Names aggregates;
  for (const Aggregate& aggregate : pruned.query.aggregates) aggregates.push_back(aggregate.name);
  const Names keys = names_of(Columns(columns_.begin(), columns_.begin() + std::ssize(query_.keys)));
  return (keys.empty() ? "all rows" : joined(keys)) + (aggregates.empty() ? "" : ": " + joined(aggregates));
}

detail::NodePtr Aggregation::run(const Stream& stream, const Pruned& pruned, const Demand& demand) {
  constexpr std::uint64_t usual_row_bytes = 16;
  const IntegerKeys integer_keys(input_->columns(), query_.keys, demand.execution);
  const detail::NodePtr input = integer_keys.parsed(stream.node);
  Execution& execution = demand.execution;
  execution.check_width(query_.keys.size() + AggregateSet(pruned.query).results.size());
  std::vector<ColumnReading> readings;
  for (const io::ColumnRequest& request : codes_.empty() ? Requests() : pruned.inputs) {
    const auto code = std::ranges::find(codes_, request.name, &io::ColumnInfo::name);
    readings.push_back(code != codes_.end() ? ColumnReading(*code, io::Reading::any, ColumnReading::As::codes)
                                            : ColumnReading({}, io::Reading::key));
  }
  const auto mixed = std::make_shared<Names>();
  const auto on_mapped = [mixed, on_grouped = options_.on_grouped](const GroupByFindings& findings) {
    *mixed = findings.mixed_inputs;
    if (on_grouped) on_grouped(findings.rows);
  };
  detail::NodePtr grouped =
      group_by(codes_.empty() ? input : reread(input, std::move(readings)), pruned.query,
               {origin_of("the result of group_by", columns_), execution.next_checkpoint(*input),
                demand.read_twice, stream.bytes.value_or(0) / usual_row_bytes, on_mapped,
                may_steal(pruned.query, demand), options_.depth});
  if (execution.only_explains() || !counts_cells_by_value(pruned.query))
    return integer_keys.as_written(grouped);

  // The first rows of a column held only numbers. If words follow, its cells are codes after all.
  grouped->run_action("count distinct values", [] {});
  std::erase_if(*mixed, [&](const std::string& name) {
    return find_column(input_->columns(), name)->type != ColumnType::cell;
  });
  if (mixed->empty()) return integer_keys.as_written(grouped);
  if (execution.reads_stream) {
    const std::string& name = mixed->front();
    throw detail::input_error(
        fmt::format("column {} starts with numbers, but holds words too (to count its cells as they are "
                    "written, count text({}))",
                    detail::in_quotes(name), detail::printable(expression::back_quoted(name))));
  }
  for (const std::string& name : *mixed) count_as_written(name);
  return nullptr;
}

}  // namespace fanin::table
