#pragma once

#include <string>

#include "fanin/combine/map_side.hpp"
#include "fanin/dataset/narrow.hpp"

namespace fanin {

struct CheckpointOptions {
  /// For what fanin cannot see: the values that your functions capture, or their version. A checkpoint with
  /// another label counts as one of another query.
  std::string label;
  /// Replace a checkpoint of other inputs or another query, in place of refusing it.
  bool overwrite = false;
};

namespace detail {

/// Hands on the records in one block.
using BlockDecoder = void (*)(std::string_view block, Sink sink);

struct StoredType {
  const char* name;
  RecordFormat format;
  BlockDecoder decode;
};

template <class T>
StoredType stored_type() {
  if constexpr (check_storable<T>()) {
    return {typeid(T).name(), record_format<T>, [](std::string_view bytes, Sink sink) {
              RecordReader<T> reader;
              for (ByteReader block(bytes); !block.done();) sink(reader.next(block));
            }};
  }
  return {};
}

/// A node that reads `path`, which is written from `node` first unless it already holds that. Collective.
NodePtr checkpoint_node(const NodePtr& node, const std::string& path, const CheckpointOptions& options,
                        StoredType type);
/// A node that reads `path`, whatever it was made from. Collective.
NodePtr stored_node(const std::shared_ptr<Session>& session, const std::string& path, StoredType type);

/// The map side of an aggregation, as a checkpoint sees it.
struct MapState {
  std::vector<MapSide*> sides;
  std::string label;  ///< Adds to the node's definition.
  /// For whatever else the caller gathers: encodes what is new since the last call, and takes that in again.
  std::function<std::string()> save;
  std::function<void(std::string_view)> restore;
};

/// Calls `map` for each of this rank's partitions of `self`'s parent, and flushes the map sides. With a
/// `folder` it saves its progress there, now and then and when asked to suspend, and first takes up what an
/// earlier run has saved. Collective.
void map_partitions_resumably(Node& self, const std::string& folder, const MapState& state,
                              FunctionRef<void(int)> map);

}  // namespace detail
}  // namespace fanin
