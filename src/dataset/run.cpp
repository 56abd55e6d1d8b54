#include <unistd.h>

#include <algorithm>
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

constexpr std::array stop_signals{SIGTERM, SIGINT, SIGUSR1};
using SignalFlags = std::array<bool, stop_signals.size()>;

/// Which of them the program neither handles nor ignores itself.
SignalFlags unclaimed_signals() {
  SignalFlags unclaimed{};
  std::ranges::transform(stop_signals, unclaimed.begin(), [](int signal) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    return action.sa_handler == SIG_DFL;
  });
  return unclaimed;
}

/// Turns SIGTERM and SIGINT into a failure of the running action, which cleans up as any other does, and
/// SIGUSR1 into a request to suspend.
class StopSignals {
 public:
  StopSignals(detail::Communicator& comm, SignalFlags unclaimed) {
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
    for (std::size_t i = 0; i < stop_signals.size(); ++i)
      sigaction(stop_signals[i], unclaimed[i] ? &action : nullptr, &before_[i]);
  }
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals() {
    for (std::size_t i = 0; i < stop_signals.size(); ++i) sigaction(stop_signals[i], &before_[i], nullptr);
    target = nullptr;
  }

 private:
  static inline std::atomic<detail::Communicator*> target = nullptr;
  std::array<struct sigaction, stop_signals.size()> before_{};
};

/// Where a fault lies in the input or the call, the rank that noticed it is of no interest.
int print_error(const Error& error, bool prints, SettingStyle style) {
  const std::string text = error.kind() == Error::Kind::failed ? error.message(style) : error.cause(style);
  if (prints) std::fprintf(stderr, "fanin: %s\n", text.c_str());
  return error.exit_status();
}

int run_job(Context& ctx, const std::function<void(Context&)>& job, SignalFlags unclaimed) {
  detail::Communicator& comm = ctx.runtime().comm;
  const SettingStyle style = ctx.runtime().options.setting_style;
  const StopSignals signals(comm, unclaimed);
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
          own.rank() >= 0 ? own
                          : Error(own.unworded_cause(), own.kind(), ctx.rank(), "the program's own code"),
          true, style));
    }
    // An action's error already names the rank and the stage where it arose.
    return print_error(own.rank() >= 0 && !was_abandoned ? own : *agreed, agreed->rank() == ctx.rank(),
                       style);
  }
}

}  // namespace

int run(int argc, char** argv, const std::function<void(Context&)>& job, const Options& options) {
  const SignalFlags unclaimed = unclaimed_signals();  // Before MPI starts, because MPICH takes SIGUSR1.
  const detail::World world(argc, argv);
  try {
    world.check_launcher();
    Context ctx(MPI_COMM_WORLD, options);
    return run_job(ctx, job, unclaimed);
  } catch (const Error& error) {
    return print_error(error, detail::launched_rank().value_or(world.rank()) == 0, options.setting_style);
  }
}

}  // namespace fanin
