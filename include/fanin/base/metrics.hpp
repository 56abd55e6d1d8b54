#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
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
  std::uint64_t rounds = 0;  ///< Calls of `MPI_Alltoallv`.
  std::uint64_t spills = 0;
  std::uint64_t memory_bytes_spilled = 0;
  std::uint64_t disk_bytes_spilled = 0;  ///< After compression.
  std::uint64_t peak_execution_memory = 0;

  // The adaptive choices.
  std::uint64_t map_flushes = 0;        ///< The map-side table was emptied before the input's end.
  std::uint64_t combine_bypasses = 0;   ///< The map side stopped combining, because it did not pay.
  std::uint64_t records_bypassed = 0;   ///< Records that were shuffled as they came for that reason.
  std::uint64_t bucket_splits = 0;      ///< A bucket was too large, and was split again.
  std::uint64_t oversized_groups = 0;   ///< One key's values passed a table's share of memory.
  std::uint64_t sorted_runs = 0;        ///< Runs written by sorts that did not fit.
  std::uint64_t blocks_not_packed = 0;  ///< Spilled as they were, because compression did not pay.

  std::array<double, phase_names.size()> seconds{};  ///< By `Phase`.
};

/// This rank's part in one level of a reduction tree.
struct TreeLevelMetrics {
  int nodes = 0;
  int fan_in = 0;  ///< The most children that one node has.
  std::uint64_t bytes_sent = 0;
  double seconds = 0;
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
};

/// This rank's totals, and its stages. Past 1,000 stages, only the totals and the latest stage are updated.
struct Metrics : Counts {
  std::vector<StageMetrics> stages;
};

namespace detail {

/// Collects a rank's metrics. All counting goes to the current stage.
class Recorder {
 public:
  StageMetrics& stage() { return current_; }
  /// Ends the current stage and returns the new one's id.
  int begin_stage(std::string name, int partitions = 0, std::vector<int> parents = {});
  void end_stage();
  /// Charges the time since the last call to the old phase, which it returns.
  Phase enter(Phase phase);
  double elapsed_seconds() const;
  const Metrics& finished() const { return metrics_; }

  /// `end_stage` calls this, if it is set.
  std::function<void()> on_stage_end;
  bool keeps_traffic = false;
  /// What `input_bytes` will come to when this rank has read each of its sources once.
  std::uint64_t expected_input_bytes = 0;

 private:
  using Clock = std::chrono::steady_clock;
  Metrics metrics_;
  StageMetrics current_;
  int next_stage_ = 0;
  Phase phase_ = Phase::reading;
  Clock::time_point start_ = Clock::now();
  double phase_start_ = 0;
};

/// Charges the time that it lives to a phase.
class PhaseTimer {
 public:
  PhaseTimer(Recorder& recorder, Phase phase) : recorder_(recorder), outer_(recorder.enter(phase)) {}
  PhaseTimer(const PhaseTimer&) = delete;
  PhaseTimer& operator=(const PhaseTimer&) = delete;
  ~PhaseTimer() { recorder_.enter(outer_); }

 private:
  Recorder& recorder_;
  Phase outer_;
};

/// Every count with its name, for code that treats them all alike.
struct CountField {
  const char* name;
  std::uint64_t Counts::*member;
};
const std::vector<CountField>& count_fields();

}  // namespace detail
}  // namespace fanin
