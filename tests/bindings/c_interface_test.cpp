// The errors of fanin.h, and what it does with wrong calls.

#include <array>
#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "fanin/fanin.h"
#include "support/support.hpp"

namespace fanin::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

template <class... Strings>
auto list(Strings... strings) {
  return std::array<const char*, sizeof...(Strings) + 1>{strings..., nullptr};
}

/// A handle that is freed at the end of the test.
template <class T, void (*free_handle)(T*)>
class Held {
 public:
  Held() = default;
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() { free_handle(handle_); }
  operator T*() const { return handle_; }
  T** place() {
    free_handle(std::exchange(handle_, nullptr));
    return &handle_;
  }

 private:
  T* handle_ = nullptr;
};
using HeldContext = Held<fanin_context, fanin_context_free>;
using HeldTable = Held<fanin_table, fanin_table_free>;
using HeldRows = Held<fanin_rows, fanin_rows_free>;

MATCHER_P2(Fails, status, words, "") {
  *result_listener << "with the message: " << fanin_last_error();
  return arg == status && std::string_view(fanin_last_error()).find(words) != std::string_view::npos;
}
auto refused(const char* words) { return Fails(FANIN_USAGE_ERROR, words); }

class CInterface : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(fanin_context_create(MPI_COMM_WORLD, list("memory=16M").data(), ctx.place()), FANIN_OK);
    ASSERT_EQ(fanin_from_arrays(ctx, &column, 1, table.place()), FANIN_OK);
  }
  void expect_usable() {
    std::int64_t count = 0;
    EXPECT_EQ(fanin_count(table, &count), FANIN_OK) << fanin_last_error();
    EXPECT_EQ(count, 3 * world_size());
  }

  std::array<double, 3> values{1, 300, 2.5};
  fanin_array column{"v", values.data(), 3, FANIN_FLOAT64};
  HeldContext ctx;
  HeldTable table;
  HeldTable result;
  HeldRows rows;
};

TEST_F(CInterface, EveryOperationRefusesNullHandlesAndLeavesNoResult) {
  const auto v = list("v");
  using Operation = std::function<fanin_status(const fanin_table*, fanin_table**)>;
  const std::vector<Operation> operations{
      [&](auto from, auto to) { return fanin_let(from, "w", "v", to); },
      [&](auto from, auto to) { return fanin_where(from, "v>1", to); },
      [&](auto from, auto to) { return fanin_select(from, v.data(), to); },
      [&](auto from, auto to) { return fanin_group_by(from, v.data(), nullptr, nullptr, to); },
      [&](auto from, auto to) { return fanin_transform(from, nullptr, list("count").data(), nullptr, to); },
      [&](auto from, auto to) { return fanin_join(from, table, list("on=v").data(), to); },
      [&](auto from, auto to) { return fanin_join(table, from, list("on=v").data(), to); },
      [&](auto from, auto to) { return fanin_order_by(from, v.data(), to); },
      [&](auto from, auto to) { return fanin_limit(from, 1, to); },
      [&](auto from, auto to) { return fanin_union_with(table, from, to); },
      [&](auto from, auto to) { return fanin_cache(from, to); },
      [&](auto from, auto to) { return fanin_stats(from, nullptr, to); },
      [&](auto from, auto to) { return fanin_logreg(from, list("label=v").data(), to); },
      [&](auto from, auto to) { return fanin_kmeans(from, nullptr, list("clusters=2").data(), to); }};
  for (const Operation& operation : operations) {
    fanin_table* stale = table;
    EXPECT_THAT(operation(nullptr, &stale), refused("table is NULL"));
    EXPECT_EQ(stale, nullptr);
    EXPECT_THAT(operation(table, nullptr), refused("the place for the result is NULL"));
    EXPECT_EQ(operation(table, result.place()), FANIN_OK) << fanin_last_error();
  }
}

TEST_F(CInterface, OtherCallsRefuseNull) {
  std::int64_t number = 0;
  fanin_column described{};
  for (const fanin_status status :
       {fanin_context_create(MPI_COMM_SELF, nullptr, nullptr), fanin_context_close(nullptr),
        fanin_read_table(nullptr, list("a").data(), nullptr, result.place()),
        fanin_from_arrays(ctx, nullptr, 1, result.place()), fanin_from_arrow(ctx, nullptr, result.place()),
        fanin_where(table, nullptr, result.place()), fanin_let(table, "w", nullptr, result.place()),
        fanin_save(table, nullptr, nullptr, nullptr), fanin_count(table, nullptr),
        fanin_count(nullptr, &number), fanin_collect(table, nullptr), fanin_schema(nullptr, rows.place()),
        fanin_explain(table, nullptr), fanin_to_arrow(table, nullptr, nullptr),
        fanin_rows_read(nullptr, &column), fanin_rows_column(nullptr, 0, &described),
        fanin_rows_text_width(nullptr, "v", &number),
        fanin_map_batches(table, nullptr, nullptr, &column, 1, nullptr, result.place()),
        fanin_tree_aggregate(table, nullptr, "", 0, nullptr, nullptr)}) {
    EXPECT_EQ(status, FANIN_USAGE_ERROR);
  }
  expect_usable();
}

TEST_F(CInterface, BadOptionsAreNamed) {
  HeldContext other;
  const auto create = [&](const char* option) {
    return fanin_context_create(MPI_COMM_WORLD, list(option).data(), other.place());
  };
  EXPECT_THAT(create("memory"), refused("is not name=value"));
  EXPECT_THAT(create("memroy=1G"), refused("there are memory, "));
  EXPECT_THAT(create("memory=much"), refused("much"));
  EXPECT_THAT(create("memory=1K"), refused("too small"));
  EXPECT_THAT(fanin_context_create(MPI_COMM_NULL, nullptr, other.place()), refused("MPI_COMM_NULL"));
  EXPECT_THAT(
      fanin_read_table(ctx, list("a").data(), list("skip=99999999999999999999").data(), result.place()),
      refused("skip"));
  EXPECT_THAT(fanin_group_by(table, list("v").data(), nullptr, list("sort=yes").data(), result.place()),
              refused("true or false"));
  EXPECT_THAT(fanin_limit(table, -1, result.place()), refused("negative"));
}

TEST_F(CInterface, AnErrorsRemedyCanBePassedAsItIsWritten) {
  const std::string path = write_file(shared_folder() / "t.csv", "v\n1\n2\n3\n4\n5\nlost\n");
  HeldTable sums;
  const auto sum = [&](const char* option) {
    EXPECT_EQ(fanin_read_table(ctx, list(path.c_str()).data(), list(option).data(), result.place()),
              FANIN_OK);
    EXPECT_EQ(fanin_group_by(result, nullptr, list("sum:v").data(), nullptr, sums.place()), FANIN_OK);
    return fanin_collect(sums, rows.place());
  };
  EXPECT_THAT(sum(nullptr), Fails(FANIN_INPUT_ERROR, "\"missing=lost\""));
  EXPECT_THAT(fanin_last_error(), HasSubstr("line 7"));
  EXPECT_GE(fanin_last_error_rank(), 0);
  EXPECT_EQ(sum("missing=lost"), FANIN_OK);
}

TEST_F(CInterface, BadArraysAreRefused) {
  const auto from = [&](const fanin_array& array) {
    return fanin_from_arrays(ctx, &array, 1, result.place());
  };
  EXPECT_THAT(from({nullptr, values.data(), 3, FANIN_FLOAT64}), refused("name is NULL"));
  EXPECT_THAT(from({"v", nullptr, 3, FANIN_FLOAT64}), refused("data is NULL"));
  EXPECT_THAT(from({"v", values.data(), -1, FANIN_FLOAT64}), refused("negative"));
  EXPECT_THAT(from({"v", values.data(), 3}), refused("no type"));
  EXPECT_THAT(from({"v", values.data(), 3, 99}), refused("no type"));
  EXPECT_THAT(from({"v", values.data(), 3, FANIN_TEXT}), refused("no width"));
  EXPECT_THAT(fanin_from_arrays(ctx, &column, 0, result.place()), refused("at least one column"));
  EXPECT_EQ(from({"v", nullptr, 0, FANIN_FLOAT64}), FANIN_OK);
}

TEST_F(CInterface, OneRanksMistakeInItsArraysFailsOnAll) {
  const bool last = world_rank() == world_size() - 1;
  const std::array arrays{column, fanin_array{"w", values.data(), last ? 2 : 3, FANIN_FLOAT64}};
  ASSERT_EQ(fanin_from_arrays(ctx, arrays.data(), 2, result.place()), FANIN_OK);
  EXPECT_THAT(fanin_collect(result, rows.place()), refused("\"w\" has 2"));
  EXPECT_EQ(fanin_last_error_rank(), world_size() - 1);
  expect_usable();
}

TEST_F(CInterface, OneRanksWrongArgumentToAnActionFailsOnAll) {
  const bool last = world_rank() == world_size() - 1;
  EXPECT_THAT(fanin_collect(table, last ? nullptr : rows.place()), refused("is NULL"));
}

TEST_F(CInterface, OneRanksWrongOptionToAReaderFailsOnAll) {
  const auto options = list(world_rank() == 0 ? "skip" : nullptr);
  const std::string path = write_file(shared_folder() / "t.csv", "v\n1\n");
  EXPECT_THAT(fanin_read_table(ctx, list(path.c_str()).data(), options.data(), result.place()),
              refused("name=value"));
}

TEST_F(CInterface, ReadingNeverOverflowsOrRoundsInSilence) {
  ASSERT_EQ(fanin_collect_local(table, rows.place()), FANIN_OK);
  std::array<std::int64_t, 3> room{};
  const auto read = [&](const fanin_array& into) { return fanin_rows_read(rows, &into); };
  EXPECT_THAT(read({"v", room.data(), 2, FANIN_FLOAT64}), refused("room for 2 rows"));
  EXPECT_THAT(read({"w", room.data(), 3, FANIN_FLOAT64}), Fails(FANIN_INPUT_ERROR, "\"w\""));
  EXPECT_THAT(read({"v", room.data(), 3, FANIN_STRINGS}), refused("is read as"));
  EXPECT_THAT(read({.name = "v", .data = room.data(), .rows = 3, .type = FANIN_BYTES, .width = 3}),
              refused("does not fit"));
  EXPECT_THAT(read({"v", room.data(), 3, FANIN_INT8}), Fails(FANIN_INPUT_ERROR, "300"));
  EXPECT_THAT(read({"v", room.data(), 3, FANIN_INT64}), Fails(FANIN_INPUT_ERROR, "2.5"));
  fanin_column described{};
  EXPECT_THAT(fanin_rows_column(rows, 1, &described), refused("no column 1"));

  values = {7, std::numeric_limits<double>::quiet_NaN(), 9};
  ASSERT_EQ(fanin_collect_local(table, rows.place()), FANIN_OK);
  EXPECT_THAT(read({"v", room.data(), 3, FANIN_INT64}), Fails(FANIN_INPUT_ERROR, "missing"));
  const std::int64_t fill = -1;
  EXPECT_EQ(read({.name = "v", .data = room.data(), .rows = 3, .type = FANIN_INT64, .fill = &fill}),
            FANIN_OK);
  EXPECT_THAT(room, ElementsAre(7, -1, 9));

  ASSERT_EQ(fanin_schema(table, rows.place()), FANIN_OK);
  EXPECT_THAT(read(column), refused("a schema has no values"));
}

TEST_F(CInterface, TablesOfTwoContextsDoNotMix) {
  HeldContext other;
  HeldTable foreign;
  ASSERT_EQ(fanin_context_create(MPI_COMM_SELF, nullptr, other.place()), FANIN_OK);
  ASSERT_EQ(fanin_from_arrays(other, &column, 1, foreign.place()), FANIN_OK);
  EXPECT_THAT(fanin_union_with(table, foreign, result.place()), refused("one context"));
  EXPECT_THAT(fanin_join(table, foreign, list("on=v").data(), result.place()), refused("one context"));
}

TEST_F(CInterface, HandlesAreFreedInAnyOrder) {
  ctx.place();
  expect_usable();
  ASSERT_EQ(fanin_collect_local(table, rows.place()), FANIN_OK);
  table.place();
  values = {};
  EXPECT_EQ(fanin_rows_read(rows, &column), FANIN_OK);
  EXPECT_THAT(values, ElementsAre(1, 300, 2.5));
}

TEST_F(CInterface, OwnedArraysAreReleasedOnceWithTheLastTable) {
  int releases = 0;
  const auto release = [](void* count) { ++*static_cast<int*>(count); };
  ASSERT_EQ(fanin_from_owned_arrays(ctx, &column, 1, release, &releases, table.place()), FANIN_OK);
  ASSERT_EQ(fanin_where(table, "v>1", result.place()), FANIN_OK);
  table.place();
  EXPECT_EQ(releases, 0);
  result.place();
  EXPECT_EQ(releases, 1);
  EXPECT_EQ(fanin_from_owned_arrays(nullptr, &column, 1, release, &releases, table.place()),
            FANIN_USAGE_ERROR);
  EXPECT_EQ(releases, 2);
}

TEST_F(CInterface, OneRankCancelsAll) {
  if (world_rank() == world_size() - 1) fanin_context_cancel(ctx);
  EXPECT_THAT(fanin_collect(table, rows.place()), Fails(FANIN_CANCELLED, "cancelled"));
  expect_usable();
}

TEST_F(CInterface, NoExceptionCrossesIt) {
  const fanin_mapper thrower = [](void*, ArrowArrayStream*, const fanin_array**, size_t*, const char**) {
    throw 42;  // NOLINT(hicpp-exception-baseclass)
  };
  ASSERT_EQ(fanin_map_batches(table, thrower, nullptr, &column, 1, nullptr, result.place()), FANIN_OK);
  EXPECT_THAT(fanin_collect(result, rows.place()), Fails(FANIN_FAILED, "not a std::exception"));
  expect_usable();
}

TEST_F(CInterface, AClosedContextRunsNothing) {
  EXPECT_EQ(fanin_context_close(ctx), FANIN_OK);
  EXPECT_EQ(fanin_context_close(ctx), FANIN_OK);
  EXPECT_THAT(fanin_collect(table, rows.place()), refused("closed"));
}

TEST_F(CInterface, ARankThatLeavesEarlyGivesTheOthersAnError) {
  if (world_size() == 1) GTEST_SKIP();
  EXPECT_THAT(world_rank() == 1 ? fanin_context_close(ctx) : fanin_collect(table, rows.place()),
              Fails(FANIN_FAILED, "diverged"));
}

TEST_F(CInterface, ARankThatAbandonsTheJobSaysWhy) {
  if (world_rank() == 0) {
    fanin_context_abandon(ctx, "the solver blew up");
  } else {
    EXPECT_THAT(fanin_collect(table, rows.place()), Fails(FANIN_FAILED, "the solver blew up"));
  }
  EXPECT_NE(fanin_collect(table, rows.place()), FANIN_OK);
}

}  // namespace
}  // namespace fanin::testing
