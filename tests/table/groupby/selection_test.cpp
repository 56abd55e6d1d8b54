#include "table/groupby/selection.hpp"

#include <random>

#include "support/support.hpp"
#include "table/groupby/padded_items.hpp"

namespace fanin::table {
namespace {

template <class T>
void expect_neighbours_of_every_rank(std::size_t count, std::uint64_t distinct) {
  std::mt19937_64 random(count);
  PaddedItems<T> values;
  PaddedItems<T> scratch;
  std::generate_n(values.extend(count), count, [&] {
    const std::uint64_t drawn = random() % distinct;
    return static_cast<T>(drawn == 0 ? -HUGE_VAL : drawn == 2 ? HUGE_VAL : static_cast<double>(drawn));
  });
  std::vector<T> sorted(values.all().begin(), values.all().end());
  std::ranges::sort(sorted);
  for (std::size_t rank = 0; rank < count; ++rank) {
    const auto [found, next] = select_neighbours(values.all(), rank, scratch.assign(count));
    ASSERT_EQ(found, sorted[rank]) << rank << " of " << count;
    ASSERT_TRUE(rank + 1 == count || next == sorted[rank + 1]) << rank << " of " << count;
  }
}

TEST(Selection, FindsTheNeighboursOfEveryRank) {
  testing::on_each_target([] {
    for (const std::size_t count : {1, 2, 7, 8, 16, 17, 33, 64, 301}) {
      for (const std::uint64_t distinct : {1, 3, 20, 100'000}) {
        expect_neighbours_of_every_rank<float>(count, distinct);
        expect_neighbours_of_every_rank<double>(count, distinct);
      }
    }
  });
}

}  // namespace
}  // namespace fanin::table
