#include "table/relations/projection.hpp"

#include <fmt/format.h>

#include "table/expression/evaluator.hpp"
#include "table/expression/rewriting.hpp"
#include "table/relations/operations.hpp"
#include "table/relations/row_numbers.hpp"
#include "table/relations/scan.hpp"
#include "table/rows/readings.hpp"

namespace fanin::table {
namespace {

using expression::Syntax;

/// Gives expressions their columns' attributes from the schema, because a computed result has no file.
class SchemaOrigin final : public io::ForwardingOrigin {
 public:
  explicit SchemaOrigin(Columns requested) : requested_(std::move(requested)) {}

  io::Value column_attribute(std::size_t column, const std::string& name) const override {
    const io::ColumnInfo& info = requested_[column];
    const std::string& value = name == "units"               ? info.units
                               : info.epoch_calendar.empty() ? info.calendar
                                                             : info.epoch_calendar;
    return (name == "units" || name == "calendar") && !value.empty() ? io::Value(std::string_view(value))
                                                                     : io::Value();
  }
  const io::CellFormat& cell_format() const override {
    const auto cell = std::ranges::find(requested_, ColumnType::cell, &io::ColumnInfo::type);
    return cell != requested_.end() ? cell->format : input->cell_format();
  }

 private:
  Columns requested_;
};

Projection& projection_for(RelationPtr& relation, const Syntax& syntax) {
  const auto* projection = dynamic_cast<const Projection*>(relation.get());
  if (projection == nullptr || !projection->has_room_for(syntax))
    relation = std::make_unique<Projection>(std::move(relation));
  return static_cast<Projection&>(*relation);
}

/// Turns the calls that `relation` cannot answer itself into columns.
Syntax with_origin_columns(RelationPtr& relation, const Syntax& syntax) {
  std::optional<std::string> row_numbers;
  if (std::ranges::count(expression::origin_calls(syntax), "row()") > 0)
    row_numbers = add_row_numbers(relation);
  const auto* projection = dynamic_cast<const Projection*>(relation.get());
  const bool native =
      projection != nullptr && projection->knows_origins() && projection->has_room_for(syntax);
  for (const expression::Term& term : syntax.terms) {
    if (!native && expression::has_computed_index(syntax, term))
      throw syntax.mistake(
          term.at, "an attribute with a computed index must be a column before any join or other step");
  }
  return expression::without_origin_calls(syntax, [&](const std::string& call, const expression::Term& term) {
    if (call == "row()") return row_numbers;
    if (native) return std::optional<std::string>();
    if (std::ranges::count(relation->columns(), call, &io::ColumnInfo::name) > 0) return std::optional(call);
    throw syntax.mistake(
        term.at,
        "these rows no longer belong to a file (compute this in a column before they are grouped or cached)");
  });
}

}  // namespace

Projection::Projection(RelationPtr input, Names raw)
    : input_(std::move(input)),
      scan_(dynamic_cast<Scan*>(input_.get())),
      raw_(std::move(raw)),
      clauses_(input_->columns()) {
  columns_ = clauses_.columns();
}

bool Projection::has_room_for(const Syntax& syntax) const {
  const bool redefines =
      clauses_.is_let(syntax.name) && find_column(columns_, syntax.name)->name == syntax.name;
  return !redefines && clauses_.has_room_for(syntax);
}

bool Projection::is_raw(const std::string& input_column) const {
  const io::ColumnInfo* column = find_column(input_->columns(), input_column);
  return column != nullptr && std::ranges::count(raw_, column->name) > 0;
}

void Projection::add_let(const Syntax& definition, io::Visibility visibility) {
  clauses_.add_let(definition, visibility);
  columns_ = clauses_.columns();
}

bool Projection::take_filter(const Syntax& condition) {
  const Names used = expression::column_names(condition);
  const bool can_move = pushes_filters() && std::ranges::none_of(used, [&](const std::string& name) {
                          return clauses_.is_let(name);
                        });
  if (can_move && input_->take_filter(condition)) return true;
  if (!has_room_for(condition)) return false;
  add_condition(condition);
  return true;
}

void Projection::expect_limit(std::uint64_t rows) {
  if (!clauses_.has_conditions()) input_->expect_limit(rows);
}

void Projection::refuse_column(const std::string& name) {
  if (clauses_.only_hidden_lets()) input_->refuse_column(name);
  Relation::refuse_column(name);
}

Names Projection::convert_times(Requests& requests, bool lists_epochs) {
  Names times;
  for (io::ColumnRequest& request : requests) {
    const io::ColumnInfo* column = find_column(columns_, request.name);
    if (column == nullptr ||
        !(is_time(*column) ? request.decoded_time : lists_epochs && !column->epoch_calendar.empty()))
      continue;
    const std::string source = clauses_.time_behind(column->name);
    if (!is_raw(source)) continue;
    times.push_back(find_column(input_->columns(), source)->name);
    if (!is_time(*column)) continue;
    Syntax seconds = expression::parse_expression(detail::setting("let"),
                                                  "epoch(" + expression::back_quoted(column->name) + ")");
    seconds.name = unused_name(columns_, seconds.source);
    add_let(seconds, io::Visibility::internal);
    request = {seconds.name};
  }
  return times;
}

Stream Projection::open(const Demand& demand) {
  Requests requests = demand.requests;
  Names converted_times = convert_times(requests, demand.execution.uses_epoch_calendar);
  if (clauses_.only_hidden_lets() &&
      std::ranges::none_of(requests, [&](const auto& request) { return clauses_.is_let(request.name); }))
    return input_->open(demand);

  Demand input_demand = demand;
  const Names lines = clauses_.describe(requests);
  for (auto line = lines.rbegin(); line != lines.rend(); ++line, ++input_demand.depth)
    input_demand.describe(*line);
  expression::Program program = clauses_.compile(requests);
  program.encoded_bytes += demand.execution.runtime().memory.budget().total / 64;
  demand.execution.check_width(requests.size(), sizeof(io::ColumnBuffer));
  demand.execution.count_expression_steps(program.steps.size());
  input_demand.requests = program.requests;
  std::string definition = clauses_.definition(requests);
  if (scan_ == nullptr) return evaluate(input_demand, std::move(program), definition);
  return scan_->open(
      input_demand, Scan::Computation{std::move(program), std::move(definition), std::move(converted_times)});
}

Stream Projection::evaluate(const Demand& input_demand, expression::Program program,
                            const std::string& definition) {
  Columns requested;
  for (const io::ColumnRequest& request : input_demand.requests) {
    io::ColumnInfo& column = requested.emplace_back(*find_column(input_->columns(), request.name));
    if (request.decoded_time && is_time(column) && !is_raw(request.name)) column.units = common_time_units;
    if (request.decoded_time && !column.epoch_calendar.empty())
      input_demand.execution.uses_epoch_calendar = true;
  }
  Stream stream = input_->open(input_demand);
  if (clauses_.has_conditions()) stream.rows = nullptr;
  stream.node = transformed(
      stream.node, "expressions",
      [evaluator = std::make_unique<expression::Evaluator>(std::move(program)),
       origin = SchemaOrigin(std::move(requested))](const io::Batch& batch, VisitBatch visit) mutable {
        origin.input = &batch.origin;
        evaluator->run({batch.rows, batch.columns, origin, batch.runs}, visit);
      });
  stream.node->define(detail::hash_bytes(definition));
  return stream;
}

void add_let(RelationPtr& relation, const Syntax& definition, io::Visibility visibility) {
  const Syntax plain = with_origin_columns(relation, definition);
  projection_for(relation, plain).add_let(plain, visibility);
}

void add_filter(RelationPtr& relation, const Syntax& condition) {
  const Syntax plain = with_origin_columns(relation, condition);
  if (!relation->pushes_filters()) return projection_for(relation, plain).add_condition(plain);
  // Check the condition here, so that errors name these columns and not those of the operations below.
  expression::Clauses(relation->columns()).add_condition(plain);
  for (const Syntax& part : expression::conjuncts(plain)) {
    if (!relation->take_filter(part)) projection_for(relation, part).add_condition(part);
  }
}

RelationPtr as_source(RelationPtr source) {
  Names all = names_of(source->columns());
  return std::make_unique<Projection>(std::move(source), std::move(all));
}

Names hints_of(const Syntax& syntax) {
  Names hints = expression::column_names(syntax);
  std::ranges::copy(expression::origin_calls(syntax), std::back_inserter(hints));
  return hints;
}

Binder with_let(Binder input, Syntax definition) {
  return [input = std::move(input), definition = std::move(definition)](Names hints) {
    std::erase(hints, definition.name);
    std::ranges::copy(hints_of(definition), std::back_inserter(hints));
    RelationPtr relation = input(hints);
    add_let(relation, definition);
    return relation;
  };
}

Binder with_filter(Binder input, Syntax condition) {
  return [input = std::move(input), condition = std::move(condition)](Names hints) {
    std::ranges::copy(hints_of(condition), std::back_inserter(hints));
    RelationPtr relation = input(hints);
    add_filter(relation, condition);
    return relation;
  };
}

}  // namespace fanin::table
