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

/// Sums by key into a checkpoint, checks the result, and returns how many input records that took.
Long sum_through(const Context& ctx, const std::string& path, Long count = 30'000,
                 const CheckpointOptions& options = {}) {
  const auto calls = ctx.counter<Long>("calls");
  const auto totals = ctx.range(0, count, 2)
                          .map([calls](Long i) { return calls += 1, Total(std::to_string(i % 10'000), 1); })
                          .reduce_by_key(std::plus());
  totals.checkpoint(path, options);
  EXPECT_TRUE(totals.dependencies().empty());
  const auto shuffles = ctx.metrics().shuffles;
  EXPECT_EQ(totals.union_with(totals).reduce_by_key(std::plus()).values().fold(0, std::plus()), 2 * count);
  EXPECT_EQ(ctx.metrics().shuffles, shuffles);
  return calls.value();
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
  EXPECT_EQ(sum_through(ctx, path), 0);
  EXPECT_EQ(sum_through(ctx, path, 20'000, {.overwrite = true}), 20'000);

  const std::string notes = write_file(folder / "notes.txt", "precious");
  EXPECT_THAT(error_of([&] { sum_through(ctx, notes); }), HasSubstr("is no checkpoint"));
  EXPECT_EQ(read_file(notes), "precious");

  const auto local = [&] { ctx.from_local(std::vector<Long>{1}).checkpoint(folder / "local.h5"); };
  local();
  EXPECT_THAT(error_of(local), HasSubstr("other inputs"));  // Nothing shows that it is the same data.
}

TEST(Checkpoint, OfAnAggregationIsResumedOnlyByTheSameOne) {
  const Context ctx(MPI_COMM_WORLD);
  const std::string folder = shared_folder() / "saved";
  const auto calls = ctx.counter<Long>("calls");
  const Pairs data = cycling_pairs(ctx, 100, 1, 4).map([calls](Pair pair) { return calls += 1, pair; });
  const auto sum_from = [&](auto zero, const std::string& label) {
    return data.aggregate_by_key(zero, std::plus(), std::plus(), {.checkpoint = folder, .label = label})
        .first()
        .second;
  };
  EXPECT_EQ(sum_from(Long{0}, "a"), 4950);
  EXPECT_EQ(sum_from(Long{0}, "a"), 4950);
  EXPECT_EQ(calls.value(), 100);
  EXPECT_THAT(error_of([&] { sum_from(Long{0}, "b"); }), HasSubstr("another query"));
  EXPECT_THAT(error_of([&] { sum_from(0.0, "a"); }), HasSubstr("another query"));
  ctx.remove_checkpoint(folder);
  EXPECT_FALSE(std::filesystem::exists(folder));
}

// These files stand for what users have stored. Never write them anew.
TEST(Checkpoint, OfFormatOneIsRead) {
  const Context ctx(MPI_COMM_WORLD);
  EXPECT_THAT(ctx.read_checkpoint<Total>(FANIN_TEST_DATA "/checkpoints/totals.h5").collect(),
              ElementsAre(Total("a", 1), Total(std::string(200, 'b'), -2)));
  const std::string stored = read_file(FANIN_TEST_DATA "/checkpoints/range.h5");
  const std::string path = write_file(shared_folder() / "range.h5", stored);
  EXPECT_THAT(ctx.range(0, 5, 2).checkpoint(path).collect(), ElementsAre(0, 1, 2, 3, 4));
  EXPECT_EQ(ctx.metrics().stages.size(), 2U);  // Only the two collects.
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
