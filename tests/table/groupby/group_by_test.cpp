#include <fmt/format.h>

#include <map>
#include <random>

#include "fanin/table.hpp"
#include "support/support.hpp"

namespace fanin::table {
namespace {

/// Two rows for each key, and what sorting and aggregating them must give.
struct Sample {
  std::string csv = "a,b,x\n";
  std::string expected = "a,b,count,sum_x,max_x,median_x,count_distinct_x\n";

  Sample(int groups, std::size_t key_bytes, bool shuffled) {
    std::vector<std::string> rows;
    for (int group = 0; group < groups; ++group) {
      const std::string key =
          fmt::format("{}{:04},{}", std::string(key_bytes, 'k'), group / 500, group % 500 - 250);
      for (const int value : {group, 3 * group + 2}) rows.push_back(fmt::format("{},{}\n", key, value));
      expected += fmt::format("{},2,{},{},{},2\n", key, 4 * group + 2, 3 * group + 2, 2 * group + 1);
    }
    if (shuffled) std::ranges::shuffle(rows, std::mt19937(1));
    for (const std::string& row : rows) csv += row;
  }
};

/// Returns the counts of this rank.
Counts expect_sorted_groups(const Sample& table) {
  const Context ctx(MPI_COMM_WORLD, {.memory = detail::Budget::minimum});
  const auto folder = testing::shared_folder();
  ctx.read_table(testing::write_file(folder / "in.csv", table.csv))
      .group_by({"a", "b"}, {"count", "sum:x", "max:x", "median:x", "count_distinct:x"}, {.sort = true})
      .save(folder / "out.csv");
  EXPECT_TRUE(testing::read_file(folder / "out.csv") == table.expected);
  return ctx.metrics();
}

TEST(GroupBy, SortsFewGroups) {
  for (const int groups : {0, 1, 2, 700}) expect_sorted_groups(Sample(groups, 1, true));
}

TEST(GroupBy, SortsRangesThatOutgrowTheBudget) {
  for (const bool shuffled : {false, true}) {
    const Counts counts = expect_sorted_groups(Sample(4000 * testing::world_size(), 2000, shuffled));
    std::uint64_t runs = counts.sorted_runs;  // Keys with so long a common start all go to one rank.
    MPI_Allreduce(MPI_IN_PLACE, &runs, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_GT(runs, 0U);
    EXPECT_GT(counts.disk_bytes_spilled, 0U);
  }
}

TEST(GroupBy, SortsKeysThatAreLargerThanABlock) { expect_sorted_groups(Sample(40, 400'000, true)); }

}  // namespace
}  // namespace fanin::table
