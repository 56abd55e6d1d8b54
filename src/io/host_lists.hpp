#pragma once

#include <vector>

#include "io/file_finder.hpp"

namespace fanin::io {

/// Joins the files that all ranks have found together with those that each host has found on its own disk.
/// `own` is the list of this host on its first rank, and empty on the others.
///
/// A path that several hosts have counts once, so its copies must be equal. All ranks get the same list, but
/// with the stamps of their own host's copies. Collective.
std::vector<Sighting> join_host_lists(detail::Runtime& runtime, std::vector<Sighting> shared,
                                      std::vector<Sighting> own);

}  // namespace fanin::io
