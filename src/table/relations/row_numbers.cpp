#include "table/relations/row_numbers.hpp"

#include <numeric>

#include "table/rows/batches.hpp"

namespace fanin::table {
namespace {

class RowNumbers final : public Relation {
 public:
  explicit RowNumbers(RelationPtr input) : input_(std::move(input)) {
    columns_ = input_->columns();
    columns_.push_back({.name = unused_name(columns_, "row() "),
                        .numeric = true,
                        .type = ColumnType::int64,
                        .visibility = io::Visibility::internal});
  }

  Stream open(const Demand& demand) override {
    const std::string& own = columns_.back().name;
    if (std::ranges::count(demand.requests, own, &io::ColumnRequest::name) == 0) return input_->open(demand);
    demand.describe("number the rows");
    Demand input_demand = demand.of_input(demand.requests);
    std::erase_if(input_demand.requests,
                  [&](const io::ColumnRequest& request) { return request.name == own; });
    input_demand.order = Order::exact;
    input_demand.read_twice = true;
    input_demand.leeway = std::min(demand.leeway, Leeway::ranks);
    std::vector<std::size_t> positions;
    for (std::size_t next = 0; const io::ColumnRequest& request : demand.requests)
      positions.push_back(request.name == own ? input_demand.requests.size() : next++);

    Stream stream = input_->open(input_demand);
    const auto starts = std::make_shared<std::vector<std::uint64_t>>();
    const detail::NodePtr node =
        numbered(stream.node, [starts](int partition) { return (*starts)[partition]; });
    node->set_stage(
        {[starts, known = stream.rows](detail::Node& self) { *starts = first_rows(self.parent(), known); },
         false});
    stream.node = picked(node, std::move(positions));
    return stream;
  }

  void expect_limit(std::uint64_t rows) override { input_->expect_limit(rows); }

 private:
  /// The number of each partition's first row. Collective.
  static std::vector<std::uint64_t> first_rows(detail::Node& input, const decltype(Stream::rows)& known) {
    std::vector<std::uint64_t> starts(input.partitions());
    for (const int partition : input.own_partitions()) {
      if (partition + 1 == input.partitions()) break;
      std::uint64_t& rows = starts[partition + 1];
      if (const auto count = known ? known(partition) : std::nullopt) {
        rows = *count;
      } else {
        each_batch(input, partition, [&](const io::Batch& batch) { rows += batch.rows; });
      }
    }
    input.runtime().comm.sum(starts);
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    return starts;
  }

  RelationPtr input_;
};

}  // namespace

std::string add_row_numbers(RelationPtr& relation) {
  relation = std::make_unique<RowNumbers>(std::move(relation));
  return relation->columns().back().name;
}

}  // namespace fanin::table
