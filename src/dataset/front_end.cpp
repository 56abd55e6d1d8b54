#include "fanin/front_end.hpp"

#include <bit>
#include <chrono>
#include <cstdio>
#include <thread>

#include "comm/lifetime.hpp"
#include "dataset/progress.hpp"

namespace fanin {

void start_mpi() { detail::start_world(); }
void stop_mpi() { detail::stop_world(); }
bool mpi_has_ended() { return detail::world_has_ended(); }
void before_mpi_ends(std::function<void()> function) { detail::before_world_ends(std::move(function)); }
MPI_Comm comm_of_fortran(MPI_Fint handle) { return detail::comm_of_handle(handle); }

void abort_program(int rank, const char* message) {
  std::fflush(nullptr);
  if (rank == 0) {
    std::fprintf(stderr, "fanin: %s\n", message);
  } else {
    std::this_thread::sleep_for(std::chrono::milliseconds(1500 + 250 * std::bit_width(unsigned(rank))));
    std::fprintf(stderr, "fanin: rank %d: %s\n", rank, message);
  }
  detail::abort_world(1);
}

void share_failure(const Context& ctx, const Error& own) {
  detail::Session& session = *detail::session_of(ctx);
  if (own.rank() < 0 && !session.in_action() && !job_is_over(ctx))
    session.runtime.comm.collectively("a wrong call", [&] { throw Error(own); });
  throw Error(own);
}

bool job_is_over(const Context& ctx) { return detail::session_of(ctx)->runtime.comm.abandoned(); }

void suspend_job(const Context& ctx) noexcept {
  detail::session_of(ctx)->runtime.suspension.requested = true;
}

void watch(const Context& ctx, bool as_bar, Watcher watcher, detail::FunctionRef<void()> actions) {
  detail::Session& session = *detail::session_of(ctx);
  std::optional<detail::Progress> progress;
  if (!session.in_action()) progress.emplace(session.runtime, as_bar, std::move(watcher));
  actions();
}

}  // namespace fanin
