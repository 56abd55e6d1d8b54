#include "table/groupby/partial_sums.hpp"

#include <cmath>
#include <deque>
#include <random>

#include "support/support.hpp"
#include "table/groupby/row_counts.hpp"
#include "table/groupby/sums.hpp"

namespace fanin::table {
namespace {

/// Feeds batches to some sums and a row count, and to `ExactSum`s for comparison.
class Ledger {
 public:
  Ledger(std::size_t inputs, bool dense) : buffers_(inputs), expected_(inputs) {
    for (std::size_t input = 0; input < inputs; ++input) states_.push_back(&sums_.emplace_back(input));
    states_.push_back(&counts_);
    if (dense) counts_.partial_sums().expect_dense(1 << 30);
  }

  /// `value(input, row)` gives the cells.
  template <class Value>
  void add(const std::vector<Group>& groups, Value value) {
    const std::size_t size = std::max<std::size_t>(storage_.size(), std::ranges::max(groups) + 1);
    storage_.reserve(size);
    storage_.grow_to(size);
    rows_.resize(size);
    for (const Group group : groups) ++rows_[group];
    std::vector<io::Column> columns;
    for (std::size_t input = 0; input < sums_.size(); ++input) {
      buffers_[input].clear();
      expected_[input].resize(size);
      for (std::size_t row = 0; row < groups.size(); ++row) {
        const io::Value cell = value(input, row);
        buffers_[input].set(row, cell);
        if (const auto* real = std::get_if<double>(&cell)) expected_[input][groups[row]] += *real;
        if (const auto* integer = std::get_if<std::int64_t>(&cell)) expected_[input][groups[row]] += *integer;
      }
      columns.push_back(buffers_[input].view());
    }
    Lookahead none;
    counts_.update_with(states_, {groups, storage_, columns}, none);
  }

  bool holds_partial_sums() const { return counts_.bytes() > 0; }

  void expect_exact() {
    for (State* state : states_) state->finish(storage_);
    for (Group group = 0; group < rows_.size(); ++group) {
      ASSERT_EQ(counts_[group], rows_[group]) << "group " << group;
      for (std::size_t input = 0; input < sums_.size(); ++input) {
        const detail::SumParts sum = sums_[input][group];
        ExactSum expected = expected_[input][group];
        ASSERT_TRUE(sum.as_whole() == expected.whole()) << "group " << group << ", input " << input;
        ASSERT_EQ(sum.rounded(), expected.value()) << "group " << group << ", input " << input;
        if (sum.wide != nullptr) continue;
        // This sees the bits that rounding hides.
        ((expected += -sum.floats.high) += -sum.floats.low) += -detail::Int128{sum.whole};
        ASSERT_EQ(expected.value(), 0) << "group " << group << ", input " << input;
      }
    }
  }

 private:
  GroupStorage storage_{0};
  RowCounts counts_{no_input};
  std::deque<Sums> sums_;
  std::vector<State*> states_;
  std::vector<io::ColumnBuffer> buffers_;
  std::vector<std::vector<ExactSum>> expected_;
  std::vector<std::int64_t> rows_;
};

/// Each input has its own mix of floats, integers and missing values. Floats lie up to `spread` powers of two
/// below 2^`top`.
io::Value random_cell(std::mt19937_64& random, std::size_t mix, int top, std::size_t spread) {
  const std::uint64_t bits = random();
  if (mix % 3 == 2 && bits % 7 == 0) return {};
  if (mix % 4 == 1 || (mix % 4 == 3 && bits % 5 == 0))
    return static_cast<std::int64_t>(bits) >> (30 - spread / 4);
  const auto digits = static_cast<double>(random() >> 11 | 1ULL << 52);
  return std::ldexp(bits >> 63 != 0 ? digits : -digits, top - static_cast<int>(bits / 8 % (spread + 1)));
}

TEST(PartialSums, AreExactAsValuesAndGroupsDrift) {
  testing::on_each_target([] {
    std::mt19937_64 random(1);
    for (std::size_t spread = 0; spread < 48; spread += 1 + spread / 8) {
      SCOPED_TRACE(spread);
      const bool has_many_groups = spread % 7 == 3;
      Ledger ledger(1 + spread % 8, has_many_groups || spread % 2 == 0);
      int top = static_cast<int>(random() % 1400) - 700;
      for (std::size_t batch = 0; batch < 12; ++batch) {
        std::vector<Group> groups(batch % 2 == 0 ? detail::batch_rows : 1 + random() % 1000);
        const std::size_t others = has_many_groups ? 1 + 1000 * batch : 2 + batch * (spread % 3);
        for (Group& group : groups) group = random() % 2 == 0 ? 0 : 2 * (random() % others);
        if (spread % 2 == 0) top += static_cast<int>(random() % 9) - 4;
        ledger.add(groups, [&](std::size_t input, std::size_t row) {
          return groups[row] == 2 && input == 0 ? -0.0 : random_cell(random, spread + input, top, spread);
        });
        EXPECT_TRUE(ledger.holds_partial_sums() || batch != 2 || spread > 24);
      }
      ledger.expect_exact();
    }
  });
}

TEST(PartialSums, HoldTheLargestWordsAndLeaveOddValuesAlone) {
  constexpr std::int64_t bound = std::int64_t{1} << 41;
  const std::vector<Group> groups(detail::batch_rows, 100);
  testing::on_each_target([&] {
    // A first value of 1 sets the floats' bound to 16.
    for (const io::Value value :
         std::initializer_list<io::Value>{0x1.fffffffffffffp3, -0x1.fffffffffffffp3, 0x1.fffffffffp-48,
                                          0x1p-47, -0x1p-47, 0x1p-86, 16.0, bound - 1, -bound, bound}) {
      Ledger ledger(6, true);
      const io::Value one = std::holds_alternative<double>(value) ? io::Value(1.0) : std::int64_t{1};
      ledger.add(groups, [&](std::size_t /*input*/, std::size_t /*row*/) { return one; });
      EXPECT_TRUE(ledger.holds_partial_sums());
      for (int batch = 0; batch < 5; ++batch)
        ledger.add(groups, [&](std::size_t /*input*/, std::size_t /*row*/) { return value; });
      const std::array<io::Value, 6> odd_ones{double{INFINITY}, 1e308,     1e-300,
                                              INT64_MIN,        INT64_MAX, io::Value()};
      ledger.add(groups,
                 [&](std::size_t input, std::size_t row) { return row == 7 ? odd_ones[input] : value; });
      ledger.expect_exact();
    }
  });
}

}  // namespace
}  // namespace fanin::table
