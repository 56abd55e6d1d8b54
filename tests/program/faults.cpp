// faults KIND RANK: a program on `fanin::run` in which one rank goes wrong, for test_failures.py.

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <set>

#include "fanin/fanin.hpp"

namespace {

std::string_view kind;

struct SlowToDestroy {
  bool slow;
  ~SlowToDestroy() {
    if (!slow) return;
    sleep(3);
    std::puts("destroyed");
  }
};

void job(fanin::Context& ctx, bool faulty) {
  const auto endless = ctx.range(0, std::int64_t{1} << 62, ctx.size());
  if (kind == "lonely_action") {
    if (faulty) ctx.range(0, 10).count();
  } else if (kind == "inside_action" || kind == "slow_destructor") {
    const SlowToDestroy guard{kind == "slow_destructor" && faulty};
    endless.for_each([faulty](std::int64_t /*number*/) {
      if (faulty) throw std::out_of_range("injected");
    });
  } else if (kind == "terminated") {
    endless.for_each([](std::int64_t number) { number == 0 ? void(raise(SIGTERM)) : void(); });
  } else if (kind == "signalled_at_start") {
    ctx.range(0, 10, 5)
        .key_by(std::negate())
        .reduce_by_key(std::plus(), {.checkpoint = "saved", .label = "a"})
        .count();
  } else {
    if (faulty) throw std::out_of_range("injected");
    if (kind == "others_in_action") endless.count();
    if (kind == "others_in_own_code") sleep(3600);
  }
}

}  // namespace

// MPI's profiling interface lets a signal arrive just as MPI starts, and as it ends.

int MPI_Init(int* argc, char*** argv) {
  if (kind == "signalled_at_start") raise(SIGUSR1);
  return PMPI_Init(argc, argv);
}

int MPI_Finalize() {
  if (kind == "signalled_at_start") raise(SIGUSR1);
  return PMPI_Finalize();
}

int main(int argc, char** argv) {
  kind = argv[1];
  if (kind == "environment") {
    const auto variables = [] {
      std::set<std::string> all;
      for (char** entry = environ; *entry != nullptr; ++entry) all.insert(*entry);
      return all;
    };
    return fanin::run(argc, argv, [&, before = variables()](fanin::Context& /*ctx*/) {
      std::puts(variables() == before ? "unchanged" : "changed");
    });
  }
  const int status =
      fanin::run(argc, argv, [&](fanin::Context& ctx) { job(ctx, ctx.rank() == std::stoi(argv[2])); });
  if (const unsigned seconds = alarm(0)) std::printf("an alarm is due in %u s\n", seconds);
  return status;
}
