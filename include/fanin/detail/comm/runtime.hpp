#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fanin/detail/base/memory.hpp"
#include "fanin/detail/base/recorder.hpp"
#include "fanin/detail/comm/communicator.hpp"
#include "fanin/options.hpp"

namespace fanin::detail {

class FileUses;
class HostRoutes;

/// Which ranks share a host.
struct Hosts {
  std::vector<std::string> names;  ///< In the order of their first ranks.
  std::vector<int> host_of_rank;
  std::vector<int> ranks_on(int host) const;
};

/// The default size of a shuffle's rounds. Small ones stay in cache. With many peers they grow, so that each
/// message still has a useful size.
inline std::size_t usual_round_bytes(std::size_t peers) {
  return std::max(std::size_t{1} << 20, peers * std::size_t{128 << 10});
}

/// `Options::shuffle`.
struct ShuffleRoute {
  enum class Kind { automatic, flat, by_host };

  Kind kind = Kind::automatic;
  int ranks_per_host = 0;  ///< If it is not 0, so many consecutive ranks count as a host.
};

/// The file of `ReadOptions::bad_rows`.
struct BadRowFile {
  virtual ~BadRowFile() = default;
  /// Writes the file, if it is due on any rank and is not up to date. Collective: every action ends with it.
  virtual void complete() = 0;

  bool due = false;        ///< Its tables have been read, or a checkpoint has stood in for them.
  std::uint64_t rows = 0;  ///< In the file as it was last written.
};

/// A job with a checkpoint can be asked to save its progress and end.
struct Suspension {
  std::atomic<bool> requested = false;
  /// Set once there is nothing more to save: the next `check` then throws it on request.
  std::optional<Error> saved;
};

/// Everything that the engine keeps for one rank. There is no global state.
struct Runtime {
  /// Collective. All ranks get the smallest of their budgets.
  Runtime(MPI_Comm ranks, const Options& given);

  /// Writes "fanin: `text`" to standard error from the calling rank, for what users must know of a job that
  /// goes on.
  void note(std::string_view text) const;

  Suspension suspension;
  /// Called about 100 times a second during an operation, if it is set.
  std::function<void()> on_tick;
  /// Called as often while other ranks may steal this one's splits.
  std::function<void()> answer_thieves;
  Recorder recorder;
  Communicator comm;
  Hosts hosts;
  Options options;  ///< With the defaults filled in, but for those on metrics.
  ShuffleRoute shuffle_route;
  std::shared_ptr<HostRoutes> host_routes;  ///< Made by the first shuffle that may go by host.
  Memory memory;
  std::map<std::string, std::shared_ptr<BadRowFile>> bad_rows;  ///< By path.
  std::shared_ptr<FileUses> file_uses;  ///< Keeps outputs from replacing inputs and each other.
};

}  // namespace fanin::detail
