// Healthy ranks get work without end here, so a test that finishes at all shows that they were stopped.

#include <set>

#include "dataset/pairs.hpp"

namespace fanin::testing {
namespace {

enum class Place {
  source,
  map,
  map_partitions,
  create,
  merge_value,
  merge_combiners,
  save,
  load,
  partitioner,
  for_each,
  tree_merge
};

/// Throws at one kind of place on one rank.
struct Fault {
  Place place;
  int rank;
  void at(Place here) const {
    if (here == place && rank == world_rank()) throw std::runtime_error("injected");
  }
};
Fault fault;

struct Fragile {
  Long number = 0;
  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    fault.at(Archive::is_saving::value ? Place::save : Place::load);
    archive& number;
  }
};

struct FragilePartitioner {
  int num_partitions() const { return world_size(); }
  int partition(Long key) const { return fault.at(Place::partitioner), static_cast<int>(key % world_size()); }
};

void run_fragile_job(const Context& ctx) {
  const bool before_shuffle =
      fault.place <= Place::merge_value || fault.place == Place::save || fault.place == Place::partitioner;
  const auto source = ctx.generate<Pair>(ctx.size(), [=](int index, auto& emit) {
    fault.at(Place::source);
    for (Long i = 0; i < 5000 || (before_shuffle && index != fault.rank); ++i) emit({i % 100, 1});
  });
  const auto combined =
      source.map([](Pair pair) { return fault.at(Place::map), pair; })
          .map_partitions<Pair>([](int /*index*/, auto& input, auto& emit) {
            for (const Pair& pair : input) fault.at(Place::map_partitions), emit(pair);
          })
          .combine_by_key([](Long value) { return fault.at(Place::create), Fragile{value}; },
                          [](Fragile& sum, Long value) { fault.at(Place::merge_value), sum.number += value; },
                          [](Fragile& sum, const Fragile& more) {
                            fault.at(Place::merge_combiners), sum.number += more.number;
                          },
                          FragilePartitioner());
  combined
      .flat_map<Long>([](const auto& /*item*/, auto& emit) {
        do emit(1);
        while (fault.place != Place::tree_merge && world_rank() != fault.rank);
      })
      .for_each([](Long /*one*/) { fault.at(Place::for_each); });
  ctx.range(0, 100, 4 * ctx.size()).tree_reduce([](Long a, Long b) {
    return fault.at(Place::tree_merge), a + b;
  });
}

TEST(Failure, AnywhereOnAnyRankIsTheSameErrorOnAll) {
  const Context ctx(MPI_COMM_WORLD);
  for (const int rank : std::set{0, ctx.size() / 2, ctx.size() - 1}) {
    for (int place = 0; place <= static_cast<int>(Place::tree_merge); ++place) {
      fault = {static_cast<Place>(place), rank};
      if (fault.place == Place::merge_combiners && ctx.size() == 1)
        continue;  // One rank has nothing to merge.
      const std::string message = error_of([&] { run_fragile_job(ctx); });
      EXPECT_THAT(message, ::testing::StartsWith("injected (rank " + std::to_string(rank) + ", in stage "))
          << place;
      EXPECT_EQ(ctx.broadcast(message), message);
    }
  }
}

TEST(Failure, LeavesDatasetsAndCountersUsable) {
  const Context ctx(MPI_COMM_WORLD);
  const auto seen = ctx.counter<Long>("seen");
  EXPECT_EQ(seen.name(), "seen");
  fault = {Place::map, ctx.size() - 1};
  const Pairs data = cycling_pairs(ctx, 7000, 10, 7).map([seen](Pair pair) {
    return seen += 1, fault.at(Place::map), pair;
  });
  const Pairs result = data.cache().sort_by_key().reduce_by_key(std::plus());
  EXPECT_THAT(error_of([&] { result.count(); }), HasSubstr("injected"));
  fault.rank = -1;
  EXPECT_THAT(error_of([&] { result.for_each([](Pair /*pair*/) { throw Error("later"); }); }),
              HasSubstr("later"));
  EXPECT_EQ(result.count(), 10);
  EXPECT_EQ(seen.value(), 7000);
}

TEST(Failure, CannotBeSwallowedByAnotherOperatorsFunction) {
  const Context ctx(MPI_COMM_WORLD);
  const auto fail = [](Long number) {
    return number == 3000 ? throw std::runtime_error("injected") : number;
  };
  const auto forgiving_source = ctx.generate<Long>(1, [](int /*index*/, auto& emit) {
    for (Long i = 0; i < 9000; ++i) {
      try {
        emit(i);
      } catch (...) {  // NOLINT(bugprone-empty-catch)
      }
    }
  });
  EXPECT_THAT(error_of([&] { forgiving_source.for_each(fail); }), HasSubstr("injected"));
  const auto forgiving_reader =
      ctx.range(0, 9000, 1).map(fail).map_partitions<Long>([](int /*index*/, auto& input, auto& emit) {
        try {
          for (const Long number : input) emit(number);
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        }
      });
  EXPECT_THAT(error_of([&] { forgiving_reader.count(); }), HasSubstr("injected"));
}

TEST(Failure, AZeroOfTooNarrowATypeLosesNothingInSilence) {
  const Context ctx(MPI_COMM_WORLD);
  EXPECT_EQ(ctx.range(0, 5).aggregate(0, std::plus(), std::plus()), 10);
  EXPECT_THAT(error_of([&] { ctx.range(0, 100'000, 1).aggregate(0, std::plus(), std::plus()); }),
              HasSubstr("0L"));
  const auto halves = ctx.parallelize<std::pair<int, double>>({{1, 0.5}});
  EXPECT_THAT(error_of([&] { halves.aggregate_by_key(0, std::plus(), std::plus()).count(); }),
              HasSubstr("0.0"));
  const auto add = [](auto sum, double value) { return std::pair(sum.first + value, sum.second + 1); };
  const auto left = [](auto sum, auto /*more*/) { return sum; };
  EXPECT_THAT(error_of([&] { halves.values().aggregate(std::pair(0, 0), add, left); }), HasSubstr("0.0"));
}

TEST(Failure, OneRankCanCancelAll) {
  const Context ctx(MPI_COMM_WORLD);
  const auto endless = ctx.range(0, Long{1} << 60, ctx.size());
  EXPECT_THAT(
      error_of([&] { endless.for_each([&](Long number) { number == 5000 ? ctx.cancel() : void(); }); }),
      HasSubstr("cancelled"));
  EXPECT_EQ(ctx.range(0, 10).count(), 10);
}

TEST(Failure, AnActionInsideAnActionIsRefused) {
  const Context ctx(MPI_COMM_WORLD);
  const auto numbers = ctx.range(0, 1, 1);
  EXPECT_THAT(error_of([&] { numbers.for_each([&](Long /*number*/) { numbers.count(); }); }),
              HasSubstr("count is collective"));
}

TEST(Failure, AnotherContextInsideAnActionIsRefusedUnlessItHasOneRank) {
  const Context ctx(MPI_COMM_WORLD);
  const auto numbers = ctx.range(0, 1, 1);
  EXPECT_EQ(numbers.map([](Long /*number*/) { return Context(MPI_COMM_SELF).range(0, 7).count(); }).first(),
            7);
  if (ctx.size() == 1) return;
  const auto others = Context(MPI_COMM_WORLD).range(0, 7);
  EXPECT_THAT(error_of([&] { numbers.for_each([&](Long /*number*/) { others.count(); }); }),
              HasSubstr("count is collective"));
  EXPECT_THAT(
      error_of([&] { numbers.for_each([](Long /*number*/) { const Context inner(MPI_COMM_WORLD); }); }),
      HasSubstr("making a Context is collective"));
  EXPECT_EQ(others.count(), 7);
}

TEST(Divergence, NamesTheRanksAndTheirOperations) {
  if (world_size() == 1) GTEST_SKIP() << "one rank cannot diverge";
  const Context ctx(MPI_COMM_WORLD);
  const auto numbers = ctx.range(0, 10);
  if (ctx.rank() == 0) numbers.map(std::negate()).explain();  // Local, and so allowed.
  EXPECT_EQ(numbers.map(std::negate()).count(), 10);
  const std::string others = ctx.size() == 2 ? "rank 1" : "ranks 1-" + std::to_string(ctx.size() - 1);
  EXPECT_THAT(error_of([&] { ctx.rank() == 0 ? void(numbers.count()) : void(numbers.collect()); }),
              HasSubstr("rank 0 reached count; " + others + " reached collect"));
  EXPECT_THAT(error_of([&] { numbers.count(); }), HasSubstr("diverged"));

  const Context fresh(MPI_COMM_WORLD);
  EXPECT_THAT(error_of([&] { fresh.range(0, 10 + (ctx.rank() == 1)).count(); }),
              HasSubstr("rank 1 reached count of another dataset"));
}

}  // namespace
}  // namespace fanin::testing
