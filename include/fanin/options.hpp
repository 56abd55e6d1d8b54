#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "fanin/error.hpp"

namespace fanin {

/// A context's settings. What is left unset comes from the environment variable named beside it.
struct Options {
  /// Bytes per rank (`FANIN_MEMORY`). By default, a share of what Slurm, the cgroup, `ulimit` and the host
  /// allow.
  std::optional<std::size_t> memory;
  /// The folder for spill files (`FANIN_SCRATCH`). By default `TMPDIR`, or `/var/tmp` if that is in memory.
  std::optional<std::string> scratch;
  /// The JSON file that `run` or `Context::write_metrics` writes (`FANIN_METRICS`).
  std::optional<std::string> metrics;
  /// Whether that may replace an existing file. By default it replaces an earlier metrics file, and no other.
  std::optional<bool> overwrite_metrics;
  /// The most that a rank sends or receives in one round of a shuffle, or in one message.
  std::optional<std::size_t> round_bytes;
  /// How often work with a checkpoint folder saves its progress.
  double checkpoint_seconds = 300;
  /// Whether `run` shows on standard error how far a long job has come.
  bool progress = false;
  /// How the errors that `run` prints, and notes, word the settings that they name.
  SettingStyle setting_style = as_cpp_option;
  /// The route of shuffles, for experiments (`FANIN_SHUFFLE`). "flat" sends from every rank to every rank.
  /// "hosts" exchanges within each host first, and then between hosts. A number N does the same as if every N
  /// ranks were a host. The default, "auto", chooses for each shuffle.
  std::optional<std::string> shuffle;
};

}  // namespace fanin
