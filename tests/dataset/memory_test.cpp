#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "dataset/pairs.hpp"

namespace fanin::testing {
namespace {

Long sum_of_values(const Pairs& data) { return data.values().fold(0, std::plus()); }

void expect_peak_within_budget(const Context& ctx) {
  EXPECT_LE(ctx.metrics().peak_execution_memory, detail::Budget::minimum);
}

TEST(Memory, ATooSmallBudgetIsRefused) {
  EXPECT_THAT(error_of([] { Context(MPI_COMM_WORLD, {.memory = 1 << 20}); }), HasSubstr("the minimum is 4M"));
}

TEST(Memory, UniqueKeysBypassTheMapSideAndSplitBuckets) {
  const Context ctx(MPI_COMM_WORLD, tiny_budget());
  const Long count = 700'000;
  const Pairs reduced = cycling_pairs(ctx, count, count, 7).reduce_by_key(std::plus(), {.partitions = 1});
  EXPECT_EQ(sum_of_values(reduced), count * (count - 1) / 2);
  for (const auto counter : {&Counts::combine_bypasses, &Counts::records_bypassed, &Counts::bucket_splits,
                             &Counts::memory_bytes_spilled}) {
    EXPECT_GT(on_all_ranks(ctx.metrics().*counter), 0U);
  }
  expect_peak_within_budget(ctx);
}

/// Enough for the map side to stage rows.
Options ample_budget() { return {.memory = 400 << 20}; }

/// One of 300,000, in an order that looks random.
Long scattered_key(Long i) { return static_cast<Long>(detail::hash_key(i) % 300'000); }

TEST(Memory, RowsForAMapBeyondTheCacheAreStagedAndKeepTheirOrderWithinAKey) {
  const Context ctx(MPI_COMM_WORLD, ample_budget());
  const Long count = 2'400'000;
  Long latest = 0;
  std::uint64_t overtaken = 0;
  const auto newest = [&](Long earlier, Long later) {
    overtaken += later < std::exchange(latest, later) ? 1 : 0;
    if (later < earlier) throw Error("a key's rows are out of order");
    return later;
  };
  const Pairs pairs = ctx.range(0, count, 1).map([](Long i) { return Pair(scattered_key(i), i); });
  std::vector<Long> last(300'000);
  for (Long i = 0; i < count; ++i) last[scattered_key(i)] = i;
  EXPECT_EQ(sum_of_values(pairs.reduce_by_key(newest)), std::reduce(last.begin(), last.end()));
  EXPECT_GT(on_all_ranks(overtaken), 0U);
  EXPECT_LE(on_all_ranks(ctx.metrics().shuffle_records), last.size());
}

TEST(Memory, StagedRowsBypassTheMapSideOnceTheirKeysStopRepeating) {
  const Context ctx(MPI_COMM_WORLD, ample_budget());
  const Long count = 1'200'000;
  const Pairs pairs =
      ctx.range(0, count, 1).map([](Long i) { return Pair(i < 250'000 ? scattered_key(i) : -i, i); });
  EXPECT_EQ(sum_of_values(pairs.reduce_by_key(std::plus())), count * (count - 1) / 2);
  EXPECT_GT(on_all_ranks(ctx.metrics().records_bypassed), 0U);
}

TEST(Memory, OneKeyWithAllRowsFitsEveryOperatorThatNeedNotHoldIt) {
  const Context ctx(MPI_COMM_WORLD, tiny_budget());
  const Long count = 400'000;
  const Pairs skewed = cycling_pairs(ctx, count, 1, 7);
  const Pairs small = cycling_pairs(ctx, 1, 1, 1);
  EXPECT_EQ(sum_of_values(skewed.reduce_by_key(std::plus(), {.map_side_combine = false})),
            count * (count - 1) / 2);
  EXPECT_EQ(sum_of_values(skewed.sort_by_key()), count * (count - 1) / 2);
  EXPECT_EQ(skewed.join(small).count(), count);
  EXPECT_EQ(small.join(skewed).count(), count);
  EXPECT_GT(on_all_ranks(ctx.metrics().sorted_runs), 4U);
  expect_peak_within_budget(ctx);
}

TEST(Memory, AGroupMayTakeHalfTheBudgetAndIsNamedBeyondThat) {
  const Context ctx(MPI_COMM_WORLD, tiny_budget());
  const auto with_giant = [&](Long size) {
    return ctx.range(0, size + 1000, 7)
        .map([size](Long i) { return Pair(i < size ? -42 : i, i); })
        .group_by_key();
  };
  EXPECT_EQ(with_giant(120'000).count(), 1001);
  EXPECT_EQ(on_all_ranks(ctx.metrics().oversized_groups), 1U);
  EXPECT_THAT(error_of([&] { with_giant(600'000).count(); }),
              AllOf(HasSubstr("key -42"), HasSubstr("aggregate_by_key")));
}

TEST(Memory, TheAdviceForAGiantKeySuitsTheOperator) {
  const Context ctx(MPI_COMM_WORLD, tiny_budget());
  const Pairs skewed = cycling_pairs(ctx, 400'000, 1, 7);
  using List = std::vector<Long>;
  const auto lists = skewed.aggregate_by_key(
      List(), [](List& list, Long value) { list.push_back(value); },
      [](List& list, const List& more) { list.insert(list.end(), more.begin(), more.end()); });
  EXPECT_THAT(error_of([&] { lists.count(); }),
              AllOf(HasSubstr("in the combiner"), ::testing::Not(HasSubstr("with aggregate_by_key"))));
  EXPECT_THAT(error_of([&] { skewed.join(skewed).count(); }), HasSubstr("both sides of the join"));
  EXPECT_THAT(error_of([&] { skewed.cogroup(skewed).count(); }), HasSubstr("with aggregate_by_key"));
}

TEST(Memory, TooManyPartitionsAreRefusedWithTheBudgetThatWouldDo) {
  const auto shuffle = [](std::size_t memory) {
    return cycling_pairs(Context(MPI_COMM_WORLD, {.memory = memory}), 10, 10, 1).repartition(10'000).count();
  };
  EXPECT_THAT(error_of([&] { shuffle(24 << 20); }),
              ::testing::ContainsRegex("10000 partitions needs a budget of at least [^0-9]*25M"));
  EXPECT_EQ(shuffle(25 << 20), 10);
  const Pairs wide = cycling_pairs(Context(MPI_COMM_WORLD, tiny_budget()), 10, 10, 100'000);
  EXPECT_EQ(wide.reduce_by_key(std::plus()).num_partitions(), 1024);
  EXPECT_EQ(wide.sort_by_key().num_partitions(), 1024);
}

struct Members {
  std::set<Long> values;
  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& values;
  }
};

TEST(Memory, CombinersThatGrowOnTheHeapAreSeen) {
  const Context ctx(MPI_COMM_WORLD, tiny_budget());
  const auto sets = cycling_pairs(ctx, 210'000, 100, 7)
                        .aggregate_by_key(
                            Members(), [](Members& members, Long value) { members.values.insert(value); },
                            [](Members& members, Members more) { members.values.merge(more.values); });
  EXPECT_EQ(
      sum_of_values(sets.map_values([](const Members& members) { return Long(members.values.size()); })),
      210'000);
  EXPECT_GT(ctx.metrics().map_flushes, 0U);
  expect_peak_within_budget(ctx);
}

TEST(Memory, RecordsMayBeLargerThanARoundAndThanTheBlocksShare) {
  const Context ctx(MPI_COMM_WORLD, tiny_budget());
  const auto text_of = [](Long i) { return std::to_string(i) + std::string(300'000 * i, 'x'); };
  const auto texts = ctx.range(0, 8, 8).map(text_of).repartition(5);
  EXPECT_TRUE(sorted(texts.collect()) == ctx.range(0, 8, 8).map(text_of).collect());
  EXPECT_GE(ctx.metrics().rounds, ctx.size() > 1 ? 10U : 0U);
}

TEST(Scratch, AFolderThatCannotBeWrittenIsNamed) {
  Options options = tiny_budget();
  options.scratch = "/proc";
  const Context ctx(MPI_COMM_WORLD, options);
  EXPECT_THAT(error_of([&] { cycling_pairs(ctx, 2'000'000, 9, 7).cache().count(); }),
              AllOf(HasSubstr("spill file in /proc"), HasSubstr("scratch or FANIN_SCRATCH")));
  options.scratch = "/no/such/folder";
  EXPECT_THAT(error_of([&] { Context(MPI_COMM_WORLD, options); }), HasSubstr("/no/such/folder"));
}

TEST(Scratch, AFullDiskIsAnErrorAndLosesNoCache) {
  const Context ctx(MPI_COMM_WORLD, tiny_budget());
  const Pairs kept = cycling_pairs(ctx, Long{70'000} * ctx.size(), 70'000, ctx.size())
                         .map([](Pair pair) { return Pair(detail::hash_words(pair.second), 1); })
                         .cache();
  kept.count();
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{1000, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string message = error_of([&] { kept.union_with(kept).repartition(3).count(); });
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_THAT(message, HasSubstr("cannot write a spill file"));
  EXPECT_EQ(sum_of_values(kept), 70'000 * ctx.size());
}

/// Of the file that this rank has open in `folder`, or -1.
int descriptor_in(const std::filesystem::path& folder) {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    if (std::error_code ignored; std::filesystem::read_symlink(entry, ignored).parent_path() == folder)
      return std::stoi(entry.path().filename());
  }
  return -1;
}

template <class Value>
void expect_room_to_be_used_again(Long records, Value value) {
  Options options = tiny_budget();
  const auto folder = shared_folder();
  options.scratch = folder;
  const Context ctx(MPI_COMM_WORLD, options);
  const auto spill = [&] {
    auto spilled = ctx.range(0, records * ctx.size(), ctx.size()).map(value).repartition(ctx.size());
    spilled.count();
    return spilled;
  };
  const auto status = [&] {
    struct stat file {};
    fstat(descriptor_in(folder), &file);
    return file;
  };
  {
    const auto kept = spill();
    const auto expected = sorted(kept.collect());
    const auto on_disk = status().st_blocks;
    spill();
    const off_t size = status().st_size;
    for (int turn = 0; turn < 4; ++turn) EXPECT_TRUE(sorted(spill().collect()) == expected);
    EXPECT_LT(status().st_size, size * 3 / 2);
    EXPECT_LT(status().st_blocks, on_disk * 7 / 4);
    EXPECT_TRUE(sorted(kept.collect()) == expected);
  }
  EXPECT_EQ(descriptor_in(folder), -1);
}

TEST(Scratch, RoomIsUsedAgainAndGivenBack) {
  const auto noise = [](std::size_t words) {
    return [words](Long index) {
      std::vector<std::uint64_t> record(words);
      for (std::size_t i = 0; i < words; ++i) record[i] = detail::hash_words(index, i);
      return record;
    };
  };
  expect_room_to_be_used_again(2000, noise(500));
  expect_room_to_be_used_again(20, noise(50'000));
}

TEST(Scratch, HoldsNoNameAndADamagedBlockIsCaught) {
  Options options = tiny_budget();
  const auto folder = shared_folder();
  options.scratch = folder;
  const Context ctx(MPI_COMM_WORLD, options);
  const Pairs spilled = cycling_pairs(ctx, Long{300'000} * ctx.size(), 9, ctx.size()).cache();
  spilled.count();
  EXPECT_TRUE(std::filesystem::is_empty(folder));
  if (ctx.rank() == ctx.size() - 1) {
    EXPECT_EQ(pwrite(descriptor_in(folder), "damage", 6, 5000), 6);
  }
  const auto output = shared_folder();
  EXPECT_THAT(error_of([&] { spilled.save_csv(output / "result.csv"); }), HasSubstr("is damaged"));
  MPI_Barrier(MPI_COMM_WORLD);  // Rank 0 removes the partial file.
  EXPECT_TRUE(std::filesystem::is_empty(output));
}

}  // namespace
}  // namespace fanin::testing
