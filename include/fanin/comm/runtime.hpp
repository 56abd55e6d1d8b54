#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fanin/base/memory.hpp"
#include "fanin/base/metrics.hpp"
#include "fanin/comm/communicator.hpp"

namespace fanin {

/// A context's settings. What is left unset comes from the environment variable named beside it.
struct Options {
  /// Bytes per rank (`FANIN_MEMORY`). By default, a share of what Slurm, the cgroup or the host allows.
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
  /// How the errors that `run` prints, and notes, word the settings that they name.
  SettingStyle setting_style = as_cpp_option;
};

namespace detail {

class FileUses;

/// Which ranks share a host.
struct Hosts {
  std::vector<std::string> names;  ///< In the order of their first ranks.
  std::vector<int> host_of_rank;
  std::vector<int> ranks_on(int host) const;
};

/// The file of `ReadOptions::bad_rows`.
struct BadRowFile {
  virtual ~BadRowFile() = default;
  /// Writes the file, if it is due on any rank and is not up to date. Collective: every action ends with it.
  virtual void complete() = 0;

  bool due = false;        ///< Its tables have been read, or a checkpoint has stood in for them.
  std::uint64_t rows = 0;  ///< In the file as it was last written.
};

/// Everything that the engine keeps for one rank. There is no global state.
struct Runtime {
  /// Collective. All ranks get the smallest of their budgets.
  Runtime(MPI_Comm ranks, const Options& given);

  /// Writes "fanin: `text`" to standard error from the calling rank, for what users must know of a job that
  /// goes on.
  void note(std::string_view text) const;

  Recorder recorder;
  Communicator comm;
  Hosts hosts;
  Options options;  ///< With the defaults filled in, but for those on metrics.
  Memory memory;
  std::map<std::string, std::shared_ptr<BadRowFile>> bad_rows;  ///< By path.
  std::shared_ptr<FileUses> file_uses;  ///< Keeps outputs from replacing inputs and each other.
};

}  // namespace detail
}  // namespace fanin
