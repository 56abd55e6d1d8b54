// The library's part of scripts/stress: stress groups|sets PAIRS OUTPUT, or stress giant.

#include <numeric>
#include <set>

#include "pairs.hpp"

namespace {

using bench::Pair;
using fanin::Context;
using Long = std::int64_t;

void save_groups(const Context& ctx, std::uint64_t pairs, const std::string& path) {
  bench::random_pairs(ctx, pairs, pairs / 10)
      .group_by_key()
      .map_values(
          [](const auto& values) { return Pair(values.size(), std::reduce(values.begin(), values.end())); })
      .sort_by_key()
      .save_csv(path);
}

struct Seen {
  std::set<std::string> names;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& names;
  }
};

void save_sets(const Context& ctx, std::uint64_t pairs, const std::string& path) {
  const auto add = [](Seen& seen, Long value) {
    seen.names.insert("a name on the heap, number " + std::to_string(value));
  };
  bench::random_pairs(ctx, pairs, pairs / 50)
      .aggregate_by_key(Seen(), add, [](Seen& seen, Seen more) { seen.names.merge(more.names); })
      .map_values([](const Seen& seen) { return std::pair(seen.names.size(), *seen.names.begin()); })
      .sort_by_key()
      .save_csv(path);
}

struct ToLastRank {
  int ranks;
  int num_partitions() const { return ranks; }
  int partition(Long /*key*/) const { return ranks - 1; }
};

/// The first rank sends the last one record of 2.25 GiB, and as much again in records of 1 MiB.
void shuffle_giants(const Context& ctx) {
  using Words = std::vector<std::uint64_t>;
  using Record = std::pair<Long, Words>;
  static constexpr Long small_records = 2304;
  const auto size_of = [](Long key) { return std::size_t{1 << 17} * (key == 0 ? small_records : 1); };
  const auto records = ctx.generate<Record>(1, [&](int /*index*/, auto& emit) {
    for (Long key = 0; key <= small_records; ++key) {
      Words words(size_of(key));
      for (std::size_t i = 0; i < words.size(); ++i) words[i] = bench::mixed(i << 16 | key);
      emit.emplace(key, std::move(words));
    }
  });
  const auto intact = [&](const Record& record) {
    bool same = record.second.size() == size_of(record.first);
    for (std::size_t i = 0; i < record.second.size(); ++i)
      same &= record.second[i] == bench::mixed(i << 16 | record.first);
    return same;
  };
  const auto arrived = records.partition_by(ToLastRank{ctx.size()}).filter(intact).keys().collect();
  std::vector<Long> sent(small_records + 1);
  std::iota(sent.begin(), sent.end(), 0);
  if (arrived != sent) throw fanin::Error("records were lost or damaged");
  if (ctx.rank() == 0)
    std::cout << ctx.metrics().bytes_sent << " bytes in " << ctx.metrics().rounds
              << " rounds arrived intact\n";
}

}  // namespace

int main(int argc, char** argv) {
  return fanin::run(argc, argv, [&](Context& ctx) {
    const std::string job = argc > 1 ? argv[1] : "";
    if (job == "giant") return shuffle_giants(ctx);
    if (argc != 4 || (job != "groups" && job != "sets"))
      throw fanin::Error("usage: stress groups|sets PAIRS OUTPUT, or stress giant");
    (job == "groups" ? save_groups : save_sets)(ctx, bench::count_of(argv[2]), argv[3]);
  });
}
