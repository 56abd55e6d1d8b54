#include <bit>
#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <random>
#include <set>

#include "fanin/fanin.hpp"
#include "support/support.hpp"
#include "tree/traffic.hpp"

namespace fanin::testing {
namespace {

using ::testing::HasSubstr;
using Doubles = std::vector<double>;

/// One of Spark's tables, after its header.
std::ifstream spark_table(const std::string& name) {
  std::ifstream table(FANIN_TEST_DATA "/spark/" + name);
  std::string header;
  std::getline(table, header);
  return table;
}

long sum_from(const Dataset<std::int64_t>& numbers, const std::string& op, long zero, int depth) {
  if (op == "fold") return numbers.fold(zero, std::plus{});
  if (op == "aggregate") return numbers.aggregate(zero, std::plus{}, std::plus{});
  return numbers.tree_aggregate(zero, std::plus{}, std::plus{}, {.depth = depth});
}

/// `make(p)` is partition p. With `scattered`, partitions lie on ranks in no order, as after many unions.
template <class Make>
auto one_per_partition(Context& ctx, int partitions, bool scattered, Make make) {
  using T = decltype(make(0));
  std::mt19937 random(partitions);
  Dataset<T> all = ctx.empty<T>();
  while (all.num_partitions() < partitions) {
    const int first = all.num_partitions();
    const int count = scattered ? std::min<int>(partitions - first, 1 + random() % 4) : partitions;
    all = all.union_with(ctx.generate<T>(count, [=](int index, auto& emit) { emit(make(first + index)); }));
  }
  return all;
}

/// The documented order, worked out on one rank with no code in common but `tree_levels`.
template <class T, class Merge>
T merged_as_documented(std::vector<T> nodes, int depth, Merge merge, const std::optional<T>& zero = {}) {
  std::vector<int> levels = tree_levels(static_cast<int>(nodes.size()), depth);
  levels.erase(levels.begin());
  levels.push_back(1);
  for (const int parents : levels) {
    for (T& node : nodes) node = zero ? merge(*zero, node) : node;
    std::vector<T> next;
    for (std::size_t parent = 0; parent < std::size_t(parents); ++parent) {
      const std::size_t begin = parent * nodes.size() / parents;
      const std::size_t end = (parent + 1) * nodes.size() / parents;
      for (std::size_t width = 1; begin + width < end; width *= 2) {
        for (std::size_t i = begin; i + width < end; i += 2 * width)
          nodes[i] = merge(nodes[i], nodes[i + width]);
      }
      next.push_back(nodes[begin]);
    }
    nodes = next;
  }
  return zero ? merge(*zero, nodes[0]) : nodes[0];
}

template <class Make>
auto made_by(int partitions, Make make) {
  std::vector<decltype(make(0))> values;
  values.reserve(partitions);
  for (int partition = 0; partition < partitions; ++partition) values.push_back(make(partition));
  return values;
}

/// Makes the context believe that its ranks lie on several hosts.
void pretend_hosts(const Context& ctx, int hosts, bool adjacent) {
  detail::Hosts& known = detail::session_of(ctx)->runtime.hosts;
  known.names.resize(std::min(hosts, ctx.size()));
  const int count = static_cast<int>(known.names.size());
  for (int rank = 0; rank < ctx.size(); ++rank)
    known.host_of_rank[rank] = adjacent ? rank * count / ctx.size() : rank % count;
}

double wild_number(int seed) { return std::ldexp(std::sin(seed + 1.0), seed * 7 % 50); }

TEST(Spark, AppliesTheZeroAsOften) {
  Context ctx(MPI_COMM_WORLD);
  std::ifstream table = spark_table("zero_value.tsv");
  std::string op;
  int rows = 0;
  for (int n = 0, partitions = 0, depth = 0, zero = 0, result = 0;
       table >> op >> n >> partitions >> depth >> zero >> result; ++rows) {
    const auto numbers = partitions == 0 ? ctx.empty<std::int64_t>() : ctx.range(1, n + 1, partitions);
    EXPECT_EQ(sum_from(numbers, op, zero, depth), result) << "row " << rows;
    EXPECT_EQ(numbers.tree_aggregate(0L, std::plus{}, std::plus{}, {std::max(depth, 1), true}),
              n * (n + 1) / 2);
  }
  EXPECT_EQ(rows, 402);
}

TEST(Spark, HasTheSameLevels) {
  Context ctx(MPI_COMM_WORLD);
  std::ifstream table = spark_table("tree_shape.tsv");
  std::string levels;
  int rows = 0;
  for (int partitions = 0, depth = 0, zeros = 0; table >> partitions >> depth >> levels >> zeros; ++rows) {
    std::string planned;
    for (const int size : tree_levels(partitions, depth))
      planned += (planned.empty() ? "" : ",") + std::to_string(size);
    EXPECT_EQ(planned, levels);
    EXPECT_EQ(sum_from(ctx.range(0, 0, partitions), "treeAggregate", 1, depth), zeros) << levels;
  }
  EXPECT_EQ(rows, 83);
}

TEST(Spark, SumsOneTwoThreeToEightAndNine) {
  Context ctx(MPI_COMM_WORLD);
  std::ifstream table = spark_table("one_two_three.tsv");
  std::string source;
  std::string op;
  int rows = 0;
  for (int zero = 0, result = 0; table >> source >> op >> zero >> result;) {
    if (source == "scala_seq") continue;
    const auto numbers = source == "parallelize(1)" ? ctx.range(1, 4, 1) : ctx.range(1, 4, 3).repartition(1);
    EXPECT_EQ(sum_from(numbers, op, zero, 2), result) << source << ' ' << op;
    ++rows;
  }
  EXPECT_EQ(rows, 6);
}

// The tests compare with one answer that is worked out without ranks, so it is the same for any number.
TEST(Order, IsFixedOnAnyRanksAndPlacement) {
  Context ctx(MPI_COMM_WORLD);
  const auto bracket = [](const std::string& left, const std::string& right) {
    return "(" + left + " " + right + ")";
  };
  const auto name = [](int partition) { return std::to_string(partition); };
  for (const int partitions : {1, 2, 3, 5, 7, 8, 13, 16, 37, 100}) {
    for (const bool scattered : {false, true}) {
      const auto names = one_per_partition(ctx, partitions, scattered, name);
      const auto numbers = one_per_partition(ctx, partitions, scattered, wild_number);
      for (const int depth : {1, 2, 3, 1000}) {
        EXPECT_EQ(names.tree_reduce(bracket, {.depth = depth}),
                  merged_as_documented(made_by(partitions, name), depth, bracket));
        EXPECT_EQ(names.tree_aggregate(std::string("z"), std::plus{}, bracket, {.depth = depth}),
                  merged_as_documented<std::string>(made_by(partitions, [&](int p) { return "z" + name(p); }),
                                                    depth, bracket, "z"));
        EXPECT_EQ(numbers.tree_aggregate(0.0, std::plus{}, std::plus{}, {.depth = depth}),
                  merged_as_documented(made_by(partitions, wild_number), depth, std::plus{}));
      }
    }
  }
}

TEST(Reduce, PassesOverEmptyPartitionsAndRefusesNothing) {
  Context ctx(MPI_COMM_WORLD);
  EXPECT_EQ(ctx.parallelize<std::string>({"a", "", "b", "c"}, 23).reduce(std::plus{}), "abc");
  EXPECT_EQ(ctx.parallelize<std::string>({""}, 9).tree_reduce(std::plus{}), "");
  EXPECT_THAT(error_of([&] { ctx.range(0, 0, 5).reduce(std::plus{}); }),
              HasSubstr("reduce of an empty dataset"));
  EXPECT_THAT(error_of([&] { ctx.empty<std::int64_t>().tree_reduce(std::plus{}); }),
              HasSubstr("empty dataset"));
  EXPECT_THAT(error_of([&] { ctx.range(0, 9).tree_reduce(std::plus{}, {.depth = 0}); }),
              HasSubstr("at least 1, not 0"));
  if (ctx.size() > 1) {
    EXPECT_THAT(error_of([&] { ctx.range(0, 9, 9).tree_reduce(std::plus{}, {.depth = 1 + ctx.rank() % 2}); }),
                HasSubstr("same depth"));
  }
}

TEST(Accumulators, MayVaryInSizeAndPassOneMessage) {
  Context ctx(MPI_COMM_WORLD, {.round_bytes = 5000});
  const auto numbers = ctx.range(0, 30'000, 11);
  using Counts = std::map<std::string, int>;
  const Counts counts = numbers.tree_aggregate(
      Counts(), [](Counts& into, std::int64_t n) { ++into[std::to_string(n % 3000)]; },
      [](Counts& into, const Counts& more) {
        for (const auto& [key, count] : more) into[key] += count;
      });
  EXPECT_THAT(counts,
              ::testing::AllOf(::testing::SizeIs(3000), ::testing::Each(::testing::Pair(::testing::_, 10))));

  using List = std::vector<std::int64_t>;
  EXPECT_EQ(numbers.aggregate(
                List(), [](List& into, std::int64_t n) { into.push_back(n); },
                [](List& into, const List& more) { into.insert(into.end(), more.begin(), more.end()); }),
            numbers.collect());

  const auto terms = ctx.parallelize(Doubles{1e300, 1, 1e-300, -1e300, -1}, 4);
  EXPECT_EQ(terms.tree_aggregate(ExactSum(), std::plus{}, std::plus{}).value(), 1e-300);
}

/// Counts how many of its kind are alive.
struct Tracked {
  static inline int alive = 0;
  static inline int most = 0;
  long sum = 0;

  Tracked() { most = std::max(most, ++alive); }
  Tracked(const Tracked& other) : Tracked() { sum = other.sum; }
  Tracked& operator=(const Tracked&) = default;
  ~Tracked() { --alive; }
  void serialize(auto& archive, unsigned /*version*/) { archive& sum; }
};

TEST(Accumulators, AreFewAtATime) {
  Context ctx(MPI_COMM_WORLD);
  for (const int depth : {1, 2, 5}) {
    const Tracked total =
        ctx.range(0, 4000, 4000)
            .tree_aggregate(
                Tracked(), [](Tracked& into, std::int64_t n) { into.sum += n; },
                [](Tracked& into, const Tracked& more) { into.sum += more.sum; }, {.depth = depth});
    EXPECT_EQ(total.sum, 4000 * 3999 / 2);
  }
  EXPECT_LE(Tracked::most, 2 * std::bit_width(4000U) + 4);
}

TEST(Elementwise, SegmentsGiveTheBitsOfWholeVectors) {
  Context ctx(MPI_COMM_WORLD);
  const auto lopsided = [](double left, double right) { return left * 0.75 + right; };
  const auto whole = [&](Doubles left, const Doubles& right) {
    for (std::size_t i = 0; i < left.size(); ++i) left[i] = lopsided(left[i], right[i]);
    return left;
  };
  for (const auto& [partitions, length] :
       {std::pair{1, 3000}, {2, 70'001}, {5, 17}, {7, 150'003}, {16, 2048}, {29, 9001}}) {
    const auto make = [length = length](int partition) {
      Doubles vector(length);
      std::iota(vector.begin(), vector.end(), wild_number(partition));
      return vector;
    };
    const Doubles zero = make(99);
    for (const int depth : {1, 3}) {
      const auto vectors = one_per_partition(ctx, partitions, depth == 3, make);
      const Doubles expected = merged_as_documented(made_by(partitions, make), depth, whole);
      EXPECT_TRUE(vectors.tree_reduce(elementwise(lopsided), {.depth = depth}) == expected) << partitions;
      EXPECT_TRUE(depth != 1 || vectors.reduce(elementwise(lopsided)) == expected) << partitions;
      EXPECT_TRUE(vectors.tree_aggregate(Doubles(), elementwise(lopsided), elementwise(lopsided),
                                         {.depth = depth}) == expected);
      EXPECT_TRUE(vectors.tree_aggregate(zero, [](Doubles& into, Doubles first) { into = std::move(first); },
                                         elementwise(lopsided), {.depth = depth}) ==
                  merged_as_documented<Doubles>(made_by(partitions, make), depth, whole, zero))
          << partitions;
    }
  }
}

TEST(Elementwise, SegmentsTakeMessagesAndSharedMemoryInAnyMix) {
  for (const int hosts : {1, 2, 8}) {
    Context ctx(MPI_COMM_WORLD, {.round_bytes = hosts == 8 ? std::optional(5000) : std::nullopt});
    pretend_hosts(ctx, hosts, true);
    const auto make = [](int partition) {
      std::vector<int> vector(1'200'002);
      std::iota(vector.begin(), vector.end(), partition);
      return vector;
    };
    const auto sum = one_per_partition(ctx, 11, hosts == 1, make).reduce(elementwise(std::plus{}));
    std::vector<int> expected = make(5);
    for (int& number : expected) number *= 11;
    EXPECT_TRUE(sum == expected) << hosts;
    EXPECT_EQ(ctx.metrics().stages.back().tree_route.kind, ctx.size() > 1 ? "segments" : "automatic");
  }
}

TEST(Elementwise, SkipsEmptyVectorsAndRefusesUnequalOnes) {
  Context ctx(MPI_COMM_WORLD);
  const auto sum = [&](std::vector<Doubles> vectors) {
    return ctx.parallelize(std::move(vectors), 7).tree_reduce(elementwise(std::plus{}));
  };
  EXPECT_TRUE(sum({Doubles(9000, 1), {}, Doubles(9000, 2)}) == Doubles(9000, 3));
  EXPECT_THAT(error_of([&] {
                sum({Doubles(9000), Doubles(9001)});
              }),
              HasSubstr("vectors of 9000 and 9001 elements"));
}

TEST(Failures, InAnyMergeReachEveryRank) {
  Context ctx(MPI_COMM_WORLD);
  constexpr int partitions = 9;
  const auto bits = one_per_partition(ctx, partitions, false, [](int partition) { return 1 << partition; });
  const auto vectors = bits.map([](int bit) { return std::vector<int>(100'000, bit); });
  for (int seam = 1; seam < partitions; ++seam) {
    const auto merge = [seam](int left, int right) {
      if (std::countr_zero(unsigned(right)) == seam) throw std::runtime_error("a bad seam");
      return left | right;
    };
    EXPECT_THAT(error_of([&] { bits.tree_reduce(merge); }), HasSubstr("a bad seam"));
    EXPECT_THAT(error_of([&] { vectors.tree_reduce(elementwise(merge)); }), HasSubstr("a bad seam"));
  }
  EXPECT_EQ(bits.reduce(std::bit_or{}), (1 << partitions) - 1);
}

TEST(Messages, GoStraightToTheRankOfTheirNode) {
  if (world_size() != 7) GTEST_SKIP() << "it takes one rank for each partition";
  Context ctx(MPI_COMM_WORLD);
  const std::map<int, std::vector<int>> receivers{
      {1, {-1, 0, 0, 0, 0, 0, 0}}, {2, {-1, 0, 0, 0, 3, 3, 3}}, {3, {-1, 0, 0, 2, 0, 4, 4}}};
  const auto numbers = ctx.range(0, 7, 7);
  for (const auto& [depth, to] : receivers) {
    const Traffic traffic =
        traffic_of([&, depth = depth] { EXPECT_EQ(numbers.tree_reduce(std::plus{}, {.depth = depth}), 21); });
    EXPECT_EQ(traffic.sent_up_to, std::vector<int>(ctx.rank() > 0, to[ctx.rank()])) << "depth " << depth;
    EXPECT_EQ(traffic.collectives, 0);
  }
}

TEST(Messages, OfASmallTreeAreOnePassWithoutAVote) {
  Context ctx(MPI_COMM_WORLD);
  for (const int partitions : {1, 16}) {
    const auto numbers = ctx.range(0, 16, partitions);
    const Traffic traffic = traffic_of([&] { EXPECT_EQ(numbers.fold(0L, std::plus{}), 120); });
    EXPECT_EQ(traffic.votes + traffic.collectives, 0);
    EXPECT_EQ(ctx.metrics().stages.back().tree_route.passes, ctx.size() > 1);
  }
  EXPECT_EQ(traffic_of([&] { ctx.range(0, 9).count(); }).votes > 0, ctx.size() > 1);
}

// Accumulators are small, large, or become large on their way. So a trial gets no, some or all merges done.
TEST(AutomaticRoute, KeepsTheOrderAndMergesNothingTwice) {
  Context ctx(MPI_COMM_WORLD);
  long merges = 0;
  const auto bracket = [count = &merges](const std::string& left, const std::string& right) {
    return ++*count, "(" + left + " " + right + ")";
  };
  std::mt19937 random(1);
  for (int trial = 0; trial < 60; ++trial) {
    pretend_hosts(ctx, std::array{1, 3, 8}[trial % 3], trial % 4 != 0);
    const int partitions = std::array{2, 5, 8, 19, 70}[trial % 5];
    const std::size_t usual = std::array{1, 1, 300, 1500, 5000, 40'000}[random() % 6];
    const int odd_one = static_cast<int>(random() % (2U * partitions));
    const auto text = [=](int p) {
      return std::to_string(p) + std::string(p != odd_one ? usual : usual > 1 ? 0 : 9000, '.');
    };
    const auto texts = one_per_partition(ctx, partitions, random() % 2 == 0, text);

    merges = 0;
    const auto expected = merged_as_documented<std::string>(
        made_by(partitions, [&](int p) { return "z" + text(p); }), 2, bracket, "z");
    const long expected_merges = std::exchange(merges, 0);
    EXPECT_TRUE(texts.tree_aggregate(std::string("z"), std::plus{}, bracket) == expected) << trial;
    EXPECT_EQ(ctx.metrics().stages.back().tree_route.merges, merges);
    MPI_Allreduce(MPI_IN_PLACE, &merges, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_EQ(merges, expected_merges) << trial;
    EXPECT_TRUE(texts.reduce(bracket) == merged_as_documented(made_by(partitions, text), 1, bracket))
        << trial;
  }
}

TEST(AutomaticRoute, IsWideForSmallAccumulatorsAndNarrowForLargeOnes) {
  if (world_size() != 8) GTEST_SKIP() << "the figures are those of 8 ranks";
  Context ctx(MPI_COMM_WORLD);
  const auto route_for = [&](std::size_t bytes) {
    one_per_partition(ctx, 8, false, [=](int /*partition*/) {
      return std::string(bytes, 'x');
    }).reduce([](const std::string& left, const std::string& /*right*/) { return left; });
    const TreeRouteMetrics route = ctx.metrics().stages.back().tree_route;
    return std::tuple(route.kind, route.passes, route.hops, ctx.broadcast(route.fan_in));
  };
  EXPECT_EQ(route_for(100), std::tuple("automatic", 1, 1, 7));
  EXPECT_EQ(route_for(100'000), std::tuple("automatic", 2, 3, 1));
  pretend_hosts(ctx, 2, true);
  EXPECT_EQ(route_for(100), std::tuple("automatic", 1, 2, 3));
}

/// Cannot be read on one rank.
struct Unreadable {
  static inline int on_rank = -1;
  long sum = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    if (Archive::is_loading::value && on_rank == world_rank()) throw std::runtime_error("unreadable");
    archive& sum;
  }
};

TEST(Failures, OnTheWayDownReachEveryRank) {
  Context ctx(MPI_COMM_WORLD);
  const auto sum = [&] {
    return ctx.range(0, 20, 20).aggregate(
        Unreadable(), [](Unreadable& into, std::int64_t n) { into.sum += n; },
        [](Unreadable& into, const Unreadable& more) { into.sum += more.sum; });
  };
  for (int rank = 0; rank < ctx.size() && ctx.size() > 1; ++rank) {
    Unreadable::on_rank = rank;
    EXPECT_THAT(error_of(sum), HasSubstr("unreadable (rank " + std::to_string(rank)));
  }
  Unreadable::on_rank = -1;
  EXPECT_EQ(sum().sum, 190);
}

// The root is done first. Its failure in the next action must not reach a rank that still waits for this
// result.
TEST(Failures, InTheNextActionLeaveAResultAlone) {
  Context ctx(MPI_COMM_WORLD);
  for (int trial = 0; trial < 30; ++trial) {
    pretend_hosts(ctx, 1 + trial % 3, true);
    EXPECT_EQ(ctx.range(0, 10, 1 + trial % 10).reduce(std::plus{}), 45);
    if (ctx.rank() == (trial % 2 == 0 ? 0 : ctx.size() - 1)) ctx.cancel();
    EXPECT_THAT(error_of([&] { ctx.range(0, 10, 1).reduce(std::plus{}); }), HasSubstr("cancelled"));
  }
}

TEST(Divergence, IsCaughtBetweenAnyTreesAndVotes) {
  if (world_size() == 1) GTEST_SKIP() << "one rank cannot diverge";
  const auto sum = [](const Context& ctx, int partitions, std::optional<int> depth) {
    ctx.range(0, 20, partitions).tree_reduce(std::plus{}, {.depth = depth});
  };
  for (const int stray : std::set{0, world_size() / 2, world_size() - 1}) {
    const auto message = [&](auto usual, auto other) {
      const Context ctx(MPI_COMM_WORLD);
      return error_of([&] { ctx.rank() == stray ? void(other(ctx)) : void(usual(ctx)); });
    };
    const auto tree = [&](const Context& ctx) { sum(ctx, 20, {}); };
    const auto count = [](const Context& ctx) { ctx.range(0, 20).count(); };
    EXPECT_THAT(message(tree, count), HasSubstr("reached count"));
    EXPECT_THAT(message(count, tree), HasSubstr("reached tree_reduce"));
    EXPECT_THAT(message(tree, [&](const Context& ctx) { sum(ctx, 1, {}); }), HasSubstr("of another dataset"));

    const Context ctx(MPI_COMM_WORLD);
    EXPECT_THAT(error_of([&] { sum(ctx, 20, ctx.rank() == stray ? std::optional(2) : std::nullopt); }),
                HasSubstr("same depth"));
    EXPECT_EQ(ctx.range(0, 20).count(), 20);
  }
}

TEST(Gathers, SendNoRankMoreThanAFewTimesTheResult) {
  Context ctx(MPI_COMM_WORLD);
  constexpr std::size_t wanted = 2000;
  const auto numbers = ctx.range(0, 80'000, 8);
  const auto seen = ctx.counter<long>("seen");
  std::vector<std::int64_t> expected(wanted);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(numbers.take(wanted), expected);
  EXPECT_LT(ctx.metrics().stages.back().bytes_received, 3.1 * wanted * sizeof(std::int64_t));
  EXPECT_EQ(numbers.map([seen](std::int64_t n) { return seen += 1, n; }).top(wanted, std::greater{}),
            expected);
  EXPECT_LT(ctx.metrics().stages.back().bytes_received, 3.1 * wanted * sizeof(std::int64_t));
  EXPECT_EQ(seen.value(), 80'000);
}

TEST(Counters, AddUpThroughRanksThatHaveDroppedThem) {
  Context ctx(MPI_COMM_WORLD);
  std::optional seen = ctx.counter<long>("seen");
  if (ctx.rank() % 2 == 0) seen.reset();
  ctx.range(0, ctx.size(), ctx.size()).for_each([&](std::int64_t /*rank*/) {
    if (seen) *seen += 1;
  });
  EXPECT_EQ(seen ? seen->value() : ctx.size() / 2, ctx.size() / 2);
}

TEST(Messages, OfLongVectorsLoadNoRankMuchMoreThanTwiceTheirSize) {
  Context ctx(MPI_COMM_WORLD);
  constexpr std::size_t length = 1 << 19;
  const auto vectors =
      one_per_partition(ctx, ctx.size(), false, [](int /*partition*/) { return Doubles(length, 1); });
  const Traffic traffic =
      traffic_of([&] { EXPECT_EQ(vectors.reduce(elementwise(std::plus{})).back(), ctx.size()); });
  EXPECT_LE(ctx.metrics().stages.back().bytes_sent, 2.3 * length * sizeof(double));
  EXPECT_LE(traffic.bytes_sent, length * sizeof(double) / 2) << "on one host, most go through shared memory";
  EXPECT_EQ(traffic.collectives, 0);
}

TEST(Metrics, DescribeEachLevel) {
  Context ctx(MPI_COMM_WORLD);
  ctx.range(0, 100, 100).tree_reduce(std::plus{}, {.depth = 3});
  const StageMetrics& stage = ctx.metrics().stages.back();
  std::vector<std::pair<int, int>> shape;
  std::uint64_t bytes = 0;
  for (const TreeLevelMetrics& level : stage.tree_levels) {
    shape.emplace_back(level.nodes, level.fan_in);
    bytes += level.bytes_sent;
  }
  EXPECT_EQ(shape, (std::vector<std::pair<int, int>>{{20, 5}, {4, 5}, {1, 4}}));
  EXPECT_EQ(bytes > 0, ctx.rank() > 0);
  EXPECT_GT(stage.tree_levels[0].seconds, 0);
}

}  // namespace
}  // namespace fanin::testing
