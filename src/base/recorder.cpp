#include "fanin/detail/base/recorder.hpp"

#include <algorithm>
#include <utility>

namespace fanin::detail {

const std::vector<CountField>& count_fields() {
  static const std::vector<CountField> fields{
      {"shuffles", &Counts::shuffles},
      {"input_bytes", &Counts::input_bytes},
      {"input_records", &Counts::input_records},
      {"shuffle_records", &Counts::shuffle_records},
      {"bytes_sent", &Counts::bytes_sent},
      {"bytes_received", &Counts::bytes_received},
      {"bytes_kept", &Counts::bytes_kept},
      {"rounds", &Counts::rounds},
      {"bytes_to_other_hosts", &Counts::bytes_to_other_hosts},
      {"spills", &Counts::spills},
      {"memory_bytes_spilled", &Counts::memory_bytes_spilled},
      {"disk_bytes_spilled", &Counts::disk_bytes_spilled},
      {"peak_execution_memory", &Counts::peak_execution_memory},
      {"map_flushes", &Counts::map_flushes},
      {"combine_bypasses", &Counts::combine_bypasses},
      {"records_bypassed", &Counts::records_bypassed},
      {"bucket_splits", &Counts::bucket_splits},
      {"oversized_groups", &Counts::oversized_groups},
      {"sorted_runs", &Counts::sorted_runs},
      {"blocks_not_packed", &Counts::blocks_not_packed},
      {"splits_stolen", &Counts::splits_stolen},
      {"shuffles_by_host", &Counts::shuffles_by_host},
  };
  return fields;
}

int Recorder::begin_stage(std::string name, int partitions, std::vector<int> parents) {
  end_stage();
  current_.id = next_stage_++;
  current_.name = std::move(name);
  current_.partitions = partitions;
  current_.parents = std::move(parents);
  return current_.id;
}

void Recorder::end_stage() {
  constexpr std::size_t most_stages = 1000;
  if (on_stage_end) on_stage_end();
  enter(Phase::reading);
  const std::uint64_t peak = std::max(metrics_.peak_execution_memory, current_.peak_execution_memory);
  for (const CountField& field : count_fields()) metrics_.*field.member += current_.*field.member;
  metrics_.peak_execution_memory = peak;
  if (!current_.name.empty()) {
    for (std::size_t i = 0; i < phase_names.size(); ++i) metrics_.seconds[i] += current_.seconds[i];
    current_.end_seconds = phase_start_;
    if (metrics_.stages.size() > most_stages) metrics_.stages.pop_back();
    metrics_.stages.push_back(std::move(current_));
  }
  current_ = {};
  current_.start_seconds = phase_start_;
}

Phase Recorder::enter(Phase phase) {
  const double now = elapsed_seconds();
  current_.seconds[static_cast<std::size_t>(phase_)] += now - std::exchange(phase_start_, now);
  return std::exchange(phase_, phase);
}

double Recorder::elapsed_seconds() const {
  return std::chrono::duration<double>(Clock::now() - start_).count();
}

}  // namespace fanin::detail
