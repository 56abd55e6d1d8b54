#include <fmt/format.h>

#include <random>

#include "fanin/table.hpp"
#include "support/support.hpp"

namespace fanin::table {
namespace {

/// A value as it is written and printed, and its place in the order.
using Written = std::pair<long double, std::string>;

/// By group: floats, small integers, integers that no double holds, and a mix of those.
Written draw_value(std::mt19937_64& random, std::uint64_t group) {
  const std::uint64_t kind = group % 4 == 3 ? random() % 3 : group % 4;
  const auto small = static_cast<std::int64_t>(random() % 2000) - 1000;
  if (kind == 0)
    return {static_cast<long double>(small) + 0.25, fmt::format("{}", static_cast<double>(small) + 0.25)};
  const std::int64_t whole = kind == 1 ? small : (std::int64_t{1} << 60) + small;
  return {whole, std::to_string(whole)};
}

/// Every group gets 4n + 1 values, so that its quartiles are among them. Returns the counts of all ranks.
Counts expect_quartiles(const std::vector<std::size_t>& quarters, std::size_t memory) {
  std::mt19937_64 random(1);
  std::vector<std::string> rows;
  std::string expected = "k,quantile_x_0.25,median_x,quantile_x_0.75,count,median_y\n";
  for (std::size_t group = 0; group < quarters.size(); ++group) {
    const std::size_t quarter = quarters[group];
    std::vector<Written> values;
    for (std::size_t i = 0; i <= 4 * quarter; ++i)
      rows.push_back(
          fmt::format("{},{},{}\n", group, values.emplace_back(draw_value(random, group)).second, i));
    rows.push_back(fmt::format("{},,\n", group));
    std::ranges::sort(values);
    expected += fmt::format("{},{},{},{},{},{}\n", group, values[quarter].second, values[2 * quarter].second,
                            values[3 * quarter].second, values.size() + 1, 2 * quarter);
  }
  std::ranges::shuffle(rows, random);
  std::string csv = "k,x,y\n";
  for (const std::string& row : rows) csv += row;

  const Context ctx(MPI_COMM_WORLD, {.memory = memory});
  const auto folder = testing::shared_folder();
  ctx.read_table(testing::write_file(folder / "in.csv", csv))
      .group_by("k", {"quantile:x:0.25", "median:x", "quantile:x:0.75", "count", "median:y"}, {.sort = true})
      .save(folder / "out.csv");
  EXPECT_TRUE(testing::read_file(folder / "out.csv") == expected);

  Counts counts = ctx.metrics();
  for (std::uint64_t* count : {&counts.oversized_groups, &counts.records_bypassed})
    *count = detail::session_of(ctx)->runtime.comm.sum(*count);
  return counts;
}

TEST(Quantiles, OfValuesGatheredOnTheMapSide) {
  EXPECT_EQ(expect_quartiles(std::vector<std::size_t>(40, 100), 1 << 30).records_bypassed, 0U);
}

TEST(Quantiles, OfGroupsTooLargeForMemory) {
  const Counts counts = expect_quartiles(std::vector<std::size_t>(4, 6000), detail::Budget::minimum);
  EXPECT_EQ(counts.records_bypassed, 0U);
  // Several ranks search such groups together, before any is received.
  EXPECT_EQ(counts.oversized_groups >= 4, testing::world_size() == 1);
}

TEST(Quantiles, OfLargeGroupsAmongManySmallOnes) {
  std::vector<std::size_t> quarters(4, 6000);
  quarters.resize(8000, 1);
  const Counts counts = expect_quartiles(quarters, detail::Budget::minimum);
  EXPECT_GT(counts.records_bypassed, 0U);
  EXPECT_EQ(counts.oversized_groups > 0, testing::world_size() == 1);
}

}  // namespace
}  // namespace fanin::table
