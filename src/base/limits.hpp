#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "fanin/wording.hpp"

namespace fanin::detail {

std::string format_size(std::uint64_t bytes);

/// An environment variable, unless it is unset or empty.
std::optional<std::string> environment(const char* name);

/// The memory that all ranks of this job may use on this host: the least that Slurm, the cgroup and the
/// machine allow. /proc and /sys are looked for under `root`.
std::size_t host_memory_limit(const std::filesystem::path& root = "/");

/// The address space that this process may still map under `ulimit -v` and `ulimit -d`, if either is set.
std::optional<std::size_t> address_space_left();

/// `TMPDIR` or /tmp. If that is a RAM file system, where spilling would free nothing, /var/tmp.
std::string default_scratch();

}  // namespace fanin::detail
