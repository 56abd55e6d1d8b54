#pragma once

#include <functional>

#include "fanin/detail/base/block_store.hpp"
#include "fanin/detail/combine/buckets.hpp"
#include "fanin/detail/comm/placement.hpp"
#include "fanin/detail/comm/runtime.hpp"

namespace fanin::detail {

/// Moves each list of `store` to the rank that `owner(list)` names, by `MPI_Alltoallv` in rounds of bounded
/// size. A list then holds the blocks of rank 0, then those of rank 1, and so on. A rank's own lists stay
/// where they are. Collective.
void exchange(Runtime& runtime, BlockStore& store, FunctionRef<int(std::size_t)> owner);

/// Replaces the records in one bucket by a single combiner for each key.
using Recombine = std::function<void(Buckets& buckets, std::size_t bucket)>;

/// The same for buckets, which go to their partitions' owners. With `recombine`, the ranks of a host may
/// merge their records before those leave it. All ranks must pass it, or none.
void exchange(Runtime& runtime, Buckets& buckets, const Placement& placement,
              const Recombine& recombine = {});

}  // namespace fanin::detail
