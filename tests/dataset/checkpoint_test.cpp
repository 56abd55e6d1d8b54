#include <fstream>

#include "dataset/pairs.hpp"

namespace fanin::testing {
namespace {

/// The first ranks of the world, as the ranks of another run would be.
template <class Job>
void on_first_ranks(int ranks, Job job) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world_rank() < ranks ? 0 : MPI_UNDEFINED, 0, &comm);
  if (comm != MPI_COMM_NULL) {
    job(Context(comm));
    MPI_Comm_free(&comm);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

using Total = std::pair<std::string, Long>;

/// What rank 0 writes to standard error during `body`.
std::string notes_of(detail::FunctionRef<void()> body) {
  ::testing::internal::CaptureStderr();
  body();
  std::string notes = ::testing::internal::GetCapturedStderr();
  EXPECT_TRUE(world_rank() == 0 || notes.empty()) << notes;
  return Context(MPI_COMM_WORLD).broadcast(notes);
}

/// Sums by key into a checkpoint, checks the result, and returns how many input records that took.
Long sum_through(const Context& ctx, const std::string& path, Long count = 30'000,
                 const CheckpointOptions& options = {.label = "first"}) {
  Long calls = 0;
  const auto counted = ctx.counter<Long>("records");
  counted += 1;
  const auto totals = ctx.range(0, count, 2)
                          .map([&calls, counted](Long i) {
                            return ++calls, counted += 1, Total(std::to_string(i % 10'000), 1);
                          })
                          .reduce_by_key(std::plus());
  totals.checkpoint(path, options);
  EXPECT_TRUE(totals.dependencies().empty());
  const auto shuffles = ctx.metrics().shuffles;
  EXPECT_EQ(totals.union_with(totals).reduce_by_key(std::plus()).values().fold(0, std::plus()), 2 * count);
  EXPECT_EQ(ctx.metrics().shuffles, shuffles);
  EXPECT_EQ(counted.value(), count + ctx.size());
  return ctx.from_local(std::vector{calls}).fold(0, std::plus());
}

TEST(Checkpoint, IsPickedUpOnOtherRanks) {
  const std::string path = shared_folder() / "totals.h5";
  on_first_ranks(world_size(), [&](const Context& ctx) { EXPECT_EQ(sum_through(ctx, path), 30'000); });
  for (const int ranks : {1, 2, world_size()})
    on_first_ranks(ranks, [&](const Context& ctx) { EXPECT_EQ(sum_through(ctx, path), 0); });
  const Context ctx(MPI_COMM_WORLD);
  EXPECT_EQ(ctx.read_checkpoint<Total>(path).count(), 10'000);
  EXPECT_THAT(error_of([&] { ctx.read_checkpoint<Pair>(path); }), HasSubstr("another type"));
  EXPECT_EQ(ctx.empty<Pair>().checkpoint(shared_folder() / "empty.h5").count(), 0);
}

TEST(Checkpoint, OfSomethingElseIsRefusedAndKept) {
  const Context ctx(MPI_COMM_WORLD);
  const auto folder = shared_folder();
  const std::string path = folder / "totals.h5";
  sum_through(ctx, path);
  EXPECT_THAT(error_of([&] { sum_through(ctx, path, 20'000); }), HasSubstr("other inputs or another query"));
  EXPECT_THAT(error_of([&] { sum_through(ctx, path, 30'000, {.label = "second try"}); }),
              HasSubstr("another query"));
  EXPECT_THAT(error_of([&] { sum_through(ctx, path, 30'000, {}); }), HasSubstr("another query"));
  EXPECT_EQ(sum_through(ctx, path), 0);
  EXPECT_EQ(sum_through(ctx, path, 20'000, {.label = "first", .overwrite = true}), 20'000);

  const std::string notes = write_file(folder / "notes.txt", "precious");
  EXPECT_THAT(error_of([&] { sum_through(ctx, notes); }), HasSubstr("is no checkpoint"));
  EXPECT_EQ(read_file(notes), "precious");
}

TEST(Checkpoint, WithoutALabelIsComputedAgain) {
  const Context ctx(MPI_COMM_WORLD);
  const std::string path = shared_folder() / "scaled.h5";
  const auto scaled = [&](Long factor, int partitions, const CheckpointOptions& options) {
    const auto data = ctx.range(0, 100).map([factor](Long i) { return i * factor; }).repartition(partitions);
    return Pair(data.checkpoint(path, options).fold(0, std::plus()), data.num_partitions());
  };
  EXPECT_EQ(notes_of([&] {
              EXPECT_EQ(scaled(1, 2, {}), Pair(4950, 2));
              EXPECT_EQ(scaled(2, 2, {}), Pair(9900, 2));
              EXPECT_EQ(scaled(2, 3, {}), Pair(9900, 3));
              EXPECT_EQ(scaled(3, 3, {.label = ""}), Pair(14850, 3));
            }),
            "");
  EXPECT_EQ(notes_of([&] { EXPECT_EQ(scaled(3, 3, {.label = ""}), Pair(14850, 3)); }),
            "fanin: reusing the checkpoint " + path + ", with the label \"\"\n");

  const std::string local = shared_folder() / "local.h5";
  for (const Long value : {1, 2}) {  // Nothing shows whether it is the same data.
    EXPECT_EQ(ctx.from_local(std::vector{value}).checkpoint(local, {.label = "same"}).first(), value);
  }
}

struct Padded {
  char unit;
  double scale;
};

TEST(Checkpoint, KnowsEveryCountAndZero) {
  const Context ctx(MPI_COMM_WORLD);
  const Pairs data = cycling_pairs(ctx, 100, 5, 6);
  const auto left = [](auto kept, const auto& /*more*/) { return kept; };
  const std::vector<std::function<Pairs(int)>> steps{
      [&](int n) { return data.repartition(n); },
      [&](int n) { return data.coalesce(n); },
      [&](int n) { return data.sort_by_key({.partitions = n}); },
      [&](int n) { return data.partition_by(HashPartitioner(n)); },
      [&](int n) { return data.partition_by(RangePartitioner(std::vector<Long>{n})); },
      [&](int n) { return data.reduce_by_key(std::plus(), {.partitions = n}); },
      [&](int n) {
        return data.join(data, {.partitions = n}).map_values([](Pair both) { return both.first; });
      },
      [&](int n) { return data.fold_by_key(n, std::plus()); },
      [&](int n) {
        return data.aggregate_by_key(Padded{'m', 1.0 * n}, left, left).map_values([](Padded zero) {
          return Long(zero.scale);
        });
      },
  };
  for (const auto& step : steps) {
    SCOPED_TRACE(&step - steps.data());
    const std::string path = shared_folder() / "step.h5";
    const auto store = [&](int n) { step(n).repartition(2).checkpoint(path, {.label = "same"}); };
    store(2);
    EXPECT_THAT(notes_of([&] { store(2); }), HasSubstr("reusing"));
    EXPECT_THAT(error_of([&] { store(3); }), HasSubstr("another query"));
  }
}

TEST(Checkpoint, OfAStoredDatasetSeesThatItWasReplaced) {
  const Context ctx(MPI_COMM_WORLD);
  const auto folder = shared_folder();
  const auto copy_of = [&](Long count) {
    Context(MPI_COMM_WORLD).range(0, count, 1).checkpoint(folder / "input.h5");
    return ctx.read_checkpoint<Long>(folder / "input.h5")
        .checkpoint(folder / "copy.h5", {.label = "same"})
        .count();
  };
  EXPECT_EQ(copy_of(10), 10);
  EXPECT_THAT(error_of([&] { copy_of(1000); }), HasSubstr("other inputs"));
}

TEST(Checkpoint, OfAnAggregationIsResumedOnlyUnderItsLabel) {
  const Context ctx(MPI_COMM_WORLD);
  const std::string folder = shared_folder() / "saved";
  std::uint64_t calls = 0;
  const auto counted = ctx.counter<Long>("records");
  const Pairs data =
      cycling_pairs(ctx, 100, 1, 4).map([&calls, counted](Pair pair) { return ++calls, counted += 1, pair; });
  const auto sum_from = [&](auto zero, const std::optional<std::string>& label) {
    return data.aggregate_by_key(zero, std::plus(), std::plus(), {.checkpoint = folder, .label = label})
        .first()
        .second;
  };
  EXPECT_EQ(notes_of([&] { EXPECT_EQ(sum_from(Long{0}, "a"), 4950); }), "");
  EXPECT_EQ(notes_of([&] { EXPECT_EQ(sum_from(Long{0}, "a"), 4950); }),
            "fanin: reusing the checkpoint " + folder + ", where 4 of 4 partitions are done\n");
  EXPECT_EQ(on_all_ranks(calls), 100U);
  EXPECT_EQ(counted.value(), 200);
  EXPECT_THAT(notes_of([&] { EXPECT_EQ(sum_from(Long{0}, std::nullopt), 4950); }),
              HasSubstr("no label vouches"));
  EXPECT_EQ(on_all_ranks(calls), 200U);
  EXPECT_THAT(error_of([&] { sum_from(Long{0}, "b"); }), HasSubstr("another query"));
  EXPECT_THAT(error_of([&] { sum_from(0.0, "a"); }), HasSubstr("another query"));
  EXPECT_THAT(error_of([&] { sum_from(Long{1}, "a"); }), HasSubstr("another query"));
  ctx.remove_checkpoint(folder);
  EXPECT_FALSE(std::filesystem::exists(folder));
}

TEST(Checkpoint, OfAnInterruptedAggregationCountsEachRecordOnce) {
  const std::string folder = shared_folder() / "saved";
  const auto run = [&](const Context& ctx, Long failing) {
    const auto counted = ctx.counter<Long>("records");
    ctx.range(0, 2100, 21)
        .map([=](Long i) { return counted += 1, i == failing ? throw Error("injected") : Pair(i % 7, 1); })
        .reduce_by_key(std::plus(), {.checkpoint = folder, .label = "a"})
        .count();
    return counted.value();
  };
  EXPECT_THAT(error_of([&] { run(Context(MPI_COMM_WORLD, {.checkpoint_seconds = 0}), 250); }),
              HasSubstr("injected"));
  EXPECT_THAT(
      notes_of([&] { on_first_ranks(2, [&](const Context& ctx) { EXPECT_EQ(run(ctx, -1), 2100); }); }),
      HasSubstr("reusing"));
}

// These files stand for what users have stored. Never write them anew.
TEST(Checkpoint, OfFormatOneIsRead) {
  const Context ctx(MPI_COMM_WORLD);
  EXPECT_THAT(ctx.read_checkpoint<Total>(FANIN_TEST_DATA "/checkpoints/totals.h5").collect(),
              ElementsAre(Total("a", 1), Total(std::string(200, 'b'), -2)));
  const std::string stored = read_file(FANIN_TEST_DATA "/checkpoints/range.h5");
  const std::string path = write_file(shared_folder() / "range.h5", stored);
  EXPECT_THAT(ctx.range(0, 5, 2).checkpoint(path, {.label = ""}).collect(), ElementsAre(0, 1, 2, 3, 4));
  EXPECT_EQ(ctx.metrics().stages.size(), 2U);  // Only the two collects.
  EXPECT_THAT(error_of([&] { ctx.range(0, 6, 2).checkpoint(path); }), HasSubstr("other inputs"));
  EXPECT_EQ(read_file(path), stored);
  EXPECT_THAT(ctx.range(0, 5, 2).checkpoint(path).collect(),
              ElementsAre(0, 1, 2, 3, 4));  // As 0.1.0 called it.
  EXPECT_NE(read_file(path), stored);
}

TEST(Checkpoint, OfFormatTwoIsRead) {
  const auto stored =
      Context(MPI_COMM_WORLD).read_checkpoint<Long>(FANIN_TEST_DATA "/checkpoints/format-2/range.h5");
  EXPECT_EQ(stored.num_partitions(), 2);
  EXPECT_EQ(stored.fold(0, std::plus()), 8999 * 9000 / 2);  // Each partition has several blocks.
}

TEST(Checkpoint, ThatIsDamagedIsMadeAgain) {
  const Context ctx(MPI_COMM_WORLD);
  const std::string path = shared_folder() / "totals.h5";
  sum_through(ctx, path);
  std::string bytes = read_file(path);
  bytes[bytes.size() - 1000] ^= 1;
  write_file(path, bytes);
  EXPECT_THAT(error_of([&] { ctx.read_checkpoint<Total>(path).count(); }), HasSubstr("damaged"));
  EXPECT_EQ(sum_through(ctx, path), 30'000);
  EXPECT_EQ(sum_through(ctx, path), 0);
}

}  // namespace
}  // namespace fanin::testing
