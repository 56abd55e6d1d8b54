#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "fanin/error.hpp"

namespace fanin {

/// A context's settings. An unset member falls back to the environment variable in its comment.
struct Options {
  /// The memory budget of each rank, in bytes (`FANIN_MEMORY`). By default, a share of what Slurm, the
  /// cgroup, `ulimit` and the host allow.
  std::optional<std::size_t> memory;
  /// The folder for spill files (`FANIN_SCRATCH`). By default `TMPDIR`, or `/var/tmp` if that is in memory.
  std::optional<std::string> scratch;
  /// The JSON file that `run` or `Context::write_metrics` writes (`FANIN_METRICS`).
  std::optional<std::string> metrics;
  /// Whether the metrics file may replace an existing file. By default it replaces only an earlier metrics
  /// file.
  std::optional<bool> overwrite_metrics;
  /// The most that a rank sends or receives in one round of a shuffle, or in one message.
  std::optional<std::size_t> round_bytes;
  /// The time between checkpoints, for a job that has a checkpoint folder.
  double checkpoint_seconds = 300;
  /// Whether `run` shows a long job's progress on standard error.
  bool progress = false;
  /// The syntax in which notes, and the errors that `run` prints, mention options.
  SettingStyle setting_style = as_cpp_option;
  /// The route of shuffles, for experiments (`FANIN_SHUFFLE`). "flat" sends from every rank to every rank.
  /// "hosts" exchanges within each host first, and then between hosts. A number N does the same as if every N
  /// ranks were a host. The default, "auto", chooses for each shuffle.
  std::optional<std::string> shuffle;
};

}  // namespace fanin
