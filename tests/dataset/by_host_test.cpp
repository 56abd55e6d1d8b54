// Aggregations on ranks that pretend to be on two hosts.

#include "dataset/pairs.hpp"

namespace fanin::testing {
namespace {

constexpr Long keys_per_rank = 60'000;

struct Traffic {
  std::uint64_t shuffles_by_host;
  std::uint64_t bytes_between_hosts;
};

/// Each rank has each of its keys once. They are the same on all ranks if `shared` is set.
Traffic sum_on_two_hosts(const Options& options, bool shared, const ShuffleOptions& how = {}) {
  const Context ctx(MPI_COMM_WORLD, options);
  std::vector<int>& hosts = detail::session_of(ctx)->runtime.hosts.host_of_rank;
  for (int rank = 0; rank < ctx.size(); ++rank) hosts[rank] = rank % 2;
  const Long count = keys_per_rank * ctx.size();
  const Long keys = shared ? keys_per_rank : count;
  const Pairs sums = cycling_pairs(ctx, count, keys, ctx.size()).reduce_by_key(std::plus(), how);
  const Long copies = count / keys;
  const auto is_right = [=](const Pair& sum) {
    return sum.second == copies * sum.first + keys * copies * (copies - 1) / 2;
  };
  EXPECT_EQ(sums.filter(is_right).count(), keys);
  EXPECT_EQ(sums.count(), keys);
  return {ctx.metrics().shuffles_by_host, on_all_ranks(ctx.metrics().bytes_to_other_hosts)};
}

TEST(ByHost, IsChosenIfTheRanksOfAHostShareKeys) {
  if (world_size() < 7) GTEST_SKIP() << "it needs several ranks on both hosts";
  const Traffic flat = sum_on_two_hosts({.shuffle = "flat"}, true);
  const Traffic chosen = sum_on_two_hosts({}, true);
  EXPECT_EQ(flat.shuffles_by_host, 0);
  EXPECT_EQ(chosen.shuffles_by_host, 1);
  EXPECT_LT(3 * chosen.bytes_between_hosts, flat.bytes_between_hosts);
  EXPECT_EQ(sum_on_two_hosts({}, false).shuffles_by_host, 0);
  EXPECT_EQ(sum_on_two_hosts({}, true, {.map_side_combine = false}).shuffles_by_host, 0);
}

TEST(ByHost, CombinesSpilledBucketsUnderAnyPartitioner) {
  if (world_size() < 3) GTEST_SKIP() << "it needs two ranks on a host";
  Options options = tiny_budget();
  options.shuffle = "hosts";
  const RangePartitioner uneven(std::vector<Long>{10, 50'000});
  EXPECT_EQ(sum_on_two_hosts(options, true, {.partitioner = uneven}).shuffles_by_host, 1);
  EXPECT_EQ(sum_on_two_hosts(options, false).shuffles_by_host, 1);
}

TEST(Shuffles, HaveNoMorePartitionsByDefaultThanTheRanksNeed) {
  const Context ctx(MPI_COMM_WORLD);
  const Pairs many = cycling_pairs(ctx, 10, 10, 150'000);
  EXPECT_EQ(many.reduce_by_key(std::plus()).num_partitions(), 1024);
  EXPECT_EQ(many.sort_by_key().num_partitions(), 1024);
  EXPECT_EQ(cycling_pairs(ctx, 10, 10, 40).sort_by_key().num_partitions(), 40);
}

}  // namespace
}  // namespace fanin::testing
