#include "table/numeric/passes.hpp"

#include "fanin/dataset/files.hpp"

namespace fanin::table {

Passes::Passes(const std::shared_ptr<detail::Session>& session, io::TableFiles& files,
               const std::vector<io::ColumnRequest>& requests, int depth)
    : depth_(depth) {
  const std::shared_ptr<io::TableSource> source = files.open(requests);
  node_ = detail::source_node(session, "table", source,
                              [source](detail::Node& self, int partition, detail::Sink sink) {
                                source->read(partition, [&](io::Batch batch) {
                                  self.runtime().comm.check();
                                  sink(std::span<io::Batch>(&batch, 1));
                                });
                              });
}

void Passes::read(int partition, detail::FunctionRef<void(const io::Batch&)> visit) const {
  node_->each_batch<io::Batch>(partition, [&](std::span<io::Batch> batches) { visit(batches.front()); });
}

}  // namespace fanin::table
