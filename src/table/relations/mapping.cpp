#include <fmt/format.h>

#include "table/arrays/arrow_builder.hpp"
#include "table/relations/operands.hpp"
#include "table/relations/operations.hpp"
#include "table/relations/projection.hpp"
#include "table/rows/readings.hpp"
#include "table/rows/stored.hpp"

namespace fanin::table {
namespace {

/// Numbers may change their type from batch to batch, as they may from file to file.
void check_mapped(const Columns& expected, const std::vector<NamedArray>& arrays) {
  const Columns given = columns_of(arrays);
  if (names_of(given) != names_of(expected)) {
    throw detail::usage_error(fmt::format(
        "map_batches: the function gave the columns {} for a batch, and not {}",
        detail::printable(joined(names_of(given))), detail::printable(joined(names_of(expected)))));
  }
  const auto contents = [](const io::ColumnInfo& column) {
    return !column.numeric ? "text" : column.units.empty() ? "numbers" : detail::in_quotes(column.units);
  };
  const std::vector<bool> have_values = columns_with_values(arrays);
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!have_values[i] || contents(given[i]) == contents(expected[i])) continue;
    throw detail::usage_error(fmt::format("map_batches: the function gave {} in {} for a batch, and not {}",
                                          contents(given[i]), detail::in_quotes(given[i].name),
                                          contents(expected[i])));
  }
}

/// The rows that the user's function returns. It may use any column, so nothing is pushed down through it.
class Mapping final : public Relation {
 public:
  Mapping(RelationPtr input, BatchMapper mapper, Columns columns, BatchOptions options)
      : input_(std::move(input)), mapper_(std::move(mapper)), options_(options) {
    columns_ = std::move(columns);
  }

  Stream open(const Demand& demand) override {
    demand.describe("map_batches: " + joined(names_of(demand.requests)));
    const Columns given = listed_columns(input_->columns());
    Demand all = demand.of_input({});
    for (const io::ColumnInfo& column : given) all.requests.push_back({column.name, io::Reading::key});
    all.order = Order::exact;  // The function must see the same batches, whatever consumes them.
    all.read_twice = all.split_by_ranks = false;
    all.leeway = Leeway::none;
    std::vector<std::size_t> positions;
    for (const io::ColumnRequest& request : demand.requests)
      positions.push_back(position_of(columns_, request.name));

    detail::NodePtr node = detail::narrow_node(
        input_->open(all).node, "map_batches", false,
        [given, positions, mapper = mapper_, columns = columns_, options = options_](
            detail::Node& self, int partition, detail::Sink sink) {
          ChunkReader reader(fmt::format("the result of map_batches for partition {}", partition), positions,
                             false);
          each_arrow_batch(self.parent(), partition, given, options, [&](ArrowStream batch) {
            const std::vector<NamedArray> arrays = mapper(std::move(batch));
            if (common_rows(arrays, "map_batches") == 0) return;
            check_mapped(columns, arrays);
            reader.read(arrays, [&](const io::Batch& mapped) { emit_batch(sink, mapped); });
          });
        });
    node->define(std::nullopt);  // A checkpoint cannot see what the function does.
    // A second call need not give the same rows, as with random numbers.
    if (demand.read_twice)
      node =
          read_stored(store_rows(node), positions.size(), origin_of("the result of map_batches", columns_));
    return {reread(node, columns_, demand.requests, ColumnReading::As::unmarked)};
  }

 private:
  RelationPtr input_;
  BatchMapper mapper_;
  BatchOptions options_;
};

}  // namespace

Binder mapping(Binder input, BatchMapper mapper, const std::vector<NamedArray>& columns,
               BatchOptions options) {
  check_batch_options(options);
  if (columns.empty()) throw detail::usage_error("map_batches needs at least one column in its result");
  Columns results = columns_of(columns);
  require_distinct_names(names_of(results));
  return [input = std::move(input), mapper = std::move(mapper), results = std::move(results),
          options](const Names& /*hints*/) {
    return as_source(std::make_unique<Mapping>(input({}), mapper, results, options));
  };
}

}  // namespace fanin::table
