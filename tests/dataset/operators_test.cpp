#include <numeric>
#include <set>

#include "dataset/pairs.hpp"

namespace fanin::testing {
namespace {

using Text = std::string;

struct ByLastDigit {
  int partitions;
  int num_partitions() const { return partitions; }
  int partition(Long key) const { return static_cast<int>(key % 10); }
  bool operator==(const ByLastDigit&) const = default;
};

/// (partition, key) for each record.
std::vector<Pair> placed_keys(const Pairs& data) {
  return data
      .map_partitions<Pair>([](int index, auto& input, auto& emit) {
        for (const Pair& pair : input) emit({index, pair.first});
      })
      .collect();
}

TEST(Actions, SeeElementsInPartitionOrder) {
  const Context ctx(MPI_COMM_WORLD);
  const auto numbers = ctx.range(5, 10, 2).union_with(ctx.empty<Long>()).union_with(ctx.range(0, 5, 9));
  EXPECT_THAT(numbers.collect(), ElementsAre(5, 6, 7, 8, 9, 0, 1, 2, 3, 4));
  EXPECT_THAT(numbers.coalesce(2).collect(), ElementsAre(5, 6, 7, 8, 9, 0, 1, 2, 3, 4));
  EXPECT_THAT(numbers.take(6), ElementsAre(5, 6, 7, 8, 9, 0));
  EXPECT_THAT(numbers.take(0), ElementsAre());
  EXPECT_EQ(numbers.first(), 5);
  EXPECT_THAT(numbers.top(3), ElementsAre(9, 8, 7));
  EXPECT_THAT(numbers.top(2, std::greater()), ElementsAre(0, 1));
  EXPECT_EQ(numbers.zip_with_index().collect().back(), Pair(4, 9));
  EXPECT_THAT(error_of([&] { ctx.empty<Long>().first(); }), HasSubstr("empty dataset"));
  EXPECT_EQ(ctx.range(0, Long{1} << 60, 3).first(), 0);
  EXPECT_EQ(ctx.empty<Pair>().reduce_by_key(std::plus()).sort_by_key().coalesce(1).count(), 0);
}

TEST(Narrow, MapPartitionsStreamsAndMayStopEarly) {
  const Context ctx(MPI_COMM_WORLD);
  const auto endless = ctx.generate<Text>(2, [](int index, auto& emit) {
    for (Text buffer;; buffer += 'x') emit(buffer + std::to_string(index));
  });
  const auto third = endless.map_partitions<Text>(
      [](int /*index*/, auto& input, auto& emit) { emit(*std::next(input.begin(), 2)); });
  EXPECT_THAT(third.collect(), ElementsAre("xx0", "xx1"));
  EXPECT_EQ(endless.map_partitions<Text>([](int, auto&, auto&) {}).count(), 0);
}

TEST(Narrow, SamplesAreSeededAndFair) {
  const Context ctx(MPI_COMM_WORLD);
  const auto numbers = ctx.range(0, 100'000, 5);
  EXPECT_NEAR(numbers.sample(0.3, 1).count(), 30'000, 600);
  EXPECT_NEAR(numbers.sample(2.5, 1, {.with_replacement = true}).count(), 250'000, 2000);
  EXPECT_EQ(numbers.sample(0.001, 7).collect(), numbers.sample(0.001, 7).collect());
  EXPECT_NE(numbers.sample(0.001, 7).collect(), numbers.sample(0.001, 8).collect());
  EXPECT_EQ(numbers.sample(0).count(), 0);
  EXPECT_EQ(numbers.sample(1).count(), 100'000);
  EXPECT_THAT(error_of([&] { numbers.sample(1.5); }), HasSubstr("1.5"));
}

TEST(ByKey, EachKeyHasItsOwnZero) {
  const Context ctx(MPI_COMM_WORLD);
  using Set = std::set<Long>;
  const auto sets = cycling_pairs(ctx, 6, 2, 3)
                        .aggregate_by_key(
                            Set(), [](Set& set, Long value) { set.insert(value); },
                            [](Set set, Set more) { return set.merge(more), set; });
  EXPECT_THAT(sorted(sets.collect()), ElementsAre(std::pair(0, Set{0, 2, 4}), std::pair(1, Set{1, 3, 5})));
}

TEST(ByKey, ElementsAreKeyedAndCounted) {
  const Context ctx(MPI_COMM_WORLD);
  const Pairs keyed = ctx.range(0, 8, 3).key_by([](Long number) { return number % 3; });
  EXPECT_THAT(keyed.take(4), ElementsAre(Pair(0, 0), Pair(1, 1), Pair(2, 2), Pair(0, 3)));
  EXPECT_THAT(sorted(keyed.count_by_key().collect()), ElementsAre(Pair(0, 3), Pair(1, 3), Pair(2, 2)));
  EXPECT_THAT(keyed.preferred_locations(2), ElementsAre());
  EXPECT_THAT(error_of([&] { keyed.preferred_locations(3); }), HasSubstr("no partition 3"));
}

TEST(ByKey, OnlyCombinersAreShuffledUnlessThatIsTurnedOff) {
  for (const bool combine : {true, false}) {
    const Context ctx(MPI_COMM_WORLD);
    EXPECT_EQ(
        cycling_pairs(ctx, 7000, 5, 14).reduce_by_key(std::plus(), {.map_side_combine = combine}).count(), 5);
    EXPECT_EQ(on_all_ranks(ctx.metrics().shuffle_records), combine ? 5 * ctx.size() : 7000);
  }
}

TEST(Partitioners, OfTheUsersOwnPlaceKeysAndSaveShuffles) {
  const Context ctx(MPI_COMM_WORLD);
  const Pairs data = cycling_pairs(ctx, 100, 25, 3);
  const Pairs reduced = data.partition_by(ByLastDigit{10}).reduce_by_key(std::plus(), ByLastDigit{10});
  for (const auto& [partition, key] : placed_keys(reduced)) EXPECT_EQ(partition, key % 10);
  EXPECT_EQ(ctx.metrics().shuffles, 1U);
  EXPECT_THAT(error_of([&] { data.partition_by(ByLastDigit{9}).count(); }), HasSubstr("chose partition 9"));
}

TEST(Partitioners, RangesAreGivenOrLearned) {
  const Context ctx(MPI_COMM_WORLD);
  const Pairs data = cycling_pairs(ctx, 40'000, 1000, 3);
  for (const auto& [partition, key] :
       placed_keys(data.reduce_by_key(std::plus(), RangePartitioner(std::vector<Long>{9, 99})))) {
    EXPECT_EQ(partition, (key > 9) + (key > 99));
  }
  for (const Pairs& even :
       {data.partition_by(RangePartitioner(4, data)), data.sort_by_key({.partitions = 4})}) {
    std::array<int, 4> sizes{};
    for (const auto& [partition, key] : placed_keys(even)) ++sizes.at(partition);
    for (const int size : sizes) EXPECT_NEAR(size, 10'000, 3000);
  }
  EXPECT_EQ(data.sort_by_key({.ascending = false}).first().first, 999);
  EXPECT_EQ(cycling_pairs(ctx, 10, 10, 2).partition_by(data.sort_by_key().partitioner()).count(), 10);
  EXPECT_THAT(error_of([&] { data.partition_by(RangePartitioner(std::vector<Text>{"a"})); }),
              HasSubstr("type of key"));
}

TEST(Sort, TextsThatBeginAlikeAreOrderedWithThoseThatDoNot) {
  const Context ctx(MPI_COMM_WORLD, tiny_budget());
  using Row = std::pair<std::string, int>;
  std::vector<Row> rows{{"", 0}, {"https://", 0}, {"zebra", 0}, {"apple", 0}, {"https://example.org/", 0}};
  for (int i = 0; i < 20'000; ++i)
    rows.emplace_back("https://example.org/" + std::to_string(i * 7919 % 20'011), 0);
  const auto data = ctx.parallelize(rows, 5);
  rows = sorted(rows);
  EXPECT_EQ(data.sort_by_key().collect(), rows);
  std::ranges::reverse(rows);
  EXPECT_EQ(data.sort_by_key({.ascending = false}).collect(), rows);
}

TEST(Context, BroadcastsAndCounts) {
  const Context ctx(MPI_COMM_WORLD, tiny_budget());
  EXPECT_EQ(ctx.broadcast(Text(200'000 + ctx.rank(), 'x'), ctx.size() - 1).size(), 200'000U + ctx.size() - 1);
  const auto total = ctx.counter<double>("total");
  ctx.range(0, 10, 4).for_each([total](Long number) { total += static_cast<double>(number); });
  EXPECT_EQ(total.value(), 45);
}

TEST(Context, WorksOnSubCommunicatorsAndLocalData) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world_rank() % 2, 0, &half);
  const Context ctx(half);
  MPI_Comm_free(&half);
  std::vector<Pair> particles(3, {world_rank() % 2, 1});
  const Pairs live = ctx.from_local(std::span(particles));
  EXPECT_THAT(live.reduce_by_key(std::plus()).collect(), ElementsAre(Pair(world_rank() % 2, 3 * ctx.size())));
  particles[0].second = 11;
  EXPECT_EQ(live.reduce_by_key(std::plus()).first().second, 13 * ctx.size());
}

TEST(Files, AreSavedAndReadBack) {
  const Context ctx(MPI_COMM_WORLD);
  const auto folder = shared_folder();
  using Row = std::tuple<Text, std::optional<int>, double, std::uint64_t>;
  const std::vector<Row> rows{
      {"a,\"b\"\n", 1, 0.1, UINT64_MAX}, {" c", std::nullopt, -2e300, 0}, {"007", -3, 4, 5}};
  const std::vector<Text> names{"name", "n", "x", "id"};
  const auto data = ctx.parallelize(rows);
  EXPECT_EQ(data.save_csv(folder / "t.csv", names), 3U);
  data.save_hdf5(folder / "t.h5", names);
  EXPECT_EQ(
      (ctx.read_csv<Text, std::optional<int>, double, std::uint64_t>(folder / "t.csv", names).collect()),
      rows);
  EXPECT_EQ(
      (ctx.read_hdf5<Text, std::optional<int>, double, std::uint64_t>(folder / "t.h5", names).collect()),
      rows);
  data.to_table(names).save(folder / "t.parquet");
  EXPECT_EQ((ctx.read_parquet<Text, std::optional<int>, double, std::uint64_t>(folder / "t.parquet", names)
                 .collect()),
            rows);

  EXPECT_THAT(error_of([&] { data.save_csv(folder / "t.csv", names); }), HasSubstr("exists"));
  EXPECT_THAT(error_of([&] { ctx.read_csv<int>(folder / "t.csv", {"n"}).count(); }),
              AllOf(HasSubstr("line 4"), HasSubstr("std::optional")));
  EXPECT_THAT(error_of([&] { ctx.read_csv<int>(folder / "t.csv", {"id"}).count(); }),
              HasSubstr("18446744073709551615 is not a whole number from"));

  ctx.parallelize<Text>({"one two", "", "two"}).save_text(folder / "t.txt");
  EXPECT_THAT(ctx.text_file(folder / "t.txt").collect(), ElementsAre("one two", "", "two"));
}

TEST(Words, AreSplitAtAsciiWhiteSpaceOnly) {
  std::vector<Text> expected;
  Text text = " ";
  for (std::size_t i = 0; i < 3000; ++i) {
    expected.emplace_back(i % 500 == 499 ? 5000 : 1 + (i < 1500 ? 0 : i * i % 23), "a\xa0\0\x1c"[i % 4]);
    text += expected.back() + Text(1 + i / 2000 * (i % 90), " \t\n\v\f\r"[i % 6]);
  }
  for (const std::string_view whole :
       {std::string_view(text), std::string_view(text).substr(0, text.find_last_not_of(" \t\n\v\f\r") + 1)}) {
    testing::on_each_target([&] {
      std::vector<Text> found;
      for (const Word word : words(whole)) found.push_back(CompactString(word).str());
      EXPECT_EQ(found, expected);
    });
  }
  EXPECT_EQ(words("").begin(), words("").end());
}

}  // namespace
}  // namespace fanin::testing
