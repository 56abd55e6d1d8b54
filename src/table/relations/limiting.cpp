#include "table/relations/operations.hpp"
#include "table/rows/readings.hpp"
#include "table/rows/stored.hpp"

namespace fanin::table {
namespace {

class Limiting final : public Relation {
 public:
  Limiting(RelationPtr input, std::uint64_t rows) : input_(std::move(input)), rows_(rows) {
    columns_ = input_->columns();
    input_->expect_limit(rows);
  }

  Stream open(const Demand& demand) override {
    demand.describe("limit " + std::to_string(rows_));
    // Cells are parsed after the limit, so that a word beyond it is no error. But bad rows must not count
    // towards the limit.
    Demand input_demand = demand.of_drained_input(demand.requests);
    input_demand.order = Order::exact;
    input_demand.leeway = std::min(demand.leeway, Leeway::ranks);
    for (io::ColumnRequest& request : input_demand.requests) {
      if (!sets_rows_aside(columns_, request)) request.reading = io::Reading::key;
    }
    const detail::NodePtr first = store_first_rows(input_->open(input_demand).node, rows_);
    const detail::NodePtr rows = read_stored(
        first, demand.requests.size(), origin_of("the first " + std::to_string(rows_) + " rows", columns_));
    return {reread(rows, columns_, demand.requests)};
  }

  void expect_limit(std::uint64_t rows) override { input_->expect_limit(rows_ = std::min(rows, rows_)); }

 private:
  RelationPtr input_;
  std::uint64_t rows_;
};

}  // namespace

Binder limiting(Binder input, std::uint64_t rows) {
  return [input = std::move(input), rows](const Names& hints) {
    return std::make_unique<Limiting>(input(hints), rows);
  };
}

}  // namespace fanin::table
