#pragma once

#include <optional>
#include <string>

#include "fanin/detail/combine/map_side.hpp"
#include "fanin/detail/dataset/narrow.hpp"

namespace fanin {

struct CheckpointOptions {
  /// Vouches that a stored result under this label is still right. fanin cannot see what your functions do or
  /// capture, so change it when they change. Without a label, the result is always computed.
  std::optional<std::string> label;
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

/// A node that reads `path`, which is written from `node` first unless its label vouches for it. Collective.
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
  bool steals = false;  ///< As in `each_partition`.
};

/// Calls `map` for each of this rank's partitions of `self`'s parent, and flushes the map sides. With a
/// `folder` it saves its progress there, now and then and when asked to suspend, and first takes up what an
/// earlier run has saved. The caller vouches that `self`'s definition and arguments say all that matters.
/// Collective.
void map_partitions_resumably(Node& self, const std::string& folder, const MapState& state,
                              FunctionRef<void(int)> map);
/// The same for an aggregation with users' functions, which is saved and resumed only under a `label`.
void map_partitions_if_labelled(Node& self, const std::string& folder,
                                const std::optional<std::string>& label, MapState state,
                                FunctionRef<void(int)> map);

}  // namespace detail
}  // namespace fanin
