// Times the public API on cached pairs: library JOB PAIRS KEYS, or library wordcount|compact_wordcount FILE.

#include <map>
#include <numeric>

#include "pairs.hpp"

namespace {

using bench::Checksum;
using bench::Pair;
using fanin::Context;
using fanin::Dataset;

struct Size {
  std::uint64_t pairs;
  std::uint64_t keys;
};

template <class T>
Dataset<T> loaded(const Dataset<T>& dataset) {
  dataset.cache().count();
  return dataset;
}

/// The time includes keeping the result in memory, as the peers do. `check` fills the checksum.
template <class Make, class Check>
void measure(Make make, Check check) {
  std::optional<decltype(make())> result;
  const double seconds = bench::median_of_three([&] {
    result.reset();
    result = loaded(make());
  });
  Checksum sum;
  check(*result, sum);
  bench::print_timing(seconds, sum.total());
}

void check_pairs(const Dataset<Pair>& pairs, Checksum& sum) {
  pairs.for_each([&](const Pair& pair) { sum.add(pair.first, {pair.second}); });
}

Dataset<Pair> input(const Context& ctx, Size size) {
  return loaded(bench::random_pairs(ctx, size.pairs, size.keys));
}

void reduce(const Context& ctx, Size size) {
  measure([pairs = input(ctx, size)] { return pairs.reduce_by_key(std::plus<>()); }, check_pairs);
}

void partition(const Context& ctx, Size size) {
  measure([&ctx, pairs = input(ctx, size)] { return pairs.partition_by(fanin::HashPartitioner(ctx.size())); },
          check_pairs);
}

void group(const Context& ctx, Size size) {
  measure([pairs = input(ctx, size)] { return pairs.group_by_key(); },
          [](const auto& groups, Checksum& sum) {
            groups.for_each([&](const auto& group) {
              const auto& values = group.second;
              sum.add(group.first, {std::ssize(values), std::reduce(values.begin(), values.end())});
            });
          });
}

void join(const Context& ctx, Size size) {
  const auto others = loaded(ctx.range(0, static_cast<std::int64_t>(size.keys)).map([](std::int64_t index) {
    return Pair(bench::mixed(index), index);
  }));
  measure(
      [&, pairs = input(ctx, size)] { return pairs.join(others); },
      [](const auto& rows, Checksum& sum) {
        rows.for_each([&](const auto& row) { sum.add(row.first, {row.second.first, row.second.second}); });
      });
}

void sort(const Context& ctx, Size size) {
  measure([pairs = input(ctx, size)] { return pairs.sort_by_key(); },
          [](const auto& rows, Checksum& sum) {
            rows.zip_with_index().for_each([&](const auto& row) {
              sum.add(row.first.first, {row.first.second, row.second});
            });
          });
}

void distinct(const Context& ctx, Size size) {
  measure(
      [keys = loaded(bench::random_pairs(ctx, size.pairs, size.keys).keys())] { return keys.distinct(); },
      [](const auto& keys, Checksum& sum) { keys.for_each([&](std::int64_t key) { sum.add(key, {}); }); });
}

void strings(const Context& ctx, Size size) {
  const auto pairs = loaded(bench::random_pairs(ctx, size.pairs, size.keys).map([](const Pair& pair) {
    return std::pair("user" + std::to_string(static_cast<std::uint64_t>(pair.first) >> 24), pair.second);
  }));
  measure([&] { return pairs.reduce_by_key(std::plus<>()); },
          [](const auto& rows, Checksum& sum) {
            rows.for_each([&](const auto& row) { sum.add(std::stoull(row.first.substr(4)), {row.second}); });
          });
}

struct Summary {
  std::int64_t count = 0;
  std::int64_t sum = 0;
  std::int64_t least = INT64_MAX;
  std::int64_t most = INT64_MIN;

  void merge(const Summary& other) {
    *this = {count + other.count, sum + other.sum, std::min(least, other.least), std::max(most, other.most)};
  }
  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& count& sum& least& most;
  }
};

void serialized(const Context& ctx, Size size) {
  const auto add = [](Summary& summary, std::int64_t value) { summary.merge({1, value, value, value}); };
  const auto merge = [](Summary& summary, const Summary& other) { summary.merge(other); };
  measure([&, pairs = input(ctx, size)] { return pairs.aggregate_by_key(Summary(), add, merge); },
          [](const auto& rows, Checksum& sum) {
            rows.for_each([&](const auto& row) {
              sum.add(row.first, {row.second.count, row.second.sum, row.second.least, row.second.most});
            });
          });
}

void histogram(const Context& ctx, Size size) {
  using Bins = std::vector<std::int64_t>;
  constexpr std::size_t bin_count = 1 << 16;
  const auto add = [](Bins& bins, const Pair& pair) { bins[pair.first & (bin_count - 1)] += pair.second; };
  const auto pairs = loaded(bench::random_pairs(ctx, size.pairs, size.keys, ctx.size()));
  Bins bins;
  const double seconds = bench::median_of_three(
      [&] { bins = pairs.tree_aggregate(Bins(bin_count), add, fanin::elementwise(std::plus<>())); });
  Checksum sum;
  for (std::size_t bin = 0; ctx.rank() == 0 && bin < bin_count; ++bin) sum.add(bin, {bins[bin]});
  bench::print_timing(seconds, sum.total());
}

// The steps that `narrow`, `one_step` and `loop` share.
constexpr auto scaled = [](const Pair& pair) { return Pair(pair.first, pair.second * 3 + 1); };
constexpr auto is_kept = [](const Pair& pair) { return pair.second % 10 != 0; };
constexpr auto folded = [](const Pair& pair) { return (pair.first >> 8) ^ pair.second; };
constexpr auto is_common = [](std::int64_t number) { return (number & 63) != 0; };
constexpr auto halved = [](std::int64_t number) { return number / 2; };
constexpr auto all_steps = [](const Pair& given, auto& emit) {
  const Pair pair = scaled(given);
  if (is_kept(pair) && is_common(folded(pair))) emit(halved(folded(pair)));
};

template <class Work>
void measure_on_vector(const Context& ctx, Size size, Work work) {
  std::vector<Pair> own;
  bench::random_pairs(ctx, size.pairs, size.keys).for_each([&](const Pair& pair) { own.push_back(pair); });
  Checksum sum;
  const double seconds = bench::median_of_three([&] { sum = work(std::span<const Pair>(own)); });
  bench::print_timing(seconds, sum.total());
}

void narrow(const Context& ctx, Size size) {
  measure_on_vector(ctx, size, [&](std::span<const Pair> own) {
    Checksum sum;
    const auto numbers =
        ctx.from_local(own).map(scaled).filter(is_kept).map(folded).filter(is_common).map(halved);
    numbers.for_each([&](std::int64_t number) { sum.add(number, {}); });
    return sum;
  });
}

void one_step(const Context& ctx, Size size) {
  measure_on_vector(ctx, size, [&](std::span<const Pair> own) {
    Checksum sum;
    ctx.from_local(own).flat_map<std::int64_t>(all_steps).for_each(
        [&](std::int64_t number) { sum.add(number, {}); });
    return sum;
  });
}

void loop(const Context& ctx, Size size) {
  measure_on_vector(ctx, size, [](std::span<const Pair> own) {
    Checksum sum;
    const auto add = [&](std::int64_t number) { sum.add(number, {}); };
    for (const Pair& pair : own) all_steps(pair, add);
    return sum;
  });
}

constexpr auto check_words = [](const auto& rows, Checksum& sum) {
  rows.for_each([&](const auto& row) { sum.add(row.first.size(), {row.second}); });
};

/// As the README has it.
void wordcount(const Context& ctx, const std::string& path) {
  const auto count_words = [&] {
    return ctx.text_file(path)
        .flat_map<std::pair<std::string, std::int64_t>>([](std::string_view line, auto& emit) {
          for (const std::string_view word : fanin::words(line)) emit.emplace(word, 1);
        })
        .reduce_by_key(std::plus<>());
  };
  measure(count_words, check_words);
}

/// With the guide's advice on speed.
void compact_wordcount(const Context& ctx, const std::string& path) {
  const auto count_words = [&] {
    return ctx.text_file(path, {.pieces = true})
        .flat_map<std::pair<fanin::CompactString, std::int64_t>>([](std::string_view text, auto& emit) {
          for (const fanin::Word word : fanin::words(text)) emit.emplace(word, 1);
        })
        .reduce_by_key(std::plus<>());
  };
  measure(count_words, check_words);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(const Context&, Size)> jobs{
      {"reduce", reduce},       {"partition", partition}, {"group", group},       {"join", join},
      {"sort", sort},           {"distinct", distinct},   {"strings", strings},   {"serialized", serialized},
      {"histogram", histogram}, {"narrow", narrow},       {"one_step", one_step}, {"loop", loop}};
  return fanin::run(argc, argv, [&](Context& ctx) {
    if (argc == 3 && argv[1] == std::string("wordcount")) return wordcount(ctx, argv[2]);
    if (argc == 3 && argv[1] == std::string("compact_wordcount")) return compact_wordcount(ctx, argv[2]);
    if (argc != 4 || !jobs.contains(argv[1]))
      throw fanin::Error("usage: library JOB PAIRS KEYS, or library wordcount|compact_wordcount FILE");
    jobs.at(argv[1])(ctx, {bench::count_of(argv[2]), bench::count_of(argv[3])});
  });
}
