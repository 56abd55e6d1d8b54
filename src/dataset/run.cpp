#include <bit>
#include <cstdio>

#include "comm/world.hpp"
#include "dataset/progress.hpp"
#include "dataset/signals.hpp"
#include "fanin/front_end.hpp"

namespace fanin {
namespace {

/// How long a rank that is leaving the job waits for the others before it aborts them.
double seconds_to_wait(const Error& error, int rank) {
  if (error.rank() < 0)
    return 1.5;  // It failed in the program's own code, and the others may never learn of it.
  // All ranks have the same error, and will arrive here unless they catch it. Their destructors may be slow.
  // Lower ranks time out first, so that few print.
  return 30 + static_cast<double>(std::bit_width(static_cast<unsigned>(rank)));
}

/// For bad input or a usage error, the message leaves out the rank that noticed it.
int print_error(const Error& error, bool prints, SettingStyle style) {
  const std::string text = error.kind() == Error::Kind::failed ? error.message(style) : error.cause(style);
  if (prints) std::fprintf(stderr, "fanin: %s\n", text.c_str());
  return error.exit_status();
}

int run_job(Context& ctx, const std::function<void(Context&)>& job, const detail::Signals& signals) {
  detail::Runtime& runtime = detail::session_of(ctx)->runtime;
  detail::Communicator& comm = runtime.comm;
  const SettingStyle style = runtime.options.setting_style;
  const detail::Signals::Delivery delivery(signals, runtime);
  try {
    const detail::Progress progress(runtime);
    job(ctx);
    end_job(ctx);
    return 0;
  } catch (...) {
    detail::Signals::cancel_alarm();
    const Error own = detail::current_error();
    const bool was_abandoned = comm.abandoned();
    const Error agreed = abandon_job(ctx, own);
    // An action's error already names the rank and the stage where it arose.
    return print_error(own.rank() >= 0 && !was_abandoned ? own : agreed, agreed.rank() == ctx.rank(), style);
  }
}

}  // namespace

void end_job(const Context& ctx) {
  detail::Runtime& runtime = detail::session_of(ctx)->runtime;
  runtime.comm.collectively("the end of the program", [&] { detail::Progress::end(runtime); });
  ctx.write_metrics();
}

Error abandon_job(const Context& ctx, const Error& own) {
  detail::Runtime& runtime = detail::session_of(ctx)->runtime;
  if (const auto agreed = runtime.comm.abandon(own, seconds_to_wait(own, ctx.rank()))) return *agreed;
  detail::World::abort(print_error(
      own.rank() >= 0 ? own : Error(own.unworded_cause(), own.kind(), ctx.rank(), "the program's own code"),
      true, runtime.options.setting_style));
}

std::optional<int> launched_rank() { return detail::launched_rank(); }

void forget_inherited_launch() { detail::forget_inherited_launch(); }

int run(int argc, char** argv, const std::function<void(Context&)>& job, const Options& options) {
  const detail::Signals signals;
  const detail::World world(argc, argv);
  try {
    world.check_launcher();
    Context ctx(MPI_COMM_WORLD, options);
    return run_job(ctx, job, signals);
  } catch (const Error& error) {
    return print_error(error, detail::launched_rank().value_or(world.rank()) == 0, options.setting_style);
  }
}

}  // namespace fanin
