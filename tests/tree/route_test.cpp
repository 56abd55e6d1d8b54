// The routes of more ranks than a test can start. All ranks' plans are played through in one process.

#include <deque>
#include <map>

#include "support/support.hpp"
#include "tree/route.hpp"

namespace fanin::detail {
namespace {

Hosts hosts_of(int ranks, int per_host) {
  Hosts hosts{std::vector<std::string>((ranks - 1) / per_host + 1)};
  for (int rank = 0; rank < ranks; ++rank) hosts.host_of_rank.push_back(rank / per_host);
  return hosts;
}

struct Load {
  int most_merges = 0;  ///< On one rank.
  int hops = 0;
  int between_hosts = 0;  ///< Messages.
};

/// Each rank has one partition. Without `bytes`, each level is a hop.
Load load_of(const Hosts& hosts, int depth, std::optional<std::uint64_t> bytes = {}) {
  using Kind = Climb::Operation::Kind;
  const int ranks = static_cast<int>(hosts.host_of_rank.size());
  const TreeShape shape(ranks, depth);
  const Placement placement(ranks, ranks);
  Router router(shape, placement, hosts);
  Load load;
  std::map<std::pair<int, int>, int> hops_of_messages;
  for (int rank = ranks - 1; rank >= 0; --rank) {  // Messages go to lower ranks.
    TreeShape::Subtree held{.first = rank};
    while (shape.link(held).side == TreeShape::Side::alone) held = shape.link(held).parent;
    const Climb climb =
        bytes ? router.climb_for_size(rank, {&held, 1}, *bytes) : router.climb_by_levels(rank, {&held, 1});
    int merges = 0;
    int hops = 0;
    for (const Climb::Task& task : climb.tasks) {
      for (const Climb::Operation& operation : task.operations) {
        merges += operation.kind == Kind::merge;
        if (operation.kind != Kind::push_received) continue;
        hops = std::max(hops, hops_of_messages.at({operation.operand, rank}));
        hops_of_messages.erase({operation.operand, rank});
      }
      if (!task.to) continue;
      hops_of_messages[{rank, *task.to}] = hops + 1;
      load.between_hosts += hosts.host_of_rank[rank] != hosts.host_of_rank[*task.to];
    }
    load.most_merges = std::max(load.most_merges, merges);
    load.hops = hops;
  }
  EXPECT_TRUE(hops_of_messages.empty());
  return load;
}

TEST(Route, OfAGivenDepthLoadsTheBusiestRankAsInSpark) {
  const Hosts hosts = hosts_of(16, 16);
  EXPECT_EQ(load_of(hosts, 1).most_merges, 15);
  EXPECT_EQ(load_of(hosts, 2).most_merges, 6);
  EXPECT_EQ(load_of(hosts, 4).most_merges, 5);
  for (const int depth : {1, 2, 3, 5}) EXPECT_EQ(load_of(hosts_of(1024, 1), depth).hops, depth);
}

TEST(Route, NarrowsAsAccumulatorsGrow) {
  const Hosts hosts = hosts_of(1024, 1);
  EXPECT_EQ(load_of(hosts, 2, 100).hops, 2);
  EXPECT_EQ(load_of(hosts, 2, 10'000).hops, 5);
  EXPECT_EQ(load_of(hosts, 2, 100'000).hops, 10);
  EXPECT_LE(load_of(hosts_of(1000, 24), 1, 100'000).most_merges, 10);
}

TEST(Route, LeavesEachHostOnce) {
  for (const std::uint64_t bytes : {100, 100'000})
    EXPECT_EQ(load_of(hosts_of(1024, 64), 2, bytes).between_hosts, 15);
}

TEST(Route, OfIdleRanksEndsAtTheRoot) {
  const Hosts hosts = hosts_of(1200, 1);
  const TreeShape shape(1, 2);
  const Placement placement(std::vector<int>{77});
  const TreeShape::Subtree root = shape.root();
  Router router(shape, placement, hosts);
  std::vector<int> reached{77};
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const int child : router.climb_by_levels(reached[i], {&root, i == 0}).idle_children) {
      EXPECT_EQ(router.climb_by_levels(child, {}).idle_parent, reached[i]);
      reached.push_back(child);
    }
  }
  EXPECT_EQ(reached.size(), 1200U);
}

TEST(Route, BringsTheResultToEachRankAndHostOnce) {
  const Hosts hosts = hosts_of(1000, 24);
  for (const auto& [root, bytes] : {std::pair{0, 100}, {0, 100'000}, {517, 5000}}) {
    std::vector<int> received(1000);
    int between_hosts = 0;
    for (std::deque<std::pair<int, RankRange>> open{{root, {0, 1000}}}; !open.empty(); open.pop_front()) {
      auto [rank, range] = open.front();
      ++received[rank];
      while (range.end - range.begin > 1) {
        for (const RankRange part : split_for_descent(range, rank, hosts, bytes)) {
          open.emplace_back(part.begin, part);
          between_hosts += hosts.host_of_rank[rank] != hosts.host_of_rank[part.begin];
        }
      }
    }
    EXPECT_THAT(received, ::testing::Each(1));
    EXPECT_EQ(between_hosts, std::ssize(hosts.names) - 1);
  }
}

}  // namespace
}  // namespace fanin::detail
