#pragma once

#include <filesystem>
#include <optional>

namespace fanin::detail {

/// Where the symbolic link at `path` leads, whether or not a file is there. `path` itself if it is no link.
std::filesystem::path link_target(const std::filesystem::path& path);

/// The folder that holds `path`: "." for a bare name.
std::filesystem::path folder_of(const std::filesystem::path& path);

/// The regular file behind a descriptor. A rank's standard streams go to its launcher. If that runs on this
/// host, this returns the file to which the launcher's stream is redirected.
std::optional<std::filesystem::path> redirected_file(int descriptor);

}  // namespace fanin::detail
