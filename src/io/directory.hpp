#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fanin/error.hpp"

// What the names of inputs stand for, as this process sees the file system.

namespace fanin::io {

/// Such as "-" or /dev/fd/63. Only the process that was given such a name can open it.
bool names_a_descriptor(const std::string& name);
bool is_glob(const std::string& name);
/// True for a dangling link, and for a path that may not be looked at: reading it then tells the cause.
bool is_there(const std::string& path);

/// The paths of the entries that are read with a folder, in natural order.
std::vector<std::string> data_in_folder(const std::string& folder);
/// In natural order.
std::vector<std::string> glob_matches(const std::string& pattern);

/// Whether an entry of a folder is read with it. Throws if it shows the folder to be of a format that is not.
bool is_data_in_folder(const std::string& folder, std::string_view name);

/// `name` is printable.
Error holds_no_files(const std::string& name);
/// Why there are no files under a name.
Error nothing_found(const std::string& name);

/// Whether each host may have files of its own under `name`: it is no stream, and on no network file system.
bool may_be_node_local(const std::string& name);

}  // namespace fanin::io
