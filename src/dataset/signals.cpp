#include "dataset/signals.hpp"

#include <unistd.h>

#include <atomic>

namespace fanin::detail {
namespace {

/// How long a rank may take to reach its next batch after a signal.
constexpr unsigned signal_seconds = 5;

std::atomic<Runtime*> signalled_job = nullptr;
std::atomic<bool> suspension_wanted = false;
std::atomic<bool> alarm_set = false;

void on_signal(int number) {
  if (number == SIGUSR1) suspension_wanted = true;
  Runtime* job = signalled_job;
  if (job == nullptr) return;
  if (number == SIGUSR1) {
    job->suspension.requested = true;
  } else {
    job->comm.terminate(number);
    if (!alarm_set.exchange(true)) alarm(signal_seconds);
  }
}

}  // namespace

Signals::Signals() {
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    struct sigaction action {};
    sigaction(numbers[i], nullptr, &action);
    unclaimed_[i] = action.sa_handler == SIG_DFL;
  }
  suspension_wanted = false;
  take(SIGUSR1, true);
}

Signals::~Signals() { take(SIGUSR1, false); }

void Signals::take(int number, bool taken) const {
  struct sigaction action {};
  action.sa_handler = taken ? on_signal : SIG_DFL;
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] == number && unclaimed_[i]) sigaction(number, &action, nullptr);
  }
}

void Signals::cancel_alarm() {
  if (alarm_set.exchange(false)) alarm(0);
}

Signals::Delivery::Delivery(const Signals& signals, Runtime& runtime) : signals_(signals) {
  signalled_job = &runtime;
  if (suspension_wanted) runtime.suspension.requested = true;
  for (const int number : numbers) signals.take(number, true);  // MPICH takes SIGUSR1 as it starts.
}

Signals::Delivery::~Delivery() {
  for (const int number : {SIGTERM, SIGINT}) signals_.take(number, false);
  signalled_job = nullptr;
  cancel_alarm();
}

}  // namespace fanin::detail
