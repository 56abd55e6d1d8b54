// Each way in which a join or a transform can run, against the plain model.

#include "twins.hpp"

namespace fanin::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Too many to broadcast with the least memory.
constexpr std::size_t many_rows = 9000;

/// Each rank computes the whole model, so many ranks try only the kinds that need the most.
std::vector<std::string> kinds_to_try() {
  return world_size() <= 3 ? join_kinds : std::vector<std::string>{"lookup", "full"};
}

/// `left` joined on its words with `right`. A lookup gets the rows that have a partner, and one for each.
Twins joined_on_words(Sources& sources, Twins left, Twins right, const std::string& how) {
  if (how == "lookup") {
    std::set<Cell> words;
    std::erase_if(right.plain.rows,
                  [&](const Row& row) { return is_missing(row[2]) || !words.insert(row[2]).second; });
    std::erase_if(left.plain.rows, [&](const Row& row) { return !words.contains(row[2]); });
    left = sources.from_either(left.plain);
    right = sources.from_either(right.plain);
  }
  left.join(right, {2}, {2}, how);
  return left;
}

TEST(Joins, ASmallSideIsBroadcastAndTwoLargeOnesAreShuffled) {
  for (const std::string& how : kinds_to_try()) {
    for (const std::size_t right_rows : {std::size_t{200}, 2 * many_rows}) {
      SCOPED_TRACE(how + " with " + std::to_string(right_rows));
      const Context ctx(MPI_COMM_WORLD, {.memory = least_memory});
      Sources sources(ctx, 1);
      const Twins left = sources.from_csv(sources.random_rows(many_rows, right_rows, 40));
      joined_on_words(sources, left, sources.from_arrays(sources.random_rows(right_rows, right_rows, 40)),
                      how)
          .check();
      EXPECT_EQ(has_run(ctx, "join"), right_rows > 200 || how == "full");
    }
  }
}

TEST(Joins, AnInnerJoinHoldsItsSmallerSide) {
  const Context ctx(MPI_COMM_WORLD, {.memory = least_memory});
  Sources sources(ctx, 2);
  Twins small = sources.from_csv(sources.random_rows(300, 200));
  small.join(sources.from_csv(sources.random_rows(many_rows, 400)), {1, 2}, {1, 2}, "inner");
  small.check();
  small.select({6, 2, 4});
  small.check();
  EXPECT_FALSE(has_run(ctx, "join"));
}

TEST(Joins, AShuffledTransformKeepsTheOrder) {
  const Context ctx(MPI_COMM_WORLD, {.memory = least_memory});
  Sources sources(ctx, 3);
  Twins twins = sources.from_csv(sources.random_rows(2 * many_rows, many_rows, 200));
  twins.transform({1, 2}, {{"sum", 3, "total"}, {"max", 2, "last"}});
  twins.number_rows("n");
  twins.check();
  EXPECT_TRUE(has_run(ctx, "join"));
}

TEST(Joins, OneGiantKeyOnEitherSide) {
  for (const std::string& how : kinds_to_try()) {
    for (const bool on_the_left : {false, true}) {
      SCOPED_TRACE(how + (on_the_left ? " left" : " right"));
      const Context ctx(MPI_COMM_WORLD, {.memory = least_memory});
      Sources sources(ctx, 4);
      PlainTable giant = sources.random_rows(many_rows, many_rows);
      PlainTable other = sources.random_rows(many_rows, 20 * many_rows);
      giant.columns.push_back({"ballast", true});
      for (std::size_t i = 0; i < many_rows; ++i) {
        giant.rows[i].emplace_back(Sources::word(5 * i, 400));
        if (i % 10 != 0) giant.rows[i][2] = "giant";
      }
      other.rows[5][2] = other.rows[many_rows - 1][2] = "giant";
      const Twins one = sources.from_arrays(giant);
      const Twins two = sources.from_arrays(other);
      (on_the_left ? joined_on_words(sources, one, two, how) : joined_on_words(sources, two, one, how))
          .check();
      EXPECT_TRUE(has_run(ctx, "join") || (how == "lookup" && !on_the_left));
    }
  }
}

Table csv_table(const Context& ctx, const std::string& text, const ReadOptions& options = {}) {
  return ctx.read_table(write_file(shared_folder() / "in.csv", text), options);
}

std::vector<std::string> texts(const Table& table, const std::string& column) {
  return table.order_by(column).collect().column<std::string>(column);
}

TEST(Joins, ALookupNamesAKeyWithoutExactlyOnePartner) {
  const Context ctx(MPI_COMM_WORLD);
  const Table left = csv_table(ctx, "k,x\na,1\nb,2\n");
  const auto failure = [&](const std::string& right) {
    return error_of([&] { left.join(csv_table(ctx, right), {.on = "k"}).count(); });
  };
  EXPECT_THAT(failure("k,y\na,1\n"),
              AllOf(HasSubstr("line 3"), HasSubstr("k = \"b\" has no partner"), HasSubstr("how = ")));
  EXPECT_THAT(failure("k,y\na,1\nb,2\na,3\n"), HasSubstr("k = \"a\" has more than one partner"));
  EXPECT_EQ(failure("k,y\na,1\nb,2\nc,3\nc,4\n"), "(no error)");
}

TEST(Joins, AKeyOfOneNameIsOneColumnAndOtherSharedNamesAreErrors) {
  const Context ctx(MPI_COMM_WORLD);
  const Table left = csv_table(ctx, "k,x\n1,10\n2,20\n");
  const std::vector<float> keys = ctx.rank() == 0 ? std::vector{2.0F, 2.5F} : std::vector<float>();
  const Table right = ctx.from_arrays({{"k", keys}, {"x", keys}});
  const Table full = left.join(right, {.on = "k", .how = "full"});
  EXPECT_THAT(texts(full.select("k"), "k"), ElementsAre("1", "2", "2.5"));
  for (const Table& table : {full, full.where("x>1"), full.order_by("k"), full.group_by("k", "sum:x")})
    EXPECT_THAT(error_of([&] { table.collect(); }), AllOf(HasSubstr("\"x\""), HasSubstr("prefix")));
  EXPECT_THAT(texts(left.join(right, {.on = "k", .how = "inner", .name = "r"}).let("y", "x+r.x"), "y"),
              ElementsAre("22"));
}

TEST(Joins, NumbersThatWereComputedFromCellsFindTheirCells) {
  const Context ctx(MPI_COMM_WORLD);
  const Table left = csv_table(ctx, "a,b,c\n5,7,word\n6,7.0,7\n");
  const Table names = csv_table(ctx, "n,name\n7,seven\n8,eight\n");
  const std::vector<int> sevens(ctx.rank() == 0 ? 1 : 0, 7);
  const Table mixed =
      left.join(ctx.from_arrays({{"stored", sevens}}), {.on = "b=stored"}).let("m", "if(a>5,b,stored)");
  for (const Table& table : {left.group_by({}, "m=max:b"), left.transform({}, "m=min:b"),
                             left.let("m", "max(a,b)"), left.where("a>5").group_by({}, "m=max:c"), mixed})
    EXPECT_THAT(texts(table.join(names, {.on = "m=n"}).group_by("name", {}), "name"), ElementsAre("seven"));
  EXPECT_EQ(mixed.group_by("m", "count").count(), 1U);
  EXPECT_EQ(left.group_by({}, "n=max:b").union_with(names.select("n")).group_by("n", "count").count(), 2U);
}

TEST(Joins, KeysWithDifferentDecimalPointsAreNumbers) {
  const Context ctx(MPI_COMM_WORLD);
  const Table commas = csv_table(ctx, "k;x\n1,5;1\n2;2\n", {.decimal_comma = true});
  const Table points = csv_table(ctx, "k,y\n1.5,a\n2.0,b\n");
  EXPECT_THAT(texts(commas.join(points, {.on = "k"}), "y"), ElementsAre("a", "b"));
  EXPECT_THAT(texts(points.join(commas, {.on = "k", .how = "full"}), "k"), ElementsAre("1.5", "2"));
}

TEST(Joins, AWordInARowThatIsDroppedDoesNoHarm) {
  const Context ctx(MPI_COMM_WORLD);
  const Table values = csv_table(ctx, "code,value\nh,170\ne,brown\nh,150\n");
  const Table kinds = csv_table(ctx, "code,kind,scale\nh,number,2\ne,colour,none\n");
  const auto sum = [](const Table& table, const std::string& of) {
    return table.group_by({}, "s=sum:" + of).collect().column<int>("s").front();
  };
  const Table both = values.join(kinds, {.on = "code", .how = "inner"});
  EXPECT_EQ(sum(both.where("kind==\"number\" and value>160"), "value*scale"), 340);
  EXPECT_EQ(sum(values.join(kinds.where("kind==\"number\""), {.on = "code", .how = "semi"}), "value"), 320);
  EXPECT_EQ(sum(values.where("code==\"h\"").join(kinds, {.on = "code"}), "scale"), 4);
  EXPECT_THAT(error_of([&] { sum(both, "value"); }), HasSubstr("\"brown\" is not a number"));
}

}  // namespace
}  // namespace fanin::testing
