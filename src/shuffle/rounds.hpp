#pragma once

#include <optional>

#include "fanin/detail/base/block_store.hpp"
#include "fanin/detail/comm/runtime.hpp"

namespace fanin::detail {

/// Gives the peer that a list goes to, or nothing if the list stays.
using PeerOfList = FunctionRef<std::optional<int>(std::size_t)>;

/// One hop of a shuffle: moves lists of `store` to peers, by `MPI_Alltoallv` in rounds of bounded size. The
/// peers are the members of `within`, or all ranks if that is null. A list must not both leave a rank and
/// arrive there. Its blocks end up in the order of the ranks that wrote them. Collective over all ranks.
void move_lists(Runtime& runtime, const RankGroup* within, BlockStore& store, PeerOfList peer_of);

}  // namespace fanin::detail
