#include "comm/world.hpp"

#include <fmt/format.h>
#include <mpi.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#include "base/limits.hpp"
#include "fanin/error.hpp"

namespace fanin::detail {
namespace {

/// Open MPI spends 200 ms probing for fabrics and devices, which a job on one host does not need. The user's
/// own settings are kept.
void shorten_start(bool alone) {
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

/// Starts a job of one rank, and leaves the environment as it was, for the launchers that this process may
/// start.
void start_alone(int& argc, char**& argv) {
  // MPI's threads may be reading the environment by then, so it is restored with one pointer store. It is
  // never freed.
  static auto* const before = new std::vector<char*>;
  for (char** entry = environ; *entry != nullptr; ++entry) before->push_back(*entry);
  before->push_back(nullptr);
  forget_inherited_launch();
  shorten_start(true);
  MPI_Init(&argc, &argv);
  environ = before->data();
}

}  // namespace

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
  if (owned_ && !launched_rank()) {
    start_alone(argc, argv);
  } else if (owned_) {
    if (launched_on_one_host()) shorten_start(false);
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
