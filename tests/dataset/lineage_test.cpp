#include <malloc.h>

#include <fstream>
#include <map>
#include <numeric>
#include <sstream>

#include "dataset/pairs.hpp"

namespace fanin::testing {
namespace {

std::ifstream rows_of(const std::string& name) {
  std::ifstream table(FANIN_TEST_DATA "/spark/" + name);
  table.ignore(1000, '\n');
  return table;
}

Long sum_of(const CompactBuffer<Long>& values) {
  return std::accumulate(values.begin(), values.end(), Long{0});
}

/// One step of a chain in lineage.tsv, such as "reduceByKey(4)".
Pairs spark_step(const Pairs& data, const std::string& step, const std::optional<Pairs>& other) {
  const std::string name = step.substr(0, step.find('('));
  const auto count = name == step ? std::nullopt : std::optional(std::stoi(step.substr(name.size() + 1)));
  const ShuffleOptions how{.partitions = count};
  const auto copy_all = [](int /*index*/, auto input, auto& emit) {
    for (const Pair& pair : input) emit(pair);
  };
  const auto twice = [](auto item, auto& emit) { emit(item), emit(item); };
  if (name == "source") return data;
  if (name == "reduceByKey") return data.reduce_by_key(std::plus(), how);
  if (name == "foldByKey") return data.fold_by_key(0, std::plus(), how);
  if (name == "aggregateByKey") return data.aggregate_by_key(Long{0}, std::plus(), std::plus(), how);
  if (name == "groupByKey") return data.group_by_key(how).map_values(sum_of);
  if (name == "partitionBy") return data.partition_by(HashPartitioner(*count));
  if (name == "mapValues") return data.map_values([](Long value) { return value + 1; });
  if (name == "map") return data.map([](const Pair& pair) { return pair; });
  if (name == "filter") return data.filter([](const Pair& pair) { return pair.first % 2 == 0; });
  if (name == "flatMap") return data.flat_map<Pair>(twice);
  if (name == "flatMapValues") return data.flat_map_values<Long>(twice);
  if (name.starts_with("mapPartitions"))
    return data.map_partitions<Pair>(copy_all, {.preserves_partitioning = name != "mapPartitions"});
  if (name == "union") return data.union_with(*other);
  if (name == "join")
    return data.join(*other, how).map_values([](Pair both) { return both.first + both.second; });
  if (name == "cogroup")
    return data.cogroup(*other, how).map_values([](const auto& both) {
      return sum_of(both.first) + sum_of(both.second);
    });
  if (name == "sortByKey") return data.sort_by_key({.partitions = count});
  if (name == "distinct") return data.distinct(how);
  if (name == "coalesce") return data.coalesce(*count);
  if (name == "repartition") return data.repartition(*count);
  if (name == "cache") return data.cache();
  throw std::logic_error("unknown step " + step);
}

Pairs spark_chain(const Context& ctx, const std::string& chain, const std::optional<Pairs>& other = {}) {
  Pairs data = cycling_pairs(ctx, 60, 20, 3);
  std::istringstream steps(chain);
  for (std::string step; std::getline(steps, step, '>');) data = spark_step(data, step, other);
  return data;
}

TEST(Lineage, IsSparks) {
  const Context ctx(MPI_COMM_WORLD);
  auto table = rows_of("lineage.tsv");
  std::string chain;
  std::string other;
  std::string partitioner;
  int rows = 0;
  for (int shuffles = 0, partitions = 0, has = 0, count = 0;
       table >> chain >> other >> shuffles >> partitions >> has >> partitioner >> count; ++rows) {
    SCOPED_TRACE(::testing::Message() << chain << " with " << other);
    const Pairs data =
        spark_chain(ctx, chain, other == "-" ? std::nullopt : std::optional(spark_chain(ctx, other)));
    const auto before = ctx.metrics().shuffles;
    EXPECT_EQ(data.count(), count);
    EXPECT_EQ(data.count(), count);
    EXPECT_EQ(ctx.metrics().shuffles - before, shuffles);
    EXPECT_EQ(static_cast<bool>(data.partitioner()), has);
    EXPECT_EQ(data.partitioner().name(), partitioner);
    // Beyond three ranks, a default count is raised to the number of ranks.
    EXPECT_THAT(data.num_partitions(), ::testing::AnyOf(partitions, std::max(partitions, ctx.size())));
  }
  EXPECT_EQ(rows, 47);
}

TEST(Lineage, SlicesAreSparks) {
  const Context ctx(MPI_COMM_WORLD);
  auto table = rows_of("slices.tsv");
  std::string sizes;
  int rows = 0;
  for (int count = 0, partitions = 0; table >> count >> partitions >> sizes; ++rows) {
    const auto size_of = [](int /*index*/, auto& input, auto& emit) {
      emit(std::distance(input.begin(), input.end()));
    };
    std::string found;
    for (const Long size :
         ctx.parallelize(std::vector<Long>(count), partitions).map_partitions<Long>(size_of).collect()) {
      found += (found.empty() ? "" : ",") + std::to_string(size);
    }
    EXPECT_EQ(found, sizes);
  }
  EXPECT_EQ(rows, 64);
}

TEST(Lineage, DefaultCountsAreRaisedToTheRanksButExplicitOnesAreNot) {
  const Context ctx(MPI_COMM_WORLD);
  const Pairs data = cycling_pairs(ctx, 60, 20, 1);
  EXPECT_EQ(data.reduce_by_key(std::plus()).num_partitions(), ctx.size());
  EXPECT_EQ(data.reduce_by_key(std::plus(), {.partitions = 1}).group_by_key().num_partitions(), 1);
  EXPECT_THAT(error_of([&] { data.reduce_by_key(std::plus(), {.partitions = 0}); }), HasSubstr("not 0"));
  EXPECT_THAT(error_of([&] { ctx.range(0, 5, -1); }), HasSubstr("not -1"));
}

TEST(Lineage, IsExplained) {
  const Context ctx(MPI_COMM_WORLD);
  const Pairs source = cycling_pairs(ctx, 60, 20, 3);
  const Pairs once = source.reduce_by_key(std::plus(), {.partitions = 4});
  const Pairs again = once.reduce_by_key(std::plus()).cache();
  EXPECT_TRUE(once.dependencies().at(0).shuffle);
  EXPECT_EQ(once.dependencies().at(0).id, source.id());
  EXPECT_FALSE(again.dependencies().at(0).shuffle);
  again.count();
  EXPECT_EQ(
      again.explain(),
      "stage 0\n"
      "  #0 range: 3 partitions\n"
      "  #1 map: 3 partitions\n"
      "stage 1\n"
      "  #2 reduce_by_key: 4 partitions by hash; shuffle of stage 0 (done, will be reused)\n"
      "  #3 reduce_by_key: 4 partitions by hash; shuffle skipped: #2 has the same partitioner; cached\n");
}

TEST(Lineage, UnionsThatShareAStartKeepTheirOwnPartitions) {
  const Context ctx(MPI_COMM_WORLD);
  std::vector<std::pair<Dataset<Long>, std::vector<Long>>> made{{ctx.empty<Long>(), {}}};
  for (Long i = 0; i < 40; ++i) {
    auto [data, expected] = made[made.size() - 1 - (i % 5 == 4 ? 2 : 0)];
    const auto more = ctx.range(3 * i, 3 * i + 3, static_cast<int>(1 + i % 3));
    const bool in_front = i % 3 == 1;
    expected.insert(in_front ? expected.begin() : expected.end(), {3 * i, 3 * i + 1, 3 * i + 2});
    made.emplace_back(in_front ? more.union_with(data) : data.union_with(more), expected);
  }
  const auto& [last, elements] = made.back();
  EXPECT_EQ(last.union_with(last).count(), 2 * std::ssize(elements));
  for (std::size_t i = 0; i < made.size(); i += 7) made[i].first.cache();
  for (const auto& [data, expected] : made) EXPECT_EQ(data.collect(), expected);
  for (const auto& [data, expected] : made) data.unpersist();
  EXPECT_EQ(last.collect(), elements);
}

TEST(Lineage, ShufflesAndCachesAreComputedOnce) {
  const Context ctx(MPI_COMM_WORLD);
  const auto calls = ctx.counter<Long>("calls");
  const Pairs counted = cycling_pairs(ctx, 100, 7, 5).map([calls](Pair pair) { return calls += 1, pair; });
  const auto calls_after_two_actions = [&](const Pairs& data) {
    const Long before = calls.value();
    EXPECT_EQ(data.count(), std::ssize(data.collect()));
    return calls.value() - before;
  };
  EXPECT_EQ(calls_after_two_actions(counted), 200);
  EXPECT_EQ(calls_after_two_actions(counted.reduce_by_key(std::plus())), 100);
  EXPECT_EQ(calls_after_two_actions(counted.sort_by_key()), 100);
  EXPECT_EQ(calls_after_two_actions(counted.cache()), 100);
  EXPECT_EQ(calls_after_two_actions(counted), 0);
  EXPECT_EQ(calls_after_two_actions(counted.unpersist()), 200);
}

TEST(Lineage, FunctionsCannotChangeACache) {
  const Context ctx(MPI_COMM_WORLD);
  const Pairs cached = cycling_pairs(ctx, 10, 10, 2).cache();
  const auto before = cached.collect();
  cached.map([](Pair& pair) { return ++pair.second; }).count();
  cached.map_values([](Long&& value) { return ++value; }).count();
  EXPECT_EQ(cached.collect(), before);
}

TEST(Lineage, LongLoopsTakeConstantMemory) {
  if (mallinfo2().uordblks == 0) GTEST_SKIP() << "a sanitizer has replaced malloc";
  const Context ctx(MPI_COMM_WORLD, tiny_budget());
  const int iterations = ctx.size() <= 2 ? 10'000 : 1'000;
  for (const bool shuffles : {true, false}) {
    Pairs data = cycling_pairs(ctx, 6, 6, 3);
    std::size_t half_way = 0;
    for (int i = 0; i < iterations; ++i) {
      data = data.map([](Pair pair) { return Pair(pair.first, pair.second + 1); });
      data = shuffles ? data.reduce_by_key(std::plus()) : data.cache();
      ASSERT_EQ(data.count(), 6);
      if (i == iterations / 2) half_way = mallinfo2().uordblks;
    }
    EXPECT_LT(mallinfo2().uordblks, half_way + 200'000);
    EXPECT_EQ(sorted(data.collect()).back(), Pair(5, 5 + iterations));
  }
}

TEST(Lineage, DeepChainsAreFreedWithoutRecursion) {
  const Context ctx(MPI_COMM_WORLD);
  Pairs data = cycling_pairs(ctx, 6, 6, 3);
  for (int i = 0; i < 100'000; ++i) data = data.filter([](const Pair& /*pair*/) { return true; });
  EXPECT_THAT(data.explain(), HasSubstr("earlier steps are not recorded"));
}

}  // namespace
}  // namespace fanin::testing
