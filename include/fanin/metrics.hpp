#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace fanin {

/// What a rank spends its time on. `reading` includes the narrow operators that follow a source.
enum class Phase { reading, combining, exchanging, waiting, merging, spilling, writing };
inline constexpr std::array phase_names{"reading", "combining", "exchanging", "waiting",
                                        "merging", "spilling",  "writing"};

/// This rank's counts, for one stage or for all.
struct Counts {
  std::uint64_t shuffles = 0;
  std::uint64_t input_bytes = 0;
  std::uint64_t input_records = 0;    ///< Read from files.
  std::uint64_t shuffle_records = 0;  ///< Left after the map-side combine.
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  std::uint64_t bytes_kept = 0;            ///< A shuffle's bytes for this rank's own partitions.
  std::uint64_t rounds = 0;                ///< Calls of `MPI_Alltoallv`.
  std::uint64_t bytes_to_other_hosts = 0;  ///< The part of a shuffle's `bytes_sent` that left this host.
  std::uint64_t spills = 0;
  std::uint64_t memory_bytes_spilled = 0;
  std::uint64_t disk_bytes_spilled = 0;  ///< After compression.
  std::uint64_t peak_execution_memory = 0;

  // The adaptive choices.
  std::uint64_t map_flushes = 0;        ///< The map-side hash map was full, and was flushed.
  std::uint64_t combine_bypasses = 0;   ///< The map side stopped combining: it reduced too little.
  std::uint64_t records_bypassed = 0;   ///< Records that were shuffled uncombined for that reason.
  std::uint64_t bucket_splits = 0;      ///< A bucket was too large, and was split again.
  std::uint64_t oversized_groups = 0;   ///< One key's values exceeded the hash map's memory share.
  std::uint64_t sorted_runs = 0;        ///< Runs written by sorts that did not fit.
  std::uint64_t blocks_not_packed = 0;  ///< Blocks spilled uncompressed: they compressed poorly.
  std::uint64_t splits_stolen = 0;      ///< Splits that this rank took from slower ranks.
  std::uint64_t shuffles_by_host = 0;   ///< Exchanges that went within hosts first, and then between them.

  std::array<double, phase_names.size()> seconds{};  ///< By `Phase`.
};

/// This rank's part in one level of a reduction tree.
struct TreeLevelMetrics {
  int nodes = 0;
  int fan_in = 0;  ///< The most children that one node has.
  std::uint64_t bytes_sent = 0;
  double seconds = 0;
};

/// The way that the accumulators of a reduction tree took between ranks.
struct TreeRouteMetrics {
  /// "levels" for a given depth, "automatic", or "segments" for `elementwise`. Empty if there was no tree.
  std::string kind;
  int leaves = 0;            ///< The partitions, or the ranks if each brought one accumulator.
  int passes = 0;            ///< Up and down. A second follows if the first finds large accumulators.
  int hops = 0;              ///< Messages on the longest way from a leaf to the root.
  int fan_in = 0;            ///< The most accumulators that this rank received in one hop.
  std::uint64_t merges = 0;  ///< Of whole accumulators, on this rank.
};

/// A file that one rank read alone, because it cannot be cut into partitions.
struct UncutFile {
  std::string name;
  std::uint64_t bytes = 0;  ///< As it is stored.
  bool stream = false;      ///< Standard input or a pipe. Otherwise it is compressed.
};

/// A stage is the work up to a shuffle, a cache or an action's result.
struct StageMetrics : Counts {
  int id = 0;
  std::string name;
  std::vector<int> parents;  ///< The stages whose results it read.
  int partitions = 0;
  double start_seconds = 0;  ///< Since the context was made.
  double end_seconds = 0;
  std::map<int, std::uint64_t> bytes_to_rank;  ///< Kept only if a metrics file is asked for.
  std::vector<TreeLevelMetrics> tree_levels;
  TreeRouteMetrics tree_route;
  UncutFile largest_uncut_file;  ///< Among those that this rank read. `bytes` is 0 if there was none.
};

/// This rank's totals, and its stages. Past 1,000 stages, only the totals and the latest stage are updated.
struct Metrics : Counts {
  std::vector<StageMetrics> stages;
};

}  // namespace fanin
