#pragma once

#include "fanin/detail/dataset/files.hpp"

namespace fanin::detail {

/// The owners of a source's partitions. Every rank computes the same.
Placement deal_partitions(const io::Source& source, Dealing dealing, int ranks);

}  // namespace fanin::detail
