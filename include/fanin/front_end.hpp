#pragma once

#include <functional>
#include <memory>
#include <string>

#include "fanin/context.hpp"

// The parts of `run`, for a front end that does not control `main`, such as an interpreter.

namespace fanin {

/// Starts MPI as `run` does, unless it has been started.
void start_mpi();
/// Ends MPI if this process has started it through `start_mpi`.
void stop_mpi();
bool mpi_has_ended();
/// Calls `function` at the start of `MPI_Finalize`, while MPI still works. Functions run in reverse order of
/// registration.
void before_mpi_ends(std::function<void()> function);
MPI_Comm comm_of_fortran(MPI_Fint handle);

/// Waits for all ranks, and writes the metrics. If some ranks are in an action instead, all ranks throw.
void end_job(const Context& ctx);
/// Ends the job after a failure that may have happened only on this rank. Returns the error that all ranks
/// agree on. If the others do not answer within seconds, it prints the error and aborts them.
Error abandon_job(const Context& ctx, const Error& own);
/// Prints the message and aborts `MPI_COMM_WORLD`. Higher ranks wait longer first, so that usually only the
/// lowest rank prints.
[[noreturn]] void abort_program(int rank, const char* message);
/// For a rank whose call of an action is invalid: makes that action fail on the other ranks too. Throws the
/// error that all ranks agree on.
[[noreturn]] void share_failure(const Context& ctx, const Error& own);
/// Whether the ranks have abandoned the job, or have diverged. No action works afterwards.
bool job_is_over(const Context& ctx);
/// Asks a job that has a checkpoint folder to save its progress and stop. Async-signal-safe.
void suspend_job(const Context& ctx) noexcept;

/// Receives the progress text, which is empty in most calls. If it throws an `Error`, the action fails.
using Watcher = std::function<void(const std::string&)>;

/// Runs `actions`, and meanwhile calls `watcher` about 100 times a second. Without a watcher, progress goes
/// to standard error if `Options::progress` is set. `as_bar` draws a bar even without a terminal.
void watch(const Context& ctx, bool as_bar, Watcher watcher, detail::FunctionRef<void()> actions);

/// A shell under `srun --pty`, or a rank's child process, inherits the launcher's environment variables
/// without being a rank. Those make another launcher refuse to start. In such a process, this unsets them.
void forget_inherited_launch();

}  // namespace fanin
