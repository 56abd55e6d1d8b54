// faults KIND RANK: a program on `fanin::run` in which one rank goes wrong, for test_failures.py.

#include <unistd.h>

#include "fanin/fanin.hpp"

int main(int argc, char** argv) {
  return fanin::run(argc, argv, [&](fanin::Context& ctx) {
    const std::string kind = argv[1];
    const bool faulty = ctx.rank() == std::stoi(argv[2]);
    const auto endless = ctx.range(0, std::int64_t{1} << 62, ctx.size());
    if (kind == "lonely_action") {
      if (faulty) ctx.range(0, 10).count();
    } else if (kind == "inside_action") {
      endless.for_each([faulty](std::int64_t /*number*/) {
        if (faulty) throw std::out_of_range("injected");
      });
    } else {
      if (faulty) throw std::out_of_range("injected");
      if (kind == "others_in_action") endless.count();
      if (kind == "others_in_own_code") sleep(3600);
    }
  });
}
