#pragma once

#include <optional>
#include <string_view>

#include "fanin/detail/comm/runtime.hpp"

namespace fanin::detail {

struct RankTree {
  std::optional<int> depth;
  bool recorded = true;  ///< The stage's metrics describe this tree.
};

/// Gets the padded bytes of two adjacent runs of ranks, and returns their merge.
using MergeBytes = FunctionRef<ByteBuffer(std::string_view left, std::string_view right)>;

/// Merges one encoded value from each rank along a tree, and returns the result on every rank. An empty `own`
/// stands for no value. For use inside `Communicator::collectively`.
ByteBuffer merge_ranks(Runtime& runtime, ByteBuffer own, MergeBytes merge, RankTree tree = {});

}  // namespace fanin::detail
