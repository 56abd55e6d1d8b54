#include "twins.hpp"

namespace fanin::testing {
namespace {

using ::testing::ElementsAreArray;

TEST(Orders, RowsThatOutgrowTheBudgetAreSortedInRuns) {
  const Context ctx(MPI_COMM_WORLD, {.memory = least_memory});
  Sources sources(ctx, 1);
  const Twins source = sources.from_csv(sources.random_rows(1000 * world_size(), 50, 30'000));
  for (const std::size_t limit : {SIZE_MAX, source.plain.rows.size() / 2}) {
    const std::uint64_t runs_before = ctx.metrics().sorted_runs;
    Twins twins = source;
    twins.order_by({{1, true}, {2, false}});
    if (limit != SIZE_MAX) twins.limit(limit);
    twins.check();
    EXPECT_GT(total(ctx.metrics().sorted_runs - runs_before), 0U);
  }
  EXPECT_GT(total(ctx.metrics().disk_bytes_spilled), 0U);
}

TEST(Orders, ALimitKeepsTheBestAmongTies) {
  const Context ctx(MPI_COMM_WORLD, {.memory = least_memory});
  Sources sources(ctx, 2);
  const PlainTable plain = sources.random_rows(6000, 4);
  for (const Twins& source : {sources.from_csv(plain), sources.from_arrays(plain)}) {
    for (const std::size_t column : {1, 2}) {
      for (const bool descending : {false, true}) {
        Twins twins = source;
        twins.order_by({{column, descending}});
        twins.limit(std::array{1, 50, 900}[sources.below(3)]);
        twins.select({3, column});
        twins.check();
      }
    }
  }
}

TEST(Orders, ALimitSeesWordsAndMarkersThatComeLate) {
  const Context ctx(MPI_COMM_WORLD);
  std::string csv = "x,y\n";
  for (int i = 0; i < 40'000; ++i) csv += std::to_string(i % 20'000) + ",0\n";
  csv += "word,0\nNA,1\n,2\n1e9,0\n-2.5,0\n1G,0\n7,0\n";
  const Table table = ctx.read_table(write_file(shared_folder() / "in.csv", csv), {.partitions = 5});
  const auto first = [&](const char* order) {
    return table.order_by(order).limit(5).collect().column<std::string>("x");
  };
  EXPECT_THAT(first("x"), ElementsAreArray({"NA", "", "-2.5", "0", "0"}));
  EXPECT_THAT(first("x:desc"), ElementsAreArray({"word", "1G", "1e9", "19999", "19999"}));
}

TEST(Orders, ALimitStopsReading) {
  const Context ctx(MPI_COMM_WORLD);
  constexpr std::size_t rows = 200'000;
  std::string csv = "x\n";
  for (std::size_t i = 0; i < rows; ++i) csv += std::to_string(i) + "\n";
  const Table table =
      ctx.read_table(write_file(shared_folder() / "in.csv", csv + "too,wide\n1\n"), {.partitions = 70});
  EXPECT_THAT(table.where("x%2==1").limit(3).collect().column<int>("x"), ElementsAreArray({1, 3, 5}));
  EXPECT_LT(total(ctx.metrics().input_records), rows / 8);
  EXPECT_THAT(error_of([&] { table.limit(rows + 1).count(); }), ::testing::HasSubstr("line 200002"));
}

}  // namespace
}  // namespace fanin::testing
