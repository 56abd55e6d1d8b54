// word_count FILE: the number of words, and the three most frequent.

#include <fanin/fanin.hpp>

int main(int argc, char** argv) {
  return fanin::run(argc, argv, [&](fanin::Context& ctx) {
    if (argc != 2) throw fanin::Error("usage: word_count FILE");
    auto counts = ctx.text_file(argv[1])
                      .flat_map<std::pair<std::string, long>>([](std::string_view line, auto& emit) {
                        for (std::string_view word : fanin::words(line)) emit.emplace(word, 1);
                      })
                      .reduce_by_key(std::plus{});

    long total = counts.values().tree_aggregate(0L, std::plus{}, std::plus{});
    auto best = counts.top(3, [](const auto& a, const auto& b) { return a.second < b.second; });
    if (ctx.rank() != 0) return;
    std::cout << total << " words\n";
    for (const auto& [word, count] : best) std::cout << word << ' ' << count << '\n';
  });
}
