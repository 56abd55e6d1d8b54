#include <fmt/format.h>

#include "io/letter_case.hpp"
#include "table/relations/operands.hpp"
#include "table/relations/operations.hpp"
#include "table/relations/projection.hpp"
#include "table/rows/readings.hpp"
#include "table/rows/sorted_rows.hpp"
#include "table/rows/stored.hpp"

namespace fanin::table {
namespace {

struct OrderColumn {
  std::string name;
  bool descending = false;
  bool chosen = false;  ///< The user named this column, as opposed to a tie-breaker.
};

/// Takes a last ":desc" or ":asc" off.
OrderColumn split_direction(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  const std::string direction = colon == std::string::npos ? "" : io::in_lower_case(text.substr(colon + 1));
  if (direction != "desc" && direction != "asc") return {text};
  return {text.substr(0, colon), direction == "desc"};
}

class Ordering final : public Relation {
 public:
  Ordering(RelationPtr input, std::vector<OrderColumn> order, bool breaks_ties)
      : input_(std::move(input)), order_(std::move(order)), breaks_ties_(breaks_ties) {
    columns_ = input_->columns();
  }

  Stream open(const Demand& demand) override {
    describe(demand);
    // Cells are stored as they were written, and read as requested afterwards.
    Requests stored;
    std::vector<std::size_t> positions;
    for (const io::ColumnRequest& request : demand.requests)
      positions.push_back(add_request(stored, as_stored(request.name, request.decoded_time)));
    SortSpec spec{.width = stored.size(), .limit = limit_, .read_twice = demand.read_twice};
    for (const auto& [name, descending, chosen] : with_tie_breakers(demand.requests)) {
      const io::ColumnInfo& column = columns_[position_of(columns_, name)];
      const bool decoded = std::ranges::count(stored, as_stored(name, false)) == 0 &&
                           (is_best_decoded(column) || std::ranges::count(stored, as_stored(name, true)) > 0);
      spec.keys.push_back({add_request(stored, as_stored(name, decoded)),
                           {descending, column.key, column.type == ColumnType::cell && !column.has_words,
                            column.format, chosen}});
    }
    for (const io::ColumnRequest& request : demand.requests) {
      if (sets_rows_aside(columns_, request)) add_request(stored, request);
    }
    if (limit_) spec.leading_number = leading_number(stored, spec.keys.front().column);
    demand.execution.check_width(stored.size());

    const ResultOrigin origin = origin_of("the result of order_by", columns_);
    spec.steals = demand.leeway != Leeway::none;
    const detail::NodePtr input = input_->open(demand.of_shuffled_input(stored, spec.steals)).node;
    const detail::NodePtr sorted =
        sorted_rows(resumable(demand.execution, input, stored.size(), origin), spec, origin);
    return {reread(picked(sorted, std::move(positions)), columns_, demand.requests)};
  }

  bool pushes_filters() const override { return true; }
  bool take_filter(const expression::Syntax& condition) override {
    return add_filter(input_, condition), true;
  }
  void expect_limit(std::uint64_t rows) override { limit_ = std::min(rows, limit_.value_or(rows)); }

 private:
  void describe(const Demand& demand) const {
    Names keys;
    for (const OrderColumn& column : order_) keys.push_back(column.name + (column.descending ? ":desc" : ""));
    demand.describe("order_by " + joined(keys) +
                    (limit_ ? fmt::format(", keeping the first {} rows of each rank", *limit_) : ""));
  }

  io::ColumnRequest as_stored(const std::string& name, bool decoded_time) const {
    const io::ColumnInfo& column = columns_[position_of(columns_, name)];
    return {column.name, io::Reading::key, decoded_time && is_time(column)};
  }

  /// Tie-breakers after the last requested column are dropped, since the consumer could not see their effect.
  std::vector<OrderColumn> with_tie_breakers(const Requests& requests) const {
    std::vector<OrderColumn> order = order_;
    std::vector<bool> ordered(columns_.size());
    for (const OrderColumn& column : order_) ordered[position_of(columns_, column.name)] = true;
    std::size_t end = 0;
    for (const io::ColumnRequest& request : requests) {
      const std::size_t position = position_of(columns_, request.name);
      if (!ordered[position]) end = std::max(end, position + 1);
    }
    const std::optional<Names> grid = grid_in_use(requests);
    const auto on_grid = [&](const std::string& dimension) {
      return !grid || std::ranges::count(*grid, dimension) > 0;
    };
    for (std::size_t i = 0; breaks_ties_ && i < end; ++i) {
      if (!ordered[i] && columns_[i].visibility == io::Visibility::listed &&
          std::ranges::all_of(columns_[i].dimensions, on_grid))
        order.push_back({columns_[i].name});
    }
    return order;
  }

  /// The dimensions of the sorted and requested columns, if one of them is a grid's variable. Reading a
  /// column with other dimensions would change the set of rows.
  std::optional<Names> grid_in_use(const Requests& requests) const {
    Names used = names_of(requests);
    for (const OrderColumn& column : order_) used.push_back(column.name);
    Names grid;
    bool has_variable = false;
    for (const std::string& name : used) {
      const io::ColumnInfo& column = columns_[position_of(columns_, name)];
      has_variable |= !column.key && column.dimensions.size() > 1;
      for (const std::string& dimension : column.dimensions) {
        if (std::ranges::count(grid, dimension) == 0) grid.push_back(dimension);
      }
    }
    return has_variable ? std::optional(grid) : std::nullopt;
  }

  std::optional<std::size_t> leading_number(Requests& stored, std::size_t leading) const {
    const io::ColumnInfo& column = columns_[position_of(columns_, stored[leading].name)];
    if (holds_numbers(column.type)) return leading;
    if (column.type != ColumnType::cell || column.has_words) return std::nullopt;
    return add_request(stored, {column.name, io::Reading::any});
  }

  RelationPtr input_;
  std::vector<OrderColumn> order_;
  bool breaks_ties_;
  std::optional<std::uint64_t> limit_;
};

}  // namespace

RelationPtr ordered_by_keys(RelationPtr input, std::size_t keys) {
  std::vector<OrderColumn> order;
  for (std::size_t key = 0; key < keys; ++key) order.push_back({input->columns()[key].name});
  return keys == 0 ? std::move(input) : std::make_unique<Ordering>(std::move(input), std::move(order), false);
}

Binder ordering(Binder input, Names columns) {
  if (columns.empty()) throw detail::usage_error("order_by needs at least one column");
  return [input = std::move(input), columns = std::move(columns)](Names hints) {
    add_hints(hints, columns);
    for (const std::string& list : columns) {
      add_hints(hints, {split_direction(list).name});
      for (const std::string& item : split_list(list)) add_hints(hints, {split_direction(item).name});
    }
    RelationPtr relation = input(hints);
    Operands operands(relation, "order_by");
    std::vector<OrderColumn> order;
    for (const std::string& list : columns) {
      for (const std::string& item :
           operands.is_column(split_direction(list).name) ? Names{list} : operands.items({list})) {
        const OrderColumn column = operands.is_column(item) ? OrderColumn{item} : split_direction(item);
        for (const std::string& name : operands.columns(column.name))
          order.push_back({name, column.descending, true});
      }
    }
    return std::make_unique<Ordering>(std::move(relation), std::move(order), true);
  };
}

}  // namespace fanin::table
