#include "table/rows/batches.hpp"

#include <numeric>

namespace fanin::table {

using detail::Node;
using detail::NodePtr;

NodePtr flattened(const NodePtr& input) { return transformed(input, "flatten", io::BatchFlattener()); }

NodePtr batch_source(const std::shared_ptr<detail::Session>& session,
                     const std::shared_ptr<io::TableSource>& source, detail::Dealing dealing) {
  return source_node(
      session, "table", source,
      [source](Node& self, int partition, detail::Sink sink) {
        source->read_encoded(partition, [&](const io::Batch& batch) {
          self.runtime().comm.check();
          emit_batch(sink, batch);
        });
      },
      dealing);
}

std::vector<std::size_t> first_positions(std::size_t count) {
  std::vector<std::size_t> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

NodePtr picked(const NodePtr& input, std::vector<std::size_t> positions) {
  const std::uint64_t definition = detail::hash_key(positions);
  NodePtr node = transformed(input, "select",
                             [positions = std::move(positions), columns = std::vector<io::Column>()](
                                 const io::Batch& batch, VisitBatch visit) mutable {
                               columns.clear();
                               for (const std::size_t position : positions)
                                 columns.push_back(batch.columns[position]);
                               visit(batch.with(columns));
                             });
  node->define(definition);
  return node;
}

NodePtr numbered(const NodePtr& input, std::function<std::uint64_t(int)> first) {
  return narrow_node(input, "row", false,
                     [first = std::move(first)](Node& self, int partition, detail::Sink sink) {
                       std::array<io::Number, detail::batch_rows> numbers;
                       std::vector<io::Column> columns;
                       auto next = static_cast<std::int64_t>(first(partition));
                       each_batch(self.parent(), partition, [&](const io::Batch& batch) {
                         for (std::size_t row = 0; row < batch.rows; ++row) numbers[row].integer = next++;
                         columns.assign(batch.columns.begin(), batch.columns.end());
                         columns.push_back({.present = bit(io::Kind::integer), .numbers = numbers.data()});
                         emit_batch(sink, {batch.rows, columns, batch.origin});
                       });
                     });
}

}  // namespace fanin::table
