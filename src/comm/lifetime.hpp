#pragma once

#include <mpi.h>

#include <functional>

// Manages MPI's lifetime when it is not tied to a scope. See fanin/front_end.hpp.

namespace fanin::detail {

void start_world();
void stop_world();
/// Also before MPI has started, and after it has ended.
[[noreturn]] void abort_world(int status);
bool world_has_ended();
void before_world_ends(std::function<void()> function);
MPI_Comm comm_of_handle(MPI_Fint handle);

}  // namespace fanin::detail
