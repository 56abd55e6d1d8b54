#pragma once

#include <chrono>
#include <functional>

#include "fanin/metrics.hpp"

namespace fanin::detail {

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

/// Charges its lifetime to a phase.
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

}  // namespace fanin::detail
