#include <algorithm>

#include "fanin/fanin.hpp"
#include "support/support.hpp"

namespace fanin::testing {
namespace {

// Whether a partition is one range or many is decided by all ranks together, by the largest share.
TEST(SmallSort, KeysAreInOrderAndWhereThePartitionerSays) {
  using Record = std::pair<std::int64_t, std::int64_t>;
  const Context ctx(MPI_COMM_WORLD);
  for (const int on_last_rank : {0, 1, 500, 40'000}) {
    std::vector<Record> own(ctx.rank() == ctx.size() - 1 ? on_last_rank : 300);
    for (std::int64_t i = 0; i < std::ssize(own); ++i) own[i] = {(i * 7919 + ctx.rank()) % 10'007, i};
    const auto sorted = ctx.from_local(std::span<const Record>(own)).sort_by_key({.partitions = 5});
    const std::vector<Record> all = sorted.collect();
    EXPECT_EQ(all.size(), on_last_rank + 300U * (ctx.size() - 1));
    EXPECT_TRUE(std::ranges::is_sorted(all, {}, &Record::first));

    const detail::NodePtr& node = detail::node_of(sorted);
    const auto& rule = dynamic_cast<const detail::KeyRule<std::int64_t>&>(*node->partitioner().rule());
    for (const int partition : node->own_partitions()) {
      node->each_batch<Record>(partition, [&](std::span<Record> batch) {
        for (const Record& record : batch) ASSERT_EQ(rule.partition(record.first), partition);
      });
    }
  }
}

}  // namespace
}  // namespace fanin::testing
