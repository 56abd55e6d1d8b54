#include "io/letter_case.hpp"
#include "table/expression/rewriting.hpp"
#include "table/join/join.hpp"
#include "table/relations/aggregation.hpp"
#include "table/relations/operations.hpp"
#include "table/relations/projection.hpp"
#include "table/rows/readings.hpp"

namespace fanin::table {
namespace {

/// An internal column is named by its expression, with blanks after it where that name is taken.
bool is_unnamed(const std::string& input_column, const std::string& name) {
  return io::equal_ignoring_case(
      input_column.substr(0, std::max(input_column.find_last_not_of(' ') + 1, name.size())), name);
}

/// Reads its input twice: to group it, and to look up each row's group.
class Transformation final : public Relation {
 public:
  Transformation(RelationPtr input, const Names& keys, const Names& aggregates, const GroupOptions& options)
      : input_(std::move(input)), aggregation_(input_, keys, aggregates, options) {
    columns_ = input_->columns();
    const Columns& grouped = aggregation_.columns();
    for (std::size_t i = 0; i < grouped.size(); ++i) {
      io::ColumnInfo column = grouped[i];
      const bool is_key = i < aggregation_.keys().size();
      // A key becomes a column only if it has been given a name.
      if (is_key && is_unnamed(aggregation_.keys()[i], column.name)) continue;
      column.dimensions.clear();
      added_.emplace_back(column.name, i);
      put_column(columns_, std::move(column));
    }
  }

  /// The columns that come from the groups.
  Names added() const {
    Names names;
    for (const auto& [name, position] : added_) names.push_back(name);
    return names;
  }

  Stream open(const Demand& demand) override {
    for (;;) {
      if (Stream stream = try_opening(demand); stream.node) return stream;
    }
  }

  bool pushes_filters() const override { return true; }
  /// A condition on the keys alone keeps or drops whole groups.
  bool take_filter(const expression::Syntax& condition) override {
    const auto on_keys =
        expression::renamed(condition, [&](const std::string& name) -> std::optional<std::string> {
          const Names& keys = aggregation_.keys();
          if (const auto added = position_in_groups(name))
            return *added < keys.size() ? std::optional(keys[*added]) : std::nullopt;
          const auto is_same = [&](const std::string& key) {
            return find_column(input_->columns(), key) == find_column(input_->columns(), name);
          };
          return std::ranges::any_of(keys, is_same) ? std::optional(name) : std::nullopt;
        });
    if (on_keys) add_filter(input_, *on_keys);
    return on_keys.has_value();
  }

 private:
  std::optional<std::size_t> position_in_groups(const std::string& name) const {
    const auto added = std::ranges::find(added_, columns_[position_of(columns_, name)].name, &Added::first);
    return added != added_.end() ? std::optional(added->second) : std::nullopt;
  }

  Stream try_opening(const Demand& demand) {
    std::vector<std::size_t> needed;
    for (const io::ColumnRequest& request : demand.requests) {
      if (const auto position = position_in_groups(request.name)) needed.push_back(*position);
    }
    const Aggregation::Pruned pruned = aggregation_.prune(needed);
    if (needed.empty()) return {without_groups(demand, pruned.inputs)};
    demand.describe("transform " + aggregation_.describe(pruned));

    Requests inputs = pruned.inputs;
    JoinSpec spec{.key_names = aggregation_.keys(), .missing_keys_match = true};
    std::vector<std::size_t> left = first_positions(spec.keys());
    std::vector<std::size_t> right = left;
    std::vector<ColumnReading> readings;
    for (const io::ColumnRequest& request : demand.requests) {
      const io::ColumnInfo& column = columns_[position_of(columns_, request.name)];
      const auto added = position_in_groups(request.name);
      spec.outputs.push_back(added ? JoinSpec::Output{.right = right.size() - spec.keys()}
                                   : JoinSpec::Output{.left = left.size()});
      added ? right.push_back(pruned.positions[*added]) : left.push_back(add_request(inputs, request));
      added ? readings.emplace_back(column, request.reading, ColumnReading::As::unmarked)
            : readings.emplace_back(column, io::Reading::key);
    }
    spec.left_width = left.size();
    spec.right_width = right.size();

    Demand input_demand = demand.of_input(inputs);
    input_demand.read_twice = true;
    if (!is_order_free(pruned.query)) input_demand.leeway = Leeway::none;
    const Stream rows = input_->open(input_demand);
    const detail::NodePtr& input = rows.node;
    const detail::NodePtr grouped =
        aggregation_.run({picked(input, first_positions(pruned.inputs.size())), rows.bytes}, pruned,
                         demand.of_shuffled_input({}, demand.leeway == Leeway::all));
    if (!grouped) return {};
    return {
        reread(join_rows(demand.execution, picked(input, std::move(left)), picked(grouped, std::move(right)),
                         spec, {demand.ordered(), demand.read_twice, demand.leeway == Leeway::all},
                         origin_of("the result of transform", columns_)),
               std::move(readings)),
        rows.bytes};
  }

  /// One of `named` may still decide which rows a grid has.
  detail::NodePtr without_groups(const Demand& demand, const Requests& named) {
    Demand input_demand = demand;
    if (const auto extra =
            column_that_sets_rows(input_->columns(), names_of(named), names_of(demand.requests)))
      input_demand.requests.push_back(named[*extra]);
    return picked(input_->open(input_demand).node, first_positions(demand.requests.size()));
  }

  /// A column's name, and its position among the groups' columns.
  using Added = std::pair<std::string, std::size_t>;

  RelationPtr input_;
  Aggregation aggregation_;
  std::vector<Added> added_;
};

}  // namespace

Binder transformation(Binder input, Names keys, Names aggregates, GroupOptions options) {
  if (aggregates.empty()) throw detail::usage_error("transform needs an aggregate");
  if (options.sort) throw detail::usage_error("transform keeps the order of its rows, and cannot sort them");
  return [input = std::move(input), keys = std::move(keys), aggregates = std::move(aggregates),
          options = std::move(options)](Names hints) {
    Aggregation::add_hints(hints, keys, aggregates, options);
    auto transformed = std::make_unique<Transformation>(input(hints), keys, aggregates, options);
    Names added = transformed->added();
    return std::make_unique<Projection>(std::move(transformed), std::move(added));
  };
}

}  // namespace fanin::table
