#pragma once

#include <optional>

// What a launcher has told this process, which is known before MPI starts. A launcher's variables pass on to
// all that a rank starts, so a process can have them and yet be no rank.

namespace fanin::detail {

/// Nothing unless a launcher has started this process as a rank, directly or through a wrapper such as
/// `time`.
std::optional<int> launched_rank();
/// The number of those ranks, if the launcher tells it.
std::optional<int> launched_size();
/// Whether Open MPI's launcher has started all ranks on this host.
bool launched_on_one_host();

/// If the launcher's variables were meant for another process, removes them from the environment.
void forget_inherited_launch();

}  // namespace fanin::detail
