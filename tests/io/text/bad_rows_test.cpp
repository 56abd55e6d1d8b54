#include "reading.hpp"

namespace fanin::testing {
namespace {

using ::testing::HasSubstr;

class BadRows : public TextInput {
 protected:
  /// Ends an action, and gives the line and the text of each row in the list.
  Strings listed() {
    runtime.comm.collectively("the end", [&] { runtime.bad_rows.at(list)->complete(); });
    // Another context, to which the list is an input like any other.
    detail::Runtime other(MPI_COMM_WORLD, {});
    const auto source = io::find_table(other, {list}, {})->open({{"line"}, {"row", io::Reading::key}});
    return gather(*source, Order::forwards, [&](int partition, Strings& out) {
      source->read(partition, [&](const io::Batch& batch) {
        for (std::size_t row = 0; row < batch.rows; ++row)
          out.push_back(shown(batch.columns[0][row]) + " " + shown(batch.columns[1][row]));
      });
    });
  }

  const std::string list = folder / "bad.csv";
};

TEST_F(BadRows, AreTheSameWhereverTheFileIsCut) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Dice dice(seed);
    const std::string line_end = dice.pick({"\n", "\r\n", "\r"});
    std::string text = "k,v" + line_end + "a,1" + line_end;
    Strings good{"<a> 1"};
    Strings bad;
    const std::size_t lines = seed < 5 ? 30 : 6000;
    for (std::size_t line = 3; line < lines; ++line) {
      if (dice.one_in(3)) {
        const std::string row = dice.pick({"a", "a,1,2", "k,v", "a,12kg", "\"a\"b,1", "\"stray,1"});
        bad.push_back(fmt::format("{} <{}>", line, row));
        text += row + line_end;
      } else if (dice.one_in(3)) {
        // A rank that starts inside this row sees another row.
        text += fmt::format("\"x{0}decoy,7{0}y\",{1}{0}", line_end, line);
        good.push_back(fmt::format("<x{0}decoy,7{0}y> {1}", line_end, line));
        line += 2;
      } else {
        text += dice.one_in(5) ? line_end : "b,2" + line_end;
        if (text.ends_with("b,2" + line_end)) good.emplace_back("<b> 2");
      }
    }
    const std::string path = write(text);
    for (const int partitions : {1, 7, 100}) {
      const Order order = seed % 2 == 0 ? Order::forwards : Order::backwards;
      ASSERT_EQ(rows({path}, key_and_number, {.partitions = partitions, .skip = 0, .bad_rows = list}, order),
                good)
          << text;
      ASSERT_EQ(listed(), bad) << partitions << text;
      EXPECT_EQ(runtime.bad_rows.at(list)->rows, bad.size());
    }
  }
}

TEST_F(BadRows, AreListedOnceHoweverOftenTheyAreRead) {
  const std::string path = write("k,v,w\na,1,1\nb,x,2\nc\nd,4,y\ne,x,y\n");
  const ReadOptions options{.partitions = 4, .bad_rows = list};
  EXPECT_EQ(rows({path}, {}, options).size(), 4U);
  EXPECT_EQ(rows({path}, {}, options).size(), 4U);
  EXPECT_EQ(listed(), Strings{"4 <c>"});
  EXPECT_EQ(rows({path}, {{"v", io::Reading::number}}, options), (Strings{"1", "4"}));
  EXPECT_EQ(rows({path}, {{"w", io::Reading::number}}, options), (Strings{"1", "2"}));
  EXPECT_EQ(rows({write("z,y\n1,2\n3\n", "other.csv")}, {{"z"}}, options), Strings{"1"});
  EXPECT_EQ(listed(), (Strings{"3 <b,x,2>", "4 <c>", "5 <d,4,y>", "6 <e,x,y>", "3 <3>"}));
}

TEST_F(BadRows, AreAllListedAfterAReadThatStoppedHalfWay) {
  const auto source = io::find_table(runtime, {write("k,v\na,1\nb\nc,3\nd\ne,5\n")}, {.bad_rows = list})
                          ->open(key_and_number);
  const auto read = [&](int partition, Strings& /*out*/) {
    source->read(partition, [](const io::Batch& batch) {
      if (batch.columns[0].texts[0] == "c") throw Error("enough");
    });
  };
  EXPECT_THAT(error_of([&] { gather(*source, Order::forwards, read); }), HasSubstr("enough"));
  EXPECT_FALSE(std::filesystem::exists(list));
  EXPECT_EQ(listed(), (Strings{"3 <b>", "5 <d>"}));
}

TEST_F(BadRows, ReplaceNoOtherFileUnasked) {
  write("precious\n", "bad.csv");
  const std::string path = write("k,v\na,1\n");
  EXPECT_THAT(error_of([&] { rows({path}, {}, {.bad_rows = list}); }), HasSubstr("overwrite"));
  rows({path}, {}, {.bad_rows = list, .overwrite = true});
  EXPECT_EQ(listed(), Strings());
}

}  // namespace
}  // namespace fanin::testing
