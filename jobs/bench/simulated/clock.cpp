// Takes the place of the standard library's clock, so that the metrics are in simulated time.

#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <xbt/config.h>

#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <utility>

// The simulator's clock moves only at MPI calls. Between them, this adds the CPU time that the next will
// charge.
std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  static const bool charges_cpu = sg_cfg_get_boolean("smpi/simulate-computation") != 0;
  static std::pair<aid_t, double> burst;
  static nanoseconds burst_start;
  timespec used{};
  if (charges_cpu) clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  const nanoseconds cpu = seconds(used.tv_sec) + nanoseconds(used.tv_nsec);
  const std::pair current(sg_actor_self_get_pid(), simgrid_get_clock());
  if (std::exchange(burst, current) != current) burst_start = cpu;
  return time_point(duration_cast<nanoseconds>(std::chrono::duration<double>(current.second)) + cpu -
                    burst_start);
}

// The library asks the coarse clock when to look for messages. By the real one, a look would be due whenever
// the simulator comes back to a rank, so ranks would switch after every batch, and run on cold caches.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (clock != CLOCK_MONOTONIC_COARSE) return static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  *time = {now.count() / 1'000'000'000, now.count() % 1'000'000'000};
  return 0;
}
