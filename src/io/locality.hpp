#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/inputs.hpp"

// A remote file can be read anywhere, but best on the hosts that store its blocks.

namespace fanin::io {

/// Fills in the block maps of the remote files. The ranks share the requests. Collective.
void locate_blocks(detail::Runtime& runtime, std::vector<InputFile>& files);

/// The hosts that store a byte of `file`, as its server names them. None for a local file.
std::span<const std::string> hosts_storing(const InputFile& file, std::uint64_t offset);

/// Changes the `owners` of those `partitions` that any rank can read, so that ranks read what their own host
/// stores, as far as that leaves each an equal share. It changes nothing unless some host has an advantage.
void place_near_blocks(const detail::Hosts& hosts, std::span<const PartitionLoad> loads,
                       std::span<const std::size_t> partitions, std::vector<int>& owners);

}  // namespace fanin::io
