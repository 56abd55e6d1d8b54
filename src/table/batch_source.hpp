#pragma once

#include "fanin/dataset/files.hpp"

namespace fanin::table {

/// A node whose records are the source's `io::Batch`es, one at a time.
inline detail::NodePtr batch_source(const std::shared_ptr<detail::Session>& session,
                                    const std::shared_ptr<io::TableSource>& source) {
  return source_node(session, "table", source,
                     [source](detail::Node& self, int partition, detail::Sink sink) {
                       source->read(partition, [&](io::Batch batch) {
                         self.runtime().comm.check();
                         sink(std::span(&batch, 1));
                       });
                     });
}

}  // namespace fanin::table
