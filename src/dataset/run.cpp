#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>

#include "comm/world.hpp"
#include "fanin/dataset/context.hpp"

namespace fanin {
namespace {

/// How long a rank that has failed in the program's own code waits for the others before it aborts them.
constexpr double abandon_seconds = 1.5;
/// How long a rank may take to reach its next batch after a signal.
constexpr unsigned signal_seconds = 5;

/// Turns SIGTERM and SIGINT into a failure of the running action, which cleans up as any other does, and
/// SIGUSR1 into a request to suspend. A signal that the program handles or ignores itself is left alone.
class StopSignals {
 public:
  explicit StopSignals(detail::Communicator& comm) {
    target = &comm;
    struct sigaction action {};
    action.sa_handler = [](int signal) {
      detail::Communicator* comm = target;
      if (comm == nullptr) return;
      if (signal == SIGUSR1) return void(comm->suspension.requested = true);
      comm->terminate(signal);
      alarm(signal_seconds);
    };
    action.sa_flags = SA_RESTART;
    for (std::size_t i = 0; i < signals.size(); ++i) {
      sigaction(signals[i], nullptr, &before_[i]);
      if (before_[i].sa_handler == SIG_DFL) sigaction(signals[i], &action, nullptr);
    }
  }
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals() {
    for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &before_[i], nullptr);
    target = nullptr;
  }

 private:
  static constexpr std::array signals{SIGTERM, SIGINT, SIGUSR1};
  static inline std::atomic<detail::Communicator*> target = nullptr;
  std::array<struct sigaction, signals.size()> before_{};
};

/// Where a fault lies in the input or the call, the rank that noticed it is of no interest.
int print_error(const Error& error, bool prints) {
  const std::string text(error.kind() == Error::Kind::failed ? error.what() : error.cause());
  if (prints) std::fprintf(stderr, "fanin: %s\n", text.c_str());
  return error.exit_status();
}

int run_job(Context& ctx, const std::function<void(Context&)>& job) {
  detail::Communicator& comm = ctx.runtime().comm;
  const StopSignals signals(comm);
  try {
    job(ctx);
    comm.collectively("the end of the program", [] {});
    ctx.write_metrics();
    return 0;
  } catch (...) {
    const Error own = detail::current_error();
    const bool was_abandoned = comm.abandoned();
    const std::optional<Error> agreed = comm.abandon(own, abandon_seconds);
    if (!agreed) {
      detail::World::abort(print_error(
          own.rank() >= 0 ? own : Error(own.what(), own.kind(), ctx.rank(), "the program's own code"), true));
    }
    // An action's error already names the rank and the stage where it arose.
    return print_error(own.rank() >= 0 && !was_abandoned ? own : *agreed, agreed->rank() == ctx.rank());
  }
}

}  // namespace

int run(int argc, char** argv, const std::function<void(Context&)>& job, const Options& options) {
  const detail::World world(argc, argv);
  try {
    world.check_launcher();
    Context ctx(MPI_COMM_WORLD, options);
    return run_job(ctx, job);
  } catch (const Error& error) {
    return print_error(error, detail::launched_rank().value_or(world.rank()) == 0);
  }
}

}  // namespace fanin
