#include "table/groupby/few_sums.hpp"

#include <cmath>
#include <random>

#include "support/support.hpp"

namespace fanin::table {
namespace {

/// Nothing if the batch was declined, else whether each group's parts add up to exactly its values.
std::optional<bool> sums_exactly(const std::vector<double>& values, const std::vector<Group>& groups) {
  GroupRows table(0);
  table.grow_to(std::ranges::max(groups) + 1);
  std::vector<io::Number> numbers(values.size());
  std::vector<ExactSum> differences(table.size());
  std::vector<bool> has_rows(table.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    numbers[row].real = values[row];
    differences[groups[row]] += -values[row];
    has_rows[groups[row]] = true;
  }
  std::vector<bool> used(table.size());
  const auto take = [&](std::span<const detail::TwoDoubles> parts) {
    for (std::size_t group = 0; group < parts.size(); ++group) {
      (differences[group] += parts[group].high) += parts[group].low;
      if (parts[group].used()) used[group] = true;
    }
  };
  if (!sum_in_few_groups({groups, table, {}}, numbers.data(), take)) return std::nullopt;
  return used == has_rows &&
         std::ranges::all_of(differences, [](const ExactSum& sum) { return sum.value() == 0; });
}

TEST(FewSums, AreExactOrDeclined) {
  testing::on_each_target([] {
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 300; ++trial) {
      const std::size_t rows = trial % 2 == 0 ? detail::batch_rows : 800 + random() % 224;
      const std::size_t group_count = 1 + random() % (trial % 3 == 0 ? 3 : 100);
      const int top = static_cast<int>(random() % 1600) - 800;
      const std::size_t spread = trial % 60;
      std::vector<double> values(rows);
      std::vector<Group> groups(rows);
      for (std::size_t row = 0; row < rows; ++row) {
        const auto digits = static_cast<double>(random() >> 11 | 1ULL << 52);
        const double sign = trial % 5 == 0 || random() % 2 == 0 ? 1 : -1;
        groups[row] = 2 * (random() % group_count);
        values[row] =
            sign *
            (groups[row] == 2 ? 0 : std::ldexp(digits, top - static_cast<int>(random() % (spread + 1))));
      }
      const std::optional<bool> exact = sums_exactly(values, groups);
      EXPECT_TRUE(exact.value_or(spread > 32)) << "trial " << trial;
    }
  });
}

TEST(FewSums, HoldTheLargestSumsOfOneBatch) {
  testing::on_each_target([] {
    const std::vector<Group> groups(detail::batch_rows, 100);
    for (const double value : {0x1.fffffffffffffp0, 0x1.fffffffffefffp0, -0x1.00000000003ffp0})
      EXPECT_EQ(sums_exactly(std::vector(groups.size(), value), groups), true);
    for (const double odd_one : {double{INFINITY}, 1e308, 1e-300}) {
      std::vector values(groups.size() - 1, 1.0);
      values.back() = odd_one;
      EXPECT_EQ(sums_exactly(values, {groups.begin() + 1, groups.end()}), std::nullopt);
    }
  });
}

}  // namespace
}  // namespace fanin::table
