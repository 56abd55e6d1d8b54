#include "table/numeric/passes.hpp"

#include "table/batch_source.hpp"

namespace fanin::table {

Passes::Passes(const std::shared_ptr<detail::Session>& session, io::TableFiles& files,
               const std::vector<io::ColumnRequest>& requests, int depth)
    : node_(batch_source(session, files.open(requests))), depth_(depth) {}

void Passes::read(int partition, detail::FunctionRef<void(const io::Batch&)> visit) const {
  node_->each_batch<io::Batch>(partition, [&](std::span<io::Batch> batches) { visit(batches.front()); });
}

}  // namespace fanin::table
