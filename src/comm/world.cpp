#include "comm/world.hpp"

#include <fmt/format.h>
#include <mpi.h>

#include <cstdlib>
#include <cstring>
#include <thread>

#include "base/limits.hpp"
#include "fanin/error.hpp"

namespace fanin::detail {
namespace {

/// The first of these variables that is set. The innermost launcher comes first: mpirun may run under srun.
std::optional<int> first_number(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto text = environment(name)) return std::atoi(text->c_str());
  }
  return std::nullopt;
}

std::optional<int> launched_size() {
  return first_number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
}

/// Open MPI spends 200 ms looking for fabrics and devices, which a job on one host has no use for. Settings
/// of the user's own are kept.
void shorten_start() {
  const bool alone = !launched_rank();
  const auto size = first_number({"OMPI_COMM_WORLD_SIZE"});
  if (!alone && !(size && size == first_number({"OMPI_COMM_WORLD_LOCAL_SIZE"}))) return;
  if (!environment("OMPI_MCA_mtl") && !environment("OMPI_MCA_btl") && !environment("OMPI_MCA_pml")) {
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", alone ? "self" : "self,vader", 0);
  }
  setenv("HWLOC_COMPONENTS", "-gl,-opencl,-pci,-linuxio", 0);
  if (!alone) return;
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  // Isolated processes share one session folder, which each would remove under the others.
  setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
}

}  // namespace

std::optional<int> launched_rank() {
  const auto rank = first_number({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"});
  // A batch script has SLURM_PROCID too, but is no step.
  return rank || !environment("SLURM_STEP_NUM_TASKS") ? rank : first_number({"SLURM_PROCID"});
}

std::string mpi_version() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.substr(0, std::strcspn(text.c_str(), ",\n"));
}

World::World(int argc, char** argv) {
  int initialized = 0;
  MPI_Initialized(&initialized);
  owned_ = initialized == 0;
  if (owned_) {
    shorten_start();
    MPI_Init(&argc, &argv);
  }
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
}

World::~World() {
  if (owned_) MPI_Finalize();
}

void World::check_launcher() const {
  if (size_ > 1 || launched_size().value_or(1) <= 1) return;
  throw Error(
      fmt::format("{} processes were launched, but MPI sees each as a job of its own: use the mpirun of "
                  "the MPI that this program was built with, or srun --mpi=pmix",
                  *launched_size()));
}

void World::abort(int status) {
  // MPICH's launcher drops the messages that it has not passed on yet.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace fanin::detail
