#include <bit>
#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <random>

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
      EXPECT_TRUE(vectors.tree_aggregate(Doubles(), elementwise(lopsided), elementwise(lopsided),
                                         {.depth = depth}) == expected);
      EXPECT_TRUE(vectors.tree_aggregate(zero, [](Doubles& into, Doubles first) { into = std::move(first); },
                                         elementwise(lopsided), {.depth = depth}) ==
                  merged_as_documented<Doubles>(made_by(partitions, make), depth, whole, zero))
          << partitions;
    }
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

TEST(Messages, FollowThePlanOfEachDepth) {
  Context ctx(MPI_COMM_WORLD);
  // For 7 partitions, the first partitions of the two sides of each merge.
  using Merges = std::vector<std::pair<int, int>>;
  const std::map<int, Merges> plans{{1, {{0, 1}, {2, 3}, {4, 5}, {0, 2}, {4, 6}, {0, 4}}},
                                    {2, {{0, 1}, {0, 2}, {3, 4}, {5, 6}, {3, 5}, {0, 3}}},
                                    {3, {{0, 1}, {2, 3}, {4, 5}, {4, 6}, {0, 2}, {0, 4}}}};
  const auto numbers = ctx.range(0, 7, 7);
  const auto owner = [&](int partition) { return detail::node_of(numbers)->placement().owner(partition); };
  for (const auto& [depth, merges] : plans) {
    std::vector<int> expected;
    for (const auto& [left, right] : merges) {
      if (owner(right) == ctx.rank() && owner(left) != ctx.rank()) expected.push_back(owner(left));
    }
    const Traffic traffic =
        traffic_of([&, depth = depth] { EXPECT_EQ(numbers.tree_reduce(std::plus{}, {.depth = depth}), 21); });
    EXPECT_EQ(traffic.sent_up_to, expected) << "depth " << depth;
    EXPECT_EQ(traffic.collectives, 0);
  }
}

TEST(Messages, OfLongVectorsLoadNoRankMuchMoreThanTwiceTheirSize) {
  Context ctx(MPI_COMM_WORLD);
  constexpr std::size_t length = 1 << 19;
  const auto vectors =
      one_per_partition(ctx, ctx.size(), false, [](int /*partition*/) { return Doubles(length, 1); });
  const Traffic traffic =
      traffic_of([&] { EXPECT_EQ(vectors.reduce(elementwise(std::plus{})).back(), ctx.size()); });
  EXPECT_LE(traffic.bytes_sent, 2.3 * length * sizeof(double));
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
