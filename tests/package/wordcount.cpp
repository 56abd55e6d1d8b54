#include <fanin/fanin.hpp>
#include <iostream>

int main(int argc, char** argv) {
  return fanin::run(argc, argv, [&](fanin::Context& ctx) {
    auto counts = ctx.text_file(argv[1])
                      .flat_map<std::pair<std::string, long>>([](std::string_view line, auto& emit) {
                        for (std::string_view word : fanin::words(line)) emit({std::string(word), 1});
                      })
                      .reduce_by_key(std::plus{});

    long total = counts.values().tree_aggregate(0L, std::plus{}, std::plus{}, {.depth = 3});
    auto different = counts.count();
    if (ctx.rank() == 0) std::cout << total << " words, " << different << " different\n";
  });
}
