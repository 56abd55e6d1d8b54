// What a table reads and computes, and which mistakes it finds before that.

#include <fanin/fanin.hpp>

#include "support/support.hpp"

namespace fanin::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Plans : public ::testing::Test {
 protected:
  Table read(const std::string& name, const std::string& text, const ReadOptions& options = {}) const {
    return ctx.read_table(write_file(folder / name, text), options);
  }

  /// Without the folder's name.
  std::string plan_of(const Table& table) const {
    std::string plan = table.explain();
    const std::string prefix = folder.string() + "/";
    while (plan.find(prefix) != std::string::npos) plan.erase(plan.find(prefix), prefix.size());
    return plan;
  }

  static std::vector<int> numbers(const Table& table, const std::string& column) {
    return table.collect().column<int>(column);
  }

  const Context ctx{MPI_COMM_WORLD, {.memory = 1 << 30}};
  const std::filesystem::path folder = shared_folder();
  const Table sales = read("sales.csv", "shop,item,price,note\nn,1,10,x\ns,2,20,y\nn,2,30,z\n");
  const Table shops = read("shops.csv", "shop,town,size\nn,Oslo,3\ns,Rome,4\n");
};

TEST_F(Plans, ATableCanBeReadTwice) {
  const Table totals = sales.group_by("shop", "total=sum:price").order_by("total");
  const auto rows = totals.rows<std::string, int>({"shop", "total"});
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_THAT(numbers(totals, "total"), ElementsAre(20, 40));
    EXPECT_THAT(rows.collect(), ElementsAre(std::tuple("s", 20), std::tuple("n", 40)));
  }
  EXPECT_THAT(numbers(sales.join(totals, {.on = "shop"}), "total"), ElementsAre(40, 20, 40));
}

TEST_F(Plans, OnlyNeededColumnsAreReadAndFiltersMoveDown) {
  const Table table = sales.let("unused", "note*2")
                          .join(shops, {.on = "shop", .how = "inner"})
                          .group_by({"town", "item"}, {"total=sum:price", "max:size"})
                          .order_by("total")
                          .select({"place=town", "item", "total"})
                          .where("place==\"Oslo\"")
                          .where("item>1")
                          .where("total>0");
  EXPECT_EQ(plan_of(table), R"(select place, item, total
  order_by total
    where total>0
      group_by town, item: total
        join (inner) on shop
          where item>1
            read sales.csv: item, shop, price
          where place=="Oslo"
            read shops.csv: town, shop
)");
  EXPECT_EQ(ctx.metrics().input_records, 0U);
  EXPECT_THAT(numbers(table, "total"), ElementsAre(30));
}

TEST_F(Plans, FiltersStayAboveWhatCountsRows) {
  EXPECT_THAT(numbers(sales.limit(2).where("price>10"), "price"), ElementsAre(20));
  EXPECT_THAT(numbers(sales.let("n", "row()").where("price>10"), "n"), ElementsAre(1, 2));
  EXPECT_THAT(numbers(sales.transform("shop", "count").where("price>10"), "count"), ElementsAre(1, 2));
  EXPECT_EQ(sales.group_by({}, "count").where("0").count(), 0U);
}

TEST_F(Plans, ATransformThatIsNotUsedIsNotRun) {
  const Table table = sales.transform({}, "sum:note").select("price");
  EXPECT_THAT(plan_of(table), Not(HasSubstr("transform")));
  EXPECT_THAT(numbers(table, "price"), ElementsAre(10, 20, 30));
  EXPECT_EQ(table.count(), 3U);
}

TEST_F(Plans, AnUnknownColumnIsAnErrorBeforeAnyRowIsRead) {
  for (const Table& input :
       {sales, sales.join(shops, {.on = "shop"}), sales.transform({}, "count").cache()}) {
    for (const Table& table : {input.let("a", "nope+1"), input.where("nope>1"), input.select("nope"),
                               input.order_by("nope:desc"), input.group_by("nope", "count"),
                               input.group_by("shop", "sum:nope"), input.transform("shop", "mean:price@nope"),
                               input.join(shops, {.on = "nope=shop"}), input.join(shops, {.on = "shop=nope"}),
                               input.union_with(input.let("nope", "1")), input.stats({.columns = "nope"})})
      EXPECT_THAT(error_of([&] { table.collect(); }), AllOf(HasSubstr("\"nope\""), Not(HasSubstr("--"))));
  }
  EXPECT_EQ(ctx.metrics().input_records, 0U);
}

TEST_F(Plans, ErrorsNameNoFlag) {
  const std::vector<std::function<void()>> mistakes{
      [&] { sales.join(shops).count(); },
      [&] { sales.join(shops, {.on = "shop", .how = "outer"}); },
      [&] { sales.join(shops, {.on = "note=shop"}).count(); },
      [&] { sales.join(sales, {.on = "shop", .how = "inner"}).collect(); },
      [&] { sales.let("a", "1+"); },
      [&] { sales.where("price=1"); },
      [&] { sales.group_by("shop", "total:price").count(); },
      [&] { sales.group_by("shop", "sum:price", {.weight = "price"}).collect(); },
      [&] { sales.order_by("shop").group_by({}, "sum:note").collect(); },
      [&] {
        sales.select({"shop", "shop"}).count();
      },
      [&] { sales.stats({.ignore = "nope"}).count(); },
      [&] { sales.save(folder / "shops.csv"); },
      [&] { sales.save(folder / "out.h5", {.pretty = true}); },
      [&] {
        sales.rows<int>({"item", "price"});
      },
  };
  for (const auto& mistake : mistakes)
    EXPECT_THAT(error_of(mistake), Not(::testing::AnyOf("(no error)", HasSubstr("--"))));
}

TEST_F(Plans, RanksThatDifferGetAnError) {
  if (world_size() == 1) GTEST_SKIP();
  const std::vector<int> values{1};
  const std::string own = world_rank() == 1 ? "2" : "1";
  const std::vector<std::function<Table(const Table&, const Context&)>> tables{
      [&](const Table& table, const Context& /*own*/) { return table.where("x>" + own); },
      [&](const Table& table, const Context& /*own*/) { return table.limit(std::stoi(own)); },
      [&](const Table& table, const Context& /*own*/) {
        return table.join(table.let("y", own), {.on = "x", .how = "semi"});
      },
      [&](const Table& table, const Context& /*own*/) {
        return table.kmeans({.clusters = 1}, table.let("x", own).limit(1));
      },
      [&](const Table& table, const Context& /*own*/) {
        return table.kmeans({.clusters = 1, .max_iterations = std::stoi(own)});
      },
      [&](const Table& /*table*/, const Context& context) {
        return context.from_arrays({{"x" + own, values}});
      },
  };
  for (const auto& make : tables) {
    const Context context(MPI_COMM_WORLD);
    EXPECT_THAT(error_of([&] {
                  make(context.from_arrays({{"x", values}}), context).count();
                }),
                HasSubstr("rank 1"));
  }
}

TEST_F(Plans, LongChainsOfOperations) {
  constexpr int length = 1000;
  Table fresh = sales.let("x0", "price");
  Table replaced = sales;
  Table filtered = sales;
  Table united = sales.limit(0).cache();
  const Table part = sales.cache();
  for (int i = 1; i <= length; ++i) {
    fresh = fresh.let("x" + std::to_string(i), "x" + std::to_string(i - 1) + "+1");
    replaced = replaced.let("price", "price+1");
    filtered = filtered.where("price*100>" + std::to_string(i));
    united = united.union_with(part);
  }
  EXPECT_THAT(numbers(fresh.select("x1000"), "x1000"), ElementsAre(1010, 1020, 1030));
  EXPECT_THAT(numbers(replaced.select("price"), "price"), ElementsAre(1010, 1020, 1030));
  EXPECT_THAT(numbers(filtered.select("price"), "price"), ElementsAre(20, 30));
  EXPECT_EQ(part.count(), 3U);
  EXPECT_THAT(numbers(united.group_by({}, "s=sum:price"), "s"), ElementsAre(60 * length));
}

TEST_F(Plans, ExpressionsThatOutgrowTheBudgetAreRefused) {
  const Context small(MPI_COMM_WORLD, {.memory = 4 << 20});
  Table table = small.read_table(folder / "sales.csv");
  for (int i = 0; i < 1000; ++i) table = table.let("price", "price+1");
  EXPECT_THAT(error_of([&] { table.collect(); }), HasSubstr("raise memory"));
}

TEST_F(Plans, AWordIsSetAsideInEveryStepButAfterACache) {
  const Table table = read("words.csv", "k,x\n1,1\n2,12kg\n3,3\n4,4\n", {.bad_rows = folder / "bad.csv"});
  const auto sum = [](const Table& rows) { return numbers(rows.group_by({}, "s=sum:x"), "s").front(); };
  EXPECT_EQ(sum(table.where("k>1")), 7);
  EXPECT_EQ(sum(table.where("k>1 and x>3")), 4);
  EXPECT_EQ(sum(table.order_by("k:desc")), 8);
  EXPECT_EQ(sum(table.order_by("x:desc").limit(2)), 7);
  EXPECT_EQ(sum(table.limit(2)), 4);
  EXPECT_THAT(numbers(table.transform({}, {"count", "s=sum:x"}).let("n", "row()*100+count*10+s"), "n"),
              ElementsAre(38, 138, 238));
  EXPECT_THAT(read_file(folder / "bad.csv"), HasSubstr("words.csv,3,"));
  EXPECT_THAT(error_of([&] { sum(table.cache()); }),
              HasSubstr("the cached table, column \"x\": \"12kg\" is not a number"));
}

}  // namespace
}  // namespace fanin::testing
