#pragma once

#include <functional>
#include <memory>
#include <string>

#include "fanin/context.hpp"

// The parts of `run`, for a front end that cannot hand it the whole program, such as an interpreter.

namespace fanin {

/// Starts MPI as `run` does, unless it has been started.
void start_mpi();
/// Ends MPI if this process has started it through `start_mpi`.
void stop_mpi();
bool mpi_has_ended();
/// Calls `function` at the start of `MPI_Finalize`, while MPI still works. Later ones are called first.
void before_mpi_ends(std::function<void()> function);
MPI_Comm comm_of_fortran(MPI_Fint handle);

/// Waits for all ranks, and writes the metrics. If some are in an action instead, all get an error.
void end_job(const Context& ctx);
/// Ends the job because of a failure that may be this rank's alone, and returns the error that all ranks have
/// agreed on. If they do not answer within seconds, it prints the error and aborts them.
Error abandon_job(const Context& ctx, const Error& own);
/// Prints the message and aborts all of `MPI_COMM_WORLD`. The higher its `rank`, the longer a process waits
/// first, so that the lowest is usually alone in printing.
[[noreturn]] void abort_program(int rank, const char* message);
/// Fails the action that the other ranks are entering, for a mistake in this rank's call of it. Throws the
/// error that all have agreed on.
[[noreturn]] void share_failure(const Context& ctx, const Error& own);
/// Whether the ranks have abandoned the job, or have diverged. No action works afterwards.
bool job_is_over(const Context& ctx);
/// Asks work with a checkpoint to save its progress and stop. It is safe in a signal handler.
void suspend_job(const Context& ctx) noexcept;

/// Gets the text that shows a job's progress, which is mostly empty. An `Error` that it throws fails the
/// action.
using Watcher = std::function<void(const std::string&)>;

/// Runs `actions`, and calls `watcher` about 100 times a second meanwhile. Without one, the progress that
/// `Options::progress` asks for goes to standard error. `as_bar` gives a bar even without a terminal.
void watch(const Context& ctx, bool as_bar, Watcher watcher, detail::FunctionRef<void()> actions);

/// A shell under `srun --pty` and the child of a rank have a launcher's variables, though they are no ranks,
/// and another launcher refuses to start among them. In such a process, this unsets them.
void forget_inherited_launch();

}  // namespace fanin
