#include "dataset/metrics_file.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/urls.hpp"
#include "comm/world.hpp"
#include "fanin/simd.hpp"
#include "io/output/pending_text.hpp"

namespace fanin::detail {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view metrics_first_line = R"({"format":"fanin metrics 1",)";

/// Paths and arguments need not be UTF-8.
std::string dumped(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::vector<std::string> pieces_of_file(const std::string& path, char separator) {
  std::ifstream file(path);
  std::vector<std::string> pieces;
  for (std::string piece; std::getline(file, piece, separator);) pieces.push_back(piece);
  return pieces;
}

std::string first_line_of(const std::string& path) {
  std::array<char, 128> line{};
  if (std::error_code absent; std::filesystem::is_regular_file(path, absent)) {
    std::ifstream(path).getline(line.data(), line.size());
  }
  return line.data();
}

/// Collective.
io::output::Destination open_metrics_file(Runtime& runtime) {
  const std::string& path = *runtime.options.metrics;
  const std::optional<bool> overwrite = runtime.options.overwrite_metrics;
  if (std::error_code absent; runtime.comm.rank() == 0 && !overwrite &&
                              std::filesystem::exists(path, absent) &&
                              first_line_of(path) != metrics_first_line) {
    throw usage_error(printable(path) + " exists and is not a metrics file, so it is not replaced by one");
  }
  return {runtime, {.path = path, .overwrite = overwrite.value_or(true)}, FileRole::metrics};
}

Json counts_json(const Counts& counts) {
  Json json;
  for (const CountField& field : count_fields()) json[field.name] = counts.*field.member;
  for (std::size_t i = 0; i < phase_names.size(); ++i) json["seconds"][phase_names[i]] = counts.seconds[i];
  return json;
}

/// Traffic is summed over blocks of so many receivers, or the file would grow with the square of the ranks.
int traffic_block(const Runtime& runtime) {
  constexpr int most_blocks = 48;
  return (runtime.comm.size() + most_blocks - 1) / most_blocks;
}

Json stage_json(const StageMetrics& stage, int block) {
  Json json{{"id", stage.id},
            {"name", stage.name},
            {"parents", stage.parents},
            {"partitions", stage.partitions},
            {"start", stage.start_seconds},
            {"end", stage.end_seconds}};
  json.update(counts_json(stage));
  std::map<int, std::uint64_t> traffic;
  for (const auto& [rank, bytes] : stage.bytes_to_rank) traffic[rank / block * block] += bytes;
  json["bytes_to_rank"] = traffic;
  if (const UncutFile& file = stage.largest_uncut_file; file.bytes > 0)
    json["largest_uncut_file"] = {{"name", file.name}, {"bytes", file.bytes}, {"stream", file.stream}};
  if (const TreeRouteMetrics& route = stage.tree_route; !route.kind.empty()) {
    json["tree_route"] = {{"kind", route.kind}, {"leaves", route.leaves}, {"passes", route.passes},
                          {"hops", route.hops}, {"fan_in", route.fan_in}, {"merges", route.merges}};
  }
  Json& levels = json["tree_levels"] = Json::array();
  for (const TreeLevelMetrics& level : stage.tree_levels) {
    levels.push_back({{"nodes", level.nodes},
                      {"fan_in", level.fan_in},
                      {"bytes_sent", level.bytes_sent},
                      {"seconds", level.seconds}});
  }
  return json;
}

std::vector<int> allowed_cpus() {
  cpu_set_t set{};
  sched_getaffinity(0, sizeof set, &set);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

Json rank_json(const Runtime& runtime) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  Json json{{"host", runtime.hosts.names[runtime.hosts.host_of_rank[runtime.comm.rank()]]},
            {"machine", first_line_of("/proc/sys/kernel/random/boot_id")},
            {"cpus", allowed_cpus()},
            {"scratch", runtime.options.scratch.value_or("")},
            {"seconds", runtime.recorder.elapsed_seconds()},
            {"peak_resident_memory", usage.ru_maxrss * 1024},
            {"totals", counts_json(runtime.recorder.finished())},
            {"stages", Json::array()}};
  for (const StageMetrics& stage : runtime.recorder.finished().stages)
    json["stages"].push_back(stage_json(stage, traffic_block(runtime)));
  return json;
}

Json run_json(const Runtime& runtime) {
  std::vector<std::string> command = pieces_of_file("/proc/self/cmdline", '\0');
  for (std::string& word : command) word = without_credentials(word);
  return {{"command", command},
          {"versions",
           {{"fanin", FANIN_VERSION},
            {"mpi", mpi_version()},
            {"hdf5", FANIN_HDF5_VERSION},
            {"compiler", __VERSION__}}},
          {"instruction_set", instruction_set()},
          {"hosts", runtime.hosts.names},
          {"traffic_block", traffic_block(runtime)},
          {"slurm_job", environment("SLURM_JOB_ID").value_or("")},
          {"options",
           {{"memory", runtime.options.memory.value_or(0)},
            {"round_bytes", runtime.options.round_bytes.value_or(0)}}}};
}

}  // namespace

void check_metrics_file(Session& session) {
  if (!session.runtime.options.metrics) return;
  session.collectively("the start", [&] { open_metrics_file(session.runtime); });
}

// Each rank renders and writes its own line.
void write_metrics_file(Session& session) {
  Runtime& runtime = session.runtime;
  if (!runtime.options.metrics) return;
  session.collectively("write_metrics", [&] {
    const int rank = runtime.comm.rank();
    const std::string line =
        dumped(rank_json(runtime)) + (rank + 1 == runtime.comm.size() ? "\n]}\n" : ",\n");
    io::output::PendingText text(runtime.memory);
    if (rank == 0) {
      text.write(rank, std::string(metrics_first_line) + "\n\"run\":" + dumped(run_json(runtime)) +
                           ",\n\"ranks\":[\n");
    }
    text.write(rank, line);
    text.commit(open_metrics_file(runtime));
  });
  runtime.options.overwrite_metrics = true;  // The file is now this context's own.
}

}  // namespace fanin::detail
