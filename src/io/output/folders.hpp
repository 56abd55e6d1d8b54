#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "fanin/detail/comm/communicator.hpp"

namespace fanin::io {

/// Makes a rename or a new name in `folder` last. Not every file system can, and the name is there either
/// way.
void sync_folder(const std::filesystem::path& folder);

/// An NFS client may go on finding the older file under a name, or none, until it looks at the folder again.
void refresh_folder(const std::filesystem::path& folder);

/// The ranks share the removal of the files that rank 0 names. Failures are ignored, so rank 0 must see to
/// what is left. Collective.
void remove_together(detail::Communicator& comm, const std::vector<std::string>& paths);

}  // namespace fanin::io
