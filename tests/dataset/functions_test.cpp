// Users' functions: each partition has its own copy, and counters see each record once.

#include "dataset/pairs.hpp"

namespace fanin::testing {
namespace {

/// 0, 1, 2 for each of 5 partitions: what a function that counts its calls sees of 15 elements.
std::vector<Long> calls_by_partition() {
  std::vector<Long> calls(15);
  for (std::size_t i = 0; i < calls.size(); ++i) calls[i] = static_cast<Long>(i % 3);
  return calls;
}

struct HidesItsState {
  mutable Long calls = 0;
  Long operator()(Long /*number*/) const { return calls++; }
};

TEST(Functions, OfTransformationsStartAfreshInEachPartition) {
  const Context ctx(MPI_COMM_WORLD);
  const auto numbers = ctx.range(0, 15, 5);
  const Pairs pairs = cycling_pairs(ctx, 15, 15, 5);
  const auto count = [calls = Long{0}](Long /*number*/) mutable { return calls++; };
  const auto emit_count = [calls = Long{0}](auto /*number*/, auto& emit) mutable { emit(calls++); };
  const auto emit_three = [calls = Long{0}](int /*index*/, auto& emit) mutable {
    for (int i = 0; i < 3; ++i) emit(calls++);
  };
  const std::vector<Dataset<Long>> counting{
      numbers.map(count),
      numbers.map(HidesItsState()),
      numbers.map(std::function<Long(Long)>(count)),
      numbers.flat_map<Long>(emit_count),
      numbers.key_by(count).keys(),
      pairs.map_values(count).values(),
      pairs.flat_map_values<Long>(emit_count).values(),
      numbers.map_partitions<Long>(
          [own = emit_three](int index, auto& /*input*/, auto& emit) mutable { own(index, emit); }),
      ctx.generate<Long>(5, emit_three)};
  for (const auto& data : counting) {
    for (int action = 0; action < 2; ++action)
      EXPECT_EQ(data.collect(), calls_by_partition()) << &data - counting.data();
  }

  const auto first_only = [calls = 0](const auto& /*item*/) mutable { return calls++ == 0; };
  EXPECT_THAT(numbers.filter(first_only).zip_with_index().collect(),
              ElementsAre(Pair(0, 0), Pair(3, 1), Pair(6, 2), Pair(9, 3), Pair(12, 4)));
  EXPECT_EQ(numbers.map([](Long i) { return std::to_string(i); }).filter(first_only).count(), 5);
}

TEST(Functions, OfActionsAndAggregationsStartAfreshInEachPartition) {
  const Context ctx(MPI_COMM_WORLD);
  const auto numbers = ctx.range(0, 15, 5);
  const auto total = ctx.counter<Long>("total");
  numbers.for_each([total, calls = Long{0}](Long /*number*/) mutable { total += calls++; });
  EXPECT_EQ(total.value(), 5 * (0 + 1 + 2));

  const auto add_calls = [calls = Long{0}](Long sum, Long /*number*/) mutable { return sum + calls++; };
  EXPECT_EQ(numbers.aggregate(Long{0}, add_calls, std::plus()), 15);
  const auto most_calls = [calls = Long{0}](Long a, Long b) mutable { return std::max({a, b, ++calls}); };
  EXPECT_EQ(ctx.range(-15, 0, 5).tree_reduce(most_calls), 2);

  const Pairs unique = cycling_pairs(ctx, 15, 15, 5);
  EXPECT_EQ(sorted(unique.aggregate_by_key(Long{0}, add_calls, std::plus()).values().collect()),
            sorted(calls_by_partition()));
  const auto create = [calls = Long{0}](Long /*value*/) mutable { return calls++; };
  const auto placed = unique.partition_by(RangePartitioner(std::vector<Long>{2, 5, 8, 11}));
  EXPECT_EQ(placed.combine_by_key(create, std::plus(), std::plus()).values().collect(), calls_by_partition());
  EXPECT_EQ(sorted(unique
                       .combine_by_key(create, std::plus(), std::plus(),
                                       {.map_side_combine = false, .partitioner = placed.partitioner()})
                       .values()
                       .collect()),
            sorted(calls_by_partition()));
}

TEST(Functions, ThatCannotChangeAreNotCopied) {
  const Context ctx(MPI_COMM_WORLD);
  const auto token = std::make_shared<int>();
  const auto expect_shared = [&token](auto data) {
    const long before = token.use_count();
    EXPECT_THAT(data.collect(), ::testing::Each(before));
  };
  const Pairs pairs = cycling_pairs(ctx, 15, 15, 5);
  expect_shared(pairs.map([token](const auto& /*pair*/) { return token.use_count(); }));
  expect_shared(pairs.map_values([token](Long /*value*/) { return token.use_count(); }).values());
  expect_shared(pairs
                    .aggregate_by_key(
                        0L, [token](long& uses, Long /*value*/) { uses = token.use_count(); }, std::plus())
                    .values());
  EXPECT_EQ(ctx.range(0, 4)
                .map([factor = std::make_unique<Long>(2)](Long i) { return *factor * i; })
                .fold(0, std::plus()),
            12);
}

TEST(Counters, CountOnceWhenABucketIsSplit) {
  const Context ctx(MPI_COMM_WORLD, tiny_budget());
  const Long keys = 700'000;
  const auto created = ctx.counter<Long>("created");
  const auto results = ctx.counter<Long>("results");
  cycling_pairs(ctx, keys, keys, 3)
      .combine_by_key([created](Long value) { return created += 1, value; }, std::plus(), std::plus(),
                      {.partitions = 1, .map_side_combine = false})
      .for_each([results](Pair /*pair*/) { results += 1; });
  EXPECT_GT(on_all_ranks(ctx.metrics().bucket_splits), 0U);
  EXPECT_EQ(created.value(), keys);
  EXPECT_EQ(results.value(), keys);
}

}  // namespace
}  // namespace fanin::testing
