// What a context may replace, as the library's users meet it.

#include "fanin/fanin.hpp"
#include "support/support.hpp"

namespace fanin {
namespace {

namespace fs = std::filesystem;
using namespace fanin::testing;
using ::testing::HasSubstr;

class ReplacingFiles : public ::testing::Test {
 protected:
  std::string refusal_to_save(const std::string& path) {
    return error_of([&] { ctx.range(0, 3).save_text(path, {.overwrite = true}); });
  }
  void on_first_rank(detail::FunctionRef<void()> change) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 0) change();
    MPI_Barrier(MPI_COMM_WORLD);
  }

  Context ctx{MPI_COMM_WORLD};
  fs::path folder = shared_folder();
  std::string input = write_file(folder / "in.txt", "a\nb\n");
};

TEST_F(ReplacingFiles, AnInputIsKeptUnderAnyOfItsNames) {
  on_first_rank([&] {
    fs::create_symlink("in.txt", folder / "soft.txt");
    fs::create_hard_link(input, folder / "hard.txt");
    fs::create_directory_symlink(".", folder / "here");
  });
  EXPECT_EQ(ctx.text_file(input).count(), 2);
  for (const char* name : {"in.txt", "soft.txt", "hard.txt", "here/in.txt"})
    EXPECT_THAT(refusal_to_save(folder / name), HasSubstr("both the result and an input"));
  EXPECT_THAT(error_of([&] { ctx.range(0, 3).checkpoint(input, {.overwrite = true}); }),
              HasSubstr("both a checkpoint and an input"));
  EXPECT_EQ(read_file(input), "a\nb\n");
}

TEST_F(ReplacingFiles, AResultMayBeReadBackAndSavedAgain) {
  const std::string path = folder / "state.txt";
  ctx.text_file(input).save_text(path);
  for (int round = 0; round < 2; ++round)
    ctx.text_file(path).union_with(ctx.text_file(input)).save_text(path, {.overwrite = true});
  EXPECT_EQ(read_file(path), "a\nb\na\nb\na\nb\n");
}

TEST_F(ReplacingFiles, AFolderOfPartsMayBeReadBackAndSavedAgain) {
  const std::string path = folder / "state/";
  // In a union, a rank's partitions are not consecutive.
  ctx.range(0, 9, 5).union_with(ctx.range(9, 20, 4)).save_text(path);
  ctx.text_file(path).union_with(ctx.text_file(input)).save_text(path, {.overwrite = true});
  std::vector<std::string> expected;
  expected.reserve(22);
  for (int number = 0; number < 20; ++number) expected.push_back(std::to_string(number));
  expected.insert(expected.end(), {"a", "b"});
  EXPECT_EQ(ctx.text_file(path).collect(), expected);

  const Context other(MPI_COMM_WORLD);
  EXPECT_THAT(error_of([&] { other.text_file(path).save_text(path, {.overwrite = true}); }),
              HasSubstr("is an input"));
}

TEST_F(ReplacingFiles, AFileThatTookARemovedInputsInodeIsNoInput) {
  const std::string other = write_file(folder / "other.txt", "old");
  ctx.text_file(input);
  EXPECT_EQ(refusal_to_save(other), "(no error)");  // This has the inputs looked up.
  on_first_rank([&] { fs::remove(input); });
  EXPECT_EQ(refusal_to_save(write_file(folder / "new.txt", "old")), "(no error)");
}

TEST_F(ReplacingFiles, OnlyACheckpointReplacesACheckpoint) {
  const std::string path = folder / "stored";
  Context(MPI_COMM_WORLD).range(0, 5).checkpoint(path);
  EXPECT_EQ(ctx.read_checkpoint<std::int64_t>(path).count(), 5);
  EXPECT_THAT(refusal_to_save(path), HasSubstr("both the result and a checkpoint"));
  EXPECT_EQ(ctx.range(0, 7).checkpoint(path, {.overwrite = true}).count(), 7);
  EXPECT_THAT(refusal_to_save(path), HasSubstr("both the result and a checkpoint"));
}

TEST_F(ReplacingFiles, AListOfBadRowsIsNotReplacedByALaterResult) {
  const std::string table = write_file(folder / "table.csv", "x,y\n1,2\n3,four\n5,6\n");
  const std::string list = folder / "bad.csv";
  EXPECT_EQ(ctx.read_csv<double>(table, {"y"}, {.bad_rows = list}).count(), 2);
  EXPECT_THAT(refusal_to_save(list), HasSubstr("both the result and the list of bad rows"));
}

TEST_F(ReplacingFiles, TwoOpenOutputsCannotShareAFile) {
  on_first_rank([&] { fs::create_symlink("out.csv", folder / "link.csv"); });
  const auto output = io::open_output(detail::session_of(ctx)->runtime, {folder / "out.csv"});
  EXPECT_THAT(refusal_to_save(folder / "link.csv"), HasSubstr("name the same file"));
  output->start({{"k"}});
  output->commit();
  EXPECT_EQ(refusal_to_save(folder / "link.csv"), "(no error)");
}

TEST_F(ReplacingFiles, MetricsReplaceNoInputEvenIfTheRefusalIsIgnored) {
  const Context measured(MPI_COMM_WORLD, {.metrics = input, .overwrite_metrics = true});
  EXPECT_THAT(error_of([&] { measured.text_file(input); }), HasSubstr("both the metrics file and an input"));
  EXPECT_THAT(error_of([&] { measured.write_metrics(); }), HasSubstr("both the metrics file and an input"));
  EXPECT_EQ(read_file(input), "a\nb\n");
}

TEST_F(ReplacingFiles, MetricsMayBeReadBackButNotReplacedByAResult) {
  const Context measured(MPI_COMM_WORLD, {.metrics = input, .overwrite_metrics = true});
  measured.write_metrics();
  EXPECT_EQ(measured.text_file(input).count(), world_size() + 4);
  EXPECT_EQ(error_of([&] { measured.write_metrics(); }), "(no error)");
  EXPECT_THAT(error_of([&] { measured.range(0, 3).save_text(input, {.overwrite = true}); }),
              HasSubstr("name the same file"));
}

// Rank 0's path leads to a folder that all see. The other ranks find another job's file under it, as they
// would if that job had just replaced this one's.
TEST_F(ReplacingFiles, AnotherJobsCheckpointIsNotTakenForOnesOwn) {
  if (world_size() == 1) GTEST_SKIP();
  ctx.range(10, 15).checkpoint(folder / "theirs");
  const fs::path before = fs::current_path();
  const fs::path own = folder / std::to_string(world_rank());
  fs::create_directory(own);
  fs::current_path(own);
  fs::create_symlink(folder / (world_rank() == 0 ? "ours" : "theirs"), "stored");
  EXPECT_THAT(error_of([&] { ctx.range(0, 5).checkpoint("stored"); }), HasSubstr("was replaced"));
  EXPECT_THAT(error_of([&] { ctx.read_checkpoint<std::int64_t>("stored"); }), HasSubstr("was replaced"));
  fs::current_path(before);
}

TEST_F(ReplacingFiles, ACheckpointNeedsAFolderThatAllRanksSee) {
  if (world_size() == 1) GTEST_SKIP();
  const fs::path before = fs::current_path();
  const fs::path own = folder / std::to_string(world_rank());
  fs::create_directory(own);
  fs::current_path(own);
  EXPECT_THAT(error_of([&] { ctx.range(0, 5).checkpoint("stored"); }), HasSubstr("all ranks must see"));
  EXPECT_TRUE(fs::is_empty(own));
  fs::current_path(before);
}

}  // namespace
}  // namespace fanin
