#include "comm/launcher.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "base/limits.hpp"

namespace fanin::detail {
namespace {

/// The first of these variables that is set. The innermost launcher comes first: mpirun may run under srun.
std::optional<int> first_number(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto text = environment(name)) return std::atoi(text->c_str());
  }
  return std::nullopt;
}

/// The rank for which a launcher has opened a way into an MPI job.
std::optional<int> mpi_rank_in_environment() {
  return first_number({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"});
}

std::optional<int> rank_in_environment() {
  const auto rank = mpi_rank_in_environment();
  // A batch script has SLURM_PROCID too, but is no step.
  return rank || !environment("SLURM_STEP_NUM_TASKS") ? rank : first_number({"SLURM_PROCID"});
}

/// Another process, as /proc shows it. If it is gone or is another user's, all its files are empty.
class Process {
 public:
  explicit Process(int id) : id_(id) {}

  int id() const { return id_; }
  Process parent() const { return Process(status("PPid")); }

  /// Whether it started with the same place in the same job as this process has.
  bool shares_launch() const {
    const std::string variables = '\0' + file("environ");
    const auto agrees = [&](const char* name) {
      const std::string start = '\0' + std::string(name) + '=';
      const auto ours = environment(name);
      return ours ? variables.find(start + *ours + '\0') != std::string::npos
                  : variables.find(start) == std::string::npos;
    };
    return std::ranges::all_of(std::array{"OMPI_COMM_WORLD_RANK", "PMIX_NAMESPACE", "PMIX_RANK", "PMI_RANK",
                                          "PMI_FD", "MPI_LOCALRANKID", "SLURM_STEP_ID", "SLURM_PROCID"},
                               agrees) &&
           // Nothing in the variables of MPICH's launcher tells a job from one that it was started in.
           !has("comm", "pmi_proxy");
  }

  bool is_mpi_program() const {
    bool runs_mpi = false;
    std::istringstream maps(file("maps"));
    for (std::string line; std::getline(maps, line);) {
      const auto shows = [&](const char* text) { return line.find(text) != std::string::npos; };
      // A debugger maps the library too, but only to read it.
      runs_mpi |= shows(" r-xp ") && (shows("/libmpi.") || shows("/libmpi_") || shows("/libmpich"));
    }
    if (!runs_mpi) return false;
    // A preloaded profiler brings MPI into mere wrappers. Started, MPI has threads or shared memory.
    return !has("environ", "LD_PRELOAD=") || status("Threads") > 1 || has("maps", " rw-s ");
  }

  bool reads_terminal() const {
    std::error_code ignored;
    return std::filesystem::read_symlink(path("fd/0"), ignored).string().starts_with("/dev/pts/");
  }

  bool has(const char* name, const char* text) const { return file(name).find(text) != std::string::npos; }

 private:
  std::string path(const char* name) const { return fmt::format("/proc/{}/{}", id_, name); }

  std::string file(const char* name) const {
    std::ostringstream text;
    text << std::ifstream(path(name)).rdbuf();
    return text.str();
  }

  int status(const std::string& field) const {
    const std::string text = file("status");
    const std::size_t at = text.find("\n" + field + ":");
    return at == std::string::npos ? 0 : std::atoi(&text[at + field.size() + 2]);
  }

  int id_;
};

/// Open MPI 4 sets a launcher's variables, or some of them, in a program that has no launcher.
bool follows_singleton() { return environment("OMPI_MCA_ess") == "singleton"; }

/// Whether the rank is an MPI program that has started this process.
bool is_child_of_rank() {
  Process above(getppid());
  for (; above.shares_launch(); above = above.parent()) {
    if (above.is_mpi_program()) return true;
  }
  if (follows_singleton() && above.is_mpi_program()) return true;
  // After `system("fanin ... &")` the line of parents is cut, but the rank still leads the process group.
  const Process leader(getpgrp());
  return leader.id() != getpid() && leader.shares_launch() && leader.is_mpi_program();
}

/// Whether Slurm's task is no rank of a job that this process could join.
bool is_outside_slurm_job() {
  if (!mpi_rank_in_environment() && first_number({"SLURM_STEP_NUM_TASKS"}) == 1) return true;
  const Process task(first_number({"SLURM_TASK_PID"}).value_or(0));
  if (!task.shares_launch()) return false;
  // A shell under `srun --pty` gives each command a process group of its own, which a wrapper does not.
  const bool typed_into_shell = task.reads_terminal() && getpgid(task.id()) != getpgrp();
  // A batch job that was submitted from a step has that step's variables.
  return typed_into_shell || task.has("cmdline", "/slurm_script");
}

/// Decided once, since the processes that it depends on may end.
bool launch_is_inherited() {
  static const bool inherited =
      rank_in_environment() ? is_outside_slurm_job() || is_child_of_rank() : follows_singleton();
  return inherited;
}

/// Whether the variable would lead MPI or its launcher to the inherited job. Users' settings do not.
bool describes_launch(std::string_view name) {
  const auto starts_with_any = [name](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [name](std::string_view start) { return name.starts_with(start); });
  };
  if (starts_with_any({"PMIX_MCA_", "PMIX_PREFIX", "PMIX_INSTALL_PREFIX", "OMPI_MCA_orte_tmpdir_base"}))
    return false;
  return starts_with_any({"PMI_", "PMIX_", "MPI_LOCAL", "HYDI_"}) ||
         starts_with_any({"OMPI_COMM_WORLD_", "OMPI_WORLD_", "OMPI_UNIVERSE_SIZE", "OMPI_APP_CTX_NUM_PROCS",
                          "OMPI_NUM_APP_CTX", "OMPI_FIRST_RANKS", "OMPI_FILE_LOCATION", "OMPI_MCA_ess",
                          "OMPI_MCA_orte_", "OMPI_MCA_pmix", "OMPI_MCA_num_procs", "OMPI_MCA_initial_wdir",
                          "OMPI_MCA_mpi_oversubscribe", "ORTE_SCHIZO_DETECTION", "PRTE_LAUNCHED"}) ||
         // The memory budget and the metrics need the rest of Slurm's.
         starts_with_any({"SLURM_JOBID", "SLURM_NODELIST", "SLURM_STEPID", "SLURM_STEP_ID",
                          "SLURM_STEP_NUM_TASKS", "SLURM_PROCID"});
}

}  // namespace

std::optional<int> launched_rank() { return launch_is_inherited() ? std::nullopt : rank_in_environment(); }

std::optional<int> launched_size() {
  if (launch_is_inherited()) return std::nullopt;
  return first_number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
}

bool launched_on_one_host() {
  const auto size = first_number({"OMPI_COMM_WORLD_SIZE"});
  return size && size == first_number({"OMPI_COMM_WORLD_LOCAL_SIZE"});
}

void forget_inherited_launch() {
  if (!launch_is_inherited()) return;
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable(*entry);
    if (describes_launch(variable)) names.emplace_back(variable.substr(0, variable.find('=')));
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

}  // namespace fanin::detail
