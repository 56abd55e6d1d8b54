#pragma once

#include <array>
#include <csignal>

#include "fanin/detail/comm/runtime.hpp"

namespace fanin::detail {

/// The signal handlers of `fanin::run`. It leaves alone any signal that the program handles or ignores
/// itself. SIGUSR1 asks the job to suspend. SIGTERM and SIGINT make the running action fail, which then
/// cleans up as after any error.
class Signals {
 public:
  /// Construct it before MPI starts. From then on, SIGUSR1 is recorded for the job, and does not kill the
  /// process.
  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  /// Forwards the signals to a job for this object's lifetime.
  class Delivery {
   public:
    Delivery(const Signals& signals, Runtime& runtime);
    Delivery(const Delivery&) = delete;
    Delivery& operator=(const Delivery&) = delete;
    ~Delivery();

   private:
    const Signals& signals_;
  };

  /// A process that has not stopped 5 s after SIGTERM or SIGINT is killed by an alarm. This cancels it.
  static void cancel_alarm();

 private:
  static constexpr std::array<int, 3> numbers{SIGTERM, SIGINT, SIGUSR1};
  /// Installs the handler for a signal, or gives the signal back, unless it is the program's own.
  void take(int number, bool taken) const;

  std::array<bool, numbers.size()> unclaimed_{};
};

}  // namespace fanin::detail
