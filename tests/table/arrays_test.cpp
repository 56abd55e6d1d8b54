#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <fanin/fanin.hpp>
#include <numeric>

#include "support/support.hpp"

namespace fanin::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

template <class T>
void expect_round_trip(const Context& ctx, ColumnType type) {
  const std::vector<T> values{std::numeric_limits<T>::lowest(), 1, std::numeric_limits<T>::max()};
  const Table table = ctx.from_arrays({{"x", values, "kg"}});
  EXPECT_EQ(table.schema().front().type, type);
  EXPECT_EQ(table.collect_local().column<T>("x"), values);
  const CollectedTable groups = table.group_by("x", "count").order_by("x").collect();
  EXPECT_EQ(groups.column<T>("x"), values);
  EXPECT_EQ(groups.column<int>("count"), std::vector(3, ctx.size()));
  EXPECT_EQ(groups.schema().front().type, type);
  EXPECT_EQ(groups.schema().front().units, "kg");
}

TEST(Arrays, OfEveryNumberType) {
  const Context ctx(MPI_COMM_WORLD);
  expect_round_trip<std::int8_t>(ctx, ColumnType::int8);
  expect_round_trip<std::int16_t>(ctx, ColumnType::int16);
  expect_round_trip<std::int32_t>(ctx, ColumnType::int32);
  expect_round_trip<std::int64_t>(ctx, ColumnType::int64);
  expect_round_trip<std::uint8_t>(ctx, ColumnType::uint8);
  expect_round_trip<std::uint16_t>(ctx, ColumnType::uint16);
  expect_round_trip<std::uint32_t>(ctx, ColumnType::uint32);
  expect_round_trip<std::uint64_t>(ctx, ColumnType::uint64);
  expect_round_trip<float>(ctx, ColumnType::float32);
  expect_round_trip<double>(ctx, ColumnType::float64);
}

TEST(Arrays, OfText) {
  const Context ctx(MPI_COMM_WORLD);
  const std::vector<std::string> strings{"007", "", "NA"};
  const std::vector<std::string_view> views(strings.begin(), strings.end());
  const CollectedTable own =
      ctx.from_arrays({{"a", strings}, {"b", views}, {"c", Array::fixed_text("007 \0\0\0\0NA  ", 3, 4)}})
          .collect_local();
  for (const char* name : {"a", "b", "c"})
    EXPECT_THAT(own.column<std::optional<std::string>>(name), ElementsAre("007", std::nullopt, "NA"));
}

TEST(Arrays, NanIsMissingAndAFloatKeepsItsWidth) {
  const Context ctx(MPI_COMM_WORLD);
  const std::vector<float> values{25.3F, std::nanf(""), 0.1F};
  const Table table = ctx.from_arrays({{"t", values}});
  for (const Table& same :
       {table, table.order_by("t").limit(99), table.cache(), table.transform("t", "count"),
        table.join(table.group_by("t", {}).limit(9), {.on = "t", .how = "full"}).limit(99)}) {
    EXPECT_EQ(same.where("t==25.3").count(), static_cast<unsigned>(ctx.size()));
    EXPECT_EQ(same.where("text(t)==\"0.1\"").count(), static_cast<unsigned>(ctx.size()));
  }
  EXPECT_THAT(table.group_by({}, "n=count:t").collect().column<int>("n"), ElementsAre(2 * ctx.size()));
}

TEST(Arrays, StridedMembersAndComponents) {
  struct Particle {
    char tag;
    std::array<float, 3> position;
    double velocity[2];
    std::string name;
  };
  const Context ctx(MPI_COMM_WORLD);
  const std::vector<Particle> particles{{1, {1, 2, 3}, {4, 5}, "a"}, {2, {6, 7, 8}, {9, 10}, "b"}};
  const std::array flat{1, 2, 3, 4};
  Array by_columns = Array::matrix(flat.data(), 2, 2);
  std::swap(by_columns.row_stride, by_columns.component_stride);
  const Table table = ctx.from_arrays({{"tag", {particles, &Particle::tag}},
                                       {"P", {particles, &Particle::position}},
                                       {"V", {particles, &Particle::velocity}},
                                       {"name", {particles, &Particle::name}},
                                       {"C", Array::matrix(flat.data(), 2, 2)},
                                       {"F", by_columns},
                                       {"back", Array(&flat.back(), 2, -2 * std::ptrdiff_t{sizeof(int)})}});
  const CollectedTable own = table.collect_local();
  EXPECT_THAT(own.column<int>("tag"), ElementsAre(1, 2));
  EXPECT_THAT(own.column<int>("P[2]"), ElementsAre(3, 8));
  EXPECT_THAT(own.column<int>("V[1]"), ElementsAre(5, 10));
  EXPECT_THAT(own.column<std::string>("name"), ElementsAre("a", "b"));
  EXPECT_THAT(own.column<int>("C[1]"), ElementsAre(2, 4));
  EXPECT_THAT(own.column<int>("F[1]"), ElementsAre(3, 4));
  EXPECT_THAT(own.column<int>("back"), ElementsAre(4, 2));
  const CollectedTable means = table.group_by({}, {"mean:P", "v=mean:V@tag"}).collect();
  EXPECT_THAT(means.column<double>("mean_P[1]"), ElementsAre(4.5));
  EXPECT_THAT(means.column<double>("v[0]"), ElementsAre(22.0 / 3));
}

TEST(Arrays, AreNotCopiedUnlessTheTableIsCached) {
  const Context ctx(MPI_COMM_WORLD);
  std::vector<double> values{1};
  const Table table = ctx.from_arrays({{"x", values}});
  const Table cached = table.cache();
  EXPECT_EQ(cached.count(), static_cast<unsigned>(ctx.size()));
  values[0] = 2;
  EXPECT_THAT(table.collect_local().column<int>("x"), ElementsAre(2));
  EXPECT_THAT(cached.collect_local().column<int>("x"), ElementsAre(1));
}

template <class T>
void expect_no_read_past(const Context& ctx, char* end) {
  const std::span<T> values(reinterpret_cast<T*>(end) - 301, 301);
  std::iota(values.begin(), values.end(), 0);
  const Table table = ctx.from_arrays({{"x", values}});
  const Strings aggregates{"s=sum:x",  "max:x",    "var:x",          "corr:x:x",
                           "mean:x@x", "median:x", "sum:x*x-sqrt(x)"};
  for (const Strings& keys : {Strings(), Strings("x"), Strings("bin(x,7)"), Strings("x>5")}) {
    EXPECT_THAT(table.group_by(keys, aggregates).cache().group_by({}, "s=sum:s").collect().column<int>("s"),
                ElementsAre(45150 * ctx.size()));
  }
  EXPECT_EQ(table.where("x").order_by("x").limit(5).count(), 5U);
  EXPECT_THAT(table.stats().collect().column<int>("max"), ElementsAre(300));
}

TEST(Arrays, AreNotReadPastTheirEnd) {
  const Context ctx(MPI_COMM_WORLD);
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  auto* pages =
      static_cast<char*>(mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + page, page, PROT_NONE), 0);
  on_each_target([&] {
    expect_no_read_past<double>(ctx, pages + page);
    expect_no_read_past<std::int64_t>(ctx, pages + page);
  });
  munmap(pages, 2 * page);
}

TEST(Arrays, MustHaveOneLengthOnEachRank) {
  const Context ctx(MPI_COMM_WORLD);
  const std::vector<int> three(3);
  const std::vector<int> other(ctx.rank() + 1 == ctx.size() ? 2 : 3);
  EXPECT_THAT(error_of([&] {
                ctx.from_arrays({{"a", three}, {"b", other}}).count();
              }),
              HasSubstr("\"a\" has 3 rows, but \"b\" has 2"));
}

}  // namespace
}  // namespace fanin::testing
