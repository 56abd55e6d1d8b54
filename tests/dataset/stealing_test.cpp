#include <chrono>
#include <thread>

#include "dataset/dealing.hpp"
#include "dataset/pairs.hpp"

namespace fanin::testing {
namespace {

constexpr int stolen_file_lines = 4000;

std::string numbered_lines() {
  std::string text;
  for (int line = 0; line < stolen_file_lines; ++line) text += std::to_string(10'000 + line) + '\n';
  return text;
}

/// The numbers in a file of 40 partitions a rank. Rank 0 is slow to read them.
Pairs read_with_a_straggler(const Context& ctx, const std::string& path) {
  const int rank = ctx.rank();
  return ctx.text_file({path}, {.partitions = 40 * ctx.size()}).map([rank](const std::string& line) {
    const Long number = std::stol(line);
    if (rank == 0 && number % 10 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(3));
    return Pair(number, 1);
  });
}

void expect_each_line_once(const Pairs& counts) {
  EXPECT_EQ(counts.filter([](const Pair& count) { return count.second == 1; }).count(), stolen_file_lines);
  EXPECT_EQ(counts.count(), stolen_file_lines);
}

class Stealing : public ::testing::Test {
 protected:
  void SetUp() override {
    if (world_size() == 1) GTEST_SKIP() << "it needs a thief";
  }
  std::uint64_t stolen() const { return on_all_ranks(ctx.metrics().splits_stolen); }

  const Context ctx{MPI_COMM_WORLD};
  const std::string path = write_file(shared_folder() / "numbers.txt", numbered_lines());
};

TEST_F(Stealing, IdleRanksTakeAStragglersSplits) {
  expect_each_line_once(read_with_a_straggler(ctx, path).reduce_by_key(std::plus(), {.work_stealing = true}));
  EXPECT_GT(stolen(), 0U);
  EXPECT_EQ(on_all_ranks(ctx.metrics().input_records), stolen_file_lines);
}

TEST_F(Stealing, NeedsConsentAndInputThatAnyRankCanCompute) {
  const Pairs numbers = read_with_a_straggler(ctx, path);
  expect_each_line_once(numbers.reduce_by_key(std::plus()));
  expect_each_line_once(numbers.cache().reduce_by_key(std::plus(), {.work_stealing = true}));
  EXPECT_EQ(stolen(), 0U);
}

TEST_F(Stealing, StolenSplitsAreSavedByTheirThieves) {
  const ShuffleOptions options{.checkpoint = shared_folder() / "saved", .label = "a", .work_stealing = true};
  expect_each_line_once(read_with_a_straggler(ctx, path).reduce_by_key(std::plus(), options));
  EXPECT_GT(stolen(), 0U);
  const Context later(MPI_COMM_WORLD);
  expect_each_line_once(read_with_a_straggler(later, path).reduce_by_key(std::plus(), options));
  EXPECT_EQ(later.metrics().input_records, 0U);
}

TEST_F(Stealing, AFailureInAStolenSplitEndsTheJobOnAllRanks) {
  const auto failing =
      read_with_a_straggler(ctx, path).map([rank = ctx.rank(), ranks = ctx.size()](Pair pair) {
        if (rank != 0 && pair.first < 10'000 + stolen_file_lines / ranks - 2) throw Error("not mine");
        return pair;
      });
  EXPECT_THAT(error_of([&] { failing.reduce_by_key(std::plus(), {.work_stealing = true}).count(); }),
              HasSubstr("not mine"));
  expect_each_line_once(read_with_a_straggler(ctx, path).reduce_by_key(std::plus(), {.work_stealing = true}));
}

TEST_F(Stealing, TablesStealOnlyWhereTheirValuesCannotDependOnIt) {
  detail::session_of(ctx)->runtime.on_tick = [&] {
    if (ctx.rank() == 0) std::this_thread::sleep_for(std::chrono::milliseconds(12));
  };
  const Table table = ctx.read_table({path}, {.partitions = 12 * ctx.size(), .header = false});
  const Table groups = table.group_by({"c1"}, {"n=count"});
  table.group_by({}, {"var:c1"}).collect();
  groups.limit(3).collect();
  groups.collect_local();
  groups.group_by({}, {"var:c1"}).collect();
  EXPECT_EQ(stolen(), 0U);

  EXPECT_THAT(groups.group_by({}, {"most=max:n", "all=sum:n"}).collect().column<Long>("all"),
              ElementsAre(stolen_file_lines));
  const std::uint64_t by_groups = stolen();
  EXPECT_GT(by_groups, 0U);
  EXPECT_THAT(table.order_by({"c1:desc"}).limit(2).collect().column<Long>("c1"), ElementsAre(13'999, 13'998));
  EXPECT_GT(stolen(), by_groups);
}

/// Partitions of given weights. Negative ones are whole files.
class WeightedSource final : public io::Source {
 public:
  WeightedSource(std::vector<int> weights, int ranks) : weights_(std::move(weights)) {
    std::vector<std::uint64_t> sizes;
    sizes.reserve(weights_.size());
    for (const int weight : weights_) sizes.push_back(std::abs(weight));
    placement_ = detail::Placement::balanced(sizes, ranks);
  }
  const detail::Placement& placement() const override { return placement_; }
  std::vector<std::string> hosts(int /*partition*/) const override { return {}; }
  std::uint64_t weight(int partition) const override { return std::abs(weights_[partition]); }
  bool has_whole_files(int partition) const override { return weights_[partition] < 0; }
  std::uint64_t fingerprint() const override { return 0; }
  bool repeatable() const override { return true; }

 private:
  std::vector<int> weights_;
  detail::Placement placement_;
};

TEST(Dealing, LargeWholeFilesGoToDifferentRanks) {
  const auto dealt = [](std::vector<int> weights) {
    return detail::deal_partitions(WeightedSource(std::move(weights), 2), detail::Dealing::by_weight, 2);
  };
  EXPECT_EQ(dealt({-30, -30, 10, 10, 10, 10}), detail::Placement({0, 1, 0, 0, 1, 1}));
  EXPECT_EQ(dealt({-10, -10, -10, -10}), detail::Placement({0, 0, 1, 1}));
}

}  // namespace
}  // namespace fanin::testing
