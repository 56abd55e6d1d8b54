#include "table/expression/rewriting.hpp"
#include "table/relations/aggregation.hpp"
#include "table/relations/operations.hpp"
#include "table/relations/projection.hpp"
#include "table/rows/readings.hpp"

namespace fanin::table {
namespace {

class Grouping final : public Relation {
 public:
  Grouping(RelationPtr input, const Names& keys, const Names& aggregates, const GroupOptions& options)
      : input_(std::move(input)), aggregation_(input_, keys, aggregates, options) {
    columns_ = aggregation_.columns();
    for (io::ColumnInfo& column : columns_) column.group_keys = aggregation_.keys().size();
  }

  std::size_t keys() const { return aggregation_.keys().size(); }

  Stream open(const Demand& demand) override {
    std::vector<std::size_t> needed;
    for (const io::ColumnRequest& request : demand.requests)
      needed.push_back(position_of(columns_, request.name));
    for (;;) {
      const Aggregation::Pruned pruned = aggregation_.prune(needed);
      demand.describe("group_by " + aggregation_.describe(pruned));
      const detail::NodePtr grouped = aggregation_.run(
          input_->open(demand.of_shuffled_input(pruned.inputs, may_steal(pruned.query, demand))), pruned,
          demand);
      if (!grouped) continue;
      for (std::size_t& position : needed) position = pruned.positions[position];
      return {
          reread(picked(grouped, std::move(needed)), columns_, demand.requests, ColumnReading::As::unmarked)};
    }
  }

  bool pushes_filters() const override { return true; }
  bool take_filter(const expression::Syntax& condition) override {
    const auto on_input = expression::renamed(condition, [&](const std::string& name) {
      const std::size_t position = position_of(columns_, name);
      return position < keys() ? std::optional(aggregation_.keys()[position]) : std::nullopt;
    });
    // Without keys there is one group, even if no row passes.
    if (!on_input || keys() == 0) return false;
    add_filter(input_, *on_input);
    return true;
  }

 private:
  RelationPtr input_;
  Aggregation aggregation_;
};

}  // namespace

Binder grouping(Binder input, Names keys, Names aggregates, GroupOptions options) {
  if (keys.empty() && aggregates.empty()) throw detail::usage_error("group_by needs a key or an aggregate");
  return [input = std::move(input), keys = std::move(keys), aggregates = std::move(aggregates),
          options = std::move(options)](const Names& /*hints*/) {
    Names hints;
    Aggregation::add_hints(hints, keys, aggregates, options);
    auto grouped = std::make_unique<Grouping>(input(hints), keys, aggregates, options);
    const std::size_t sorted_keys = options.sort ? grouped->keys() : 0;
    return ordered_by_keys(as_source(std::move(grouped)), sorted_keys);
  };
}

}  // namespace fanin::table
