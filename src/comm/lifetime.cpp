#include "comm/lifetime.hpp"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <utility>

#include "comm/world.hpp"
#include "fanin/error.hpp"

namespace fanin::detail {
namespace {

// No destructor ends MPI at exit: a rank that has failed would wait there for the others.
const World* started_world = nullptr;
pid_t starting_process = 0;

void require_running_mpi() {
  int initialized = 0;
  MPI_Initialized(&initialized);
  if (initialized == 0) throw usage_error("the MPI library that fanin was built with has not been started");
  if (world_has_ended()) throw usage_error("MPI has been finalised");
}

}  // namespace

void start_world() {
  if (world_has_ended()) throw usage_error("MPI has been finalised");
  if (started_world == nullptr) {
    static std::array<char, 6> name{"fanin"};
    static std::array<char*, 2> arguments{name.data(), nullptr};
    started_world = new World(1, arguments.data());
    starting_process = getpid();
  }
  started_world->check_launcher();
}

void stop_world() {
  if (starting_process == getpid() && !world_has_ended()) delete std::exchange(started_world, nullptr);
}

void abort_world(int status) {
  int initialized = 0;
  MPI_Initialized(&initialized);
  if (initialized != 0 && !world_has_ended()) World::abort(status);
  std::_Exit(status);
}

bool world_has_ended() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized != 0;
}

// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, the latest first.
void before_world_ends(std::function<void()> function) {
  require_running_mpi();
  const auto call = [](MPI_Comm /*comm*/, int /*key*/, void* attribute, void* /*extra*/) {
    (*std::unique_ptr<std::function<void()>>(static_cast<std::function<void()>*>(attribute)))();
    return static_cast<int>(MPI_SUCCESS);
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, call, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, new std::function<void()>(std::move(function)));
}

MPI_Comm comm_of_handle(MPI_Fint handle) {
  require_running_mpi();
  MPI_Comm comm = MPI_Comm_f2c(handle);
  if (comm == MPI_Comm{}) throw usage_error(std::to_string(handle) + " is not the handle of a communicator");
  return comm;
}

}  // namespace fanin::detail
