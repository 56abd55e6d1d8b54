#include "table/groupby/few_sums.hpp"

#include <cmath>
#include <map>
#include <random>

#include "support/support.hpp"

namespace fanin::table {
namespace {

/// Takes batches, and keeps what each group's parts differ by from its values.
class Ledger {
 public:
  bool add(const std::vector<double>& values, const std::vector<Group>& groups) {
    storage_.grow_to(std::ranges::max(groups) + 1);
    std::vector<io::Number> numbers(values.size());
    std::ranges::transform(values, numbers.begin(), [](double value) { return io::Number{.real = value}; });
    if (!sums_.add({groups, storage_, {}}, numbers.data(), [this](auto parts) { take(parts); })) return false;
    for (std::size_t row = 0; row < values.size(); ++row) owed_[groups[row]] += -values[row];
    return true;
  }

  /// Whether just the groups that had rows got parts, and those add up to exactly their values.
  bool balances() {
    sums_.flush([this](auto parts) { take(parts); });
    for (const auto& [group, sum] : got_) {
      if (!owed_.contains(group) || (sum + owed_[group]).value() != 0) return false;
    }
    return got_.size() == owed_.size();
  }

 private:
  void take(std::span<const detail::TwoDoubles> parts) {
    for (Group group = 0; group < parts.size(); ++group) {
      if (parts[group].used()) (got_[group] += parts[group].high) += parts[group].low;
    }
  }

  FewSums sums_;
  GroupStorage storage_{0};
  std::map<Group, ExactSum> owed_;
  std::map<Group, ExactSum> got_;
};

TEST(FewSums, AreExactOrDeclinedAsValuesAndGroupsDrift) {
  testing::on_each_target([] {
    std::mt19937_64 random(1);
    for (std::size_t spread = 0; spread < 40; ++spread) {
      Ledger ledger;
      int top = static_cast<int>(random() % 1400) - 700;
      for (std::size_t batch = 0; batch < 20; ++batch) {
        std::vector<double> values(batch % 2 == 0 ? detail::batch_rows : 800 + random() % 224);
        std::vector<Group> groups(values.size());
        if (spread % 2 == 0) top += static_cast<int>(random() % 7) - 3;
        for (std::size_t row = 0; row < values.size(); ++row) {
          const auto digits = static_cast<double>(random() >> 11 | 1ULL << 52);
          const double sign = spread % 5 == 0 || random() % 2 == 0 ? 1 : -1;
          const int exponent = top - static_cast<int>(random() % (spread + 1));
          groups[row] = 2 * (random() % (1 + batch * (spread % 3)));
          values[row] = sign * (groups[row] == 2 ? 0 : std::ldexp(digits, exponent));
        }
        EXPECT_TRUE(ledger.add(values, groups) || spread > 24) << "spread " << spread;
      }
      EXPECT_TRUE(ledger.balances()) << "spread " << spread;
    }
  });
}

TEST(FewSums, HoldTheLargestSumsAndDeclineOddValues) {
  testing::on_each_target([] {
    const std::vector<Group> groups(detail::batch_rows, 100);
    for (const double value :
         {0x1.fffffffffffffp2, 0x1.fffffffffcp2, -0x1.fffffffffdfffp2, 0x1.fffffffep-38}) {
      Ledger ledger;
      std::vector values(groups.size(), value);
      values.front() = 1;  // With the first batch, it sets the bound to 8.
      ASSERT_TRUE(ledger.add({1}, {0}) && ledger.add(std::vector(groups.size(), 1.0), groups));
      for (int batch = 0; batch < 40; ++batch) ASSERT_TRUE(ledger.add(values, groups));
      for (const double odd_one : {double{INFINITY}, 1e308, 1e-300}) {
        values.back() = odd_one;
        EXPECT_FALSE(ledger.add(values, groups));
      }
      EXPECT_TRUE(ledger.balances());
    }
  });
}

}  // namespace
}  // namespace fanin::table
