// Lines that are not data: comments, units, rules, totals and footers.
#include "reading.hpp"

namespace fanin::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class TextLayout : public TextInput {
 protected:
  const Strings both{"<a> 1", "<b> 2"};

  /// Wherever the text is cut.
  void expect_rows(const std::string& text, const Strings& expected, ReadOptions options = {},
                   io::Reading reading = io::Reading::number) {
    SCOPED_TRACE(text.substr(0, 200));
    const std::string path = write(text);
    for (const int partitions : {1, text.size() < 1000 ? static_cast<int>(text.size()) : 3}) {
      options.partitions = partitions;
      for (const Order order : {Order::forwards, Order::backwards}) {
        if (partitions == 1 && order == Order::backwards) continue;
        const auto read = [&] {
          EXPECT_EQ(rows({path}, {{"k", io::Reading::key}, {"v", reading}}, options, order), expected);
        };
        EXPECT_EQ(error_of(read), "(no error)");
      }
    }
  }

  /// The error of a job that needs no number.
  std::string refusal(const std::string& text, const ReadOptions& options = {}) {
    return error_of([&] { rows({write(text)}, {{"k", io::Reading::key}}, options); });
  }
};

TEST_F(TextLayout, AnyNumberOfCommentsMayStandAboveTheHeader) {
  for (const std::size_t lines : {150, 20'000}) {
    const std::string comments = repeated("##contig=<ID=chr1,length=1000>\r\n", lines);
    expect_rows(comments + "#k\tv\na\t1\nb\t2\n", both);
    EXPECT_THAT(error_of([&] { rows({write(comments + "k,v\na,1\nb,x\n")}, key_and_number); }),
                HasSubstr(fmt::format("line {},", lines + 3)));
    EXPECT_THAT(refusal(comments + "key,v\na,1\n"), HasSubstr(fmt::format("if line {} is not", lines + 1)));
    EXPECT_EQ(rows({write(comments + "#k\tq\tv\na\t.\t1\nb\t5\t2\n")}, {}).size(), 2U);
  }
  expect_rows("Title\n" + repeated("# remark\n", 3500) + "k,v\na,1\nb,2\n", both);
  expect_rows("# k v\n" + repeated("# remark\n", 3500) + "a 1\nb 2\n", both);
  EXPECT_EQ(rows({write(repeated("# a long remark, in a few words\n", 40'000) + "1 2\n3 4\n")}, {{"c2"}},
                 {.header = false}),
            (Strings{"2", "4"}));
}

TEST_F(TextLayout, ManyRowsThatStartWithAHashAreNotLost) {
  const std::string body = repeated("#ff0000,abcdefghijklmnopqrstuvwxyz,1\n", 20'000);
  EXPECT_EQ(rows({write(body)}, {}, {.header = false}).size(), 20'000U);
  EXPECT_EQ(rows({write("#,k,v\n" + body)}, key_and_number).size(), 20'000U);
  EXPECT_THAT(error_of([&] { rows({write("#id,k,v\n" + body)}, {}); }), HasSubstr("skip = 0"));
}

TEST_F(TextLayout, AMarkerOfCommentsHoldsEverywhere) {
  expect_rows("// k,v are \"below\n//\nk,v\na,1\n// c,3\n  // \"\nb,2\n// end", both, {.comment = "//"});
  expect_rows("% Model: x\n% k v\na 1\n% c 3\nb 2\n", both, {.comment = "%"});
  expect_rows("k,v\n#c,3\na,1\nb,2\n", both, {.comment = "#"});
  expect_rows("k,v\n/a,1\n\"//b\",2\n#c,3\n", {"</a> 1", "<//b> 2", "<#c> 3"}, {.comment = "//"});
  EXPECT_THAT(refusal("k,v\na,1\n# remark\nb,2\n"), HasSubstr("comment = \"#\""));
  EXPECT_THAT(error_of([&] { rows({write("% remark\n")}, {}, {.header = false, .comment = "%"}); }),
              HasSubstr("nothing but comments"));
}

TEST_F(TextLayout, UnitsAndRulesUnderTheHeaderArePassedOver) {
  for (const std::string text :
       {"k,v\n,kg\na,1\nb,2\n", "k,v\n-,[m/s]\na,1\nb,2\n", "k;v\r\nunit;\u00B0C\r\na;1\r\nb;2\r\n",
        "k,t,v,r\n,UTC,W m-2,1\na,2026-01-01T00:00:00Z,1,0.5\nb,2026-01-02T00:00:00Z,2,0.5\n",
        "k,v\n,Volts\n,Avg\na,1\nb,2\n", "k\tv\n15s\t10n\na\t1\nb\t2\n", "k v\n--- ----\na 1\nb 2\n",
        " k | v \n---+---\n a | 1\n b | 2\n", "| k | v |\n|:--|--:|\n| a | 1 |\n| b | 2 |\n",
        "k v\n[km]\na 1\nb 2\n", "k,v\n,%\n===,===\na,1\nb,2\n"}) {
    expect_rows(text, both);
  }
  EXPECT_EQ(rows({write("Report,\nk,v\n,kg\na,1\n")}, {}).size(), 1U);
  EXPECT_TRUE(io::find_table(runtime, {write("k,v\n,kg\na,1\n")}, {})->columns({}).back().numeric);
}

TEST_F(TextLayout, AFirstRowOfDataIsKept) {
  const auto any = io::Reading::any;
  expect_rows("k,v\na,kg\nb,g\n", {"<a> <kg>", "<b> <g>"}, {}, any);
  expect_rows("k,v\na,m\na,1\n", {"<a> <m>", "<a> 1"}, {}, any);
  expect_rows("k,v\na,absent\nb,1\n", {"<a> <absent>", "<b> 1"}, {}, any);
  expect_rows("k,v\n,12kg\nb,1\n", {"- <12kg>", "<b> 1"}, {}, any);
  expect_rows("k,v\nf00,1\n007,2\n", {"<f00> 1", "<007> 2"});
  expect_rows("k,v\n,NA\nb,1\n", {"- -", "<b> 1"});
  expect_rows("k,v\n--,--\nb,1\n", {"<--> -", "<b> 1"}, {.missing = {"--"}});
  expect_rows("k,v\n,kg\nb,1\n", {"- <kg>", "<b> 1"}, {.skip_after_header = 0}, any);
}

TEST_F(TextLayout, AFirstRowThatMayBeEitherIsNamed) {
  for (const std::string text : {"k,v\nalice,A\nbob,1\n", "k,v,w\nWho?,How old?,How tall?\na,1,2\n",
                                 "k,v\n,furlongs\na,1\n", "k,v\n,kg\n", "k\nm\n1\n"}) {
    EXPECT_THAT(refusal(text), AllOf(HasSubstr("line 2"), HasSubstr("skip_after_header = 1"))) << text;
  }
  expect_rows("k,v\n\"Who\nare you?\",Age\n\n,\na,1\nb,2\n", both, {.skip_after_header = 2});
  expect_rows("k,v\n" + repeated("remark\n", 20'000) + "a,1\nb,2\n", both,
              {.delimiter = ',', .skip = 0, .skip_after_header = 20'000});
}

TEST_F(TextLayout, EachFileIsJudgedByItself) {
  write("k,v\n,kg\na,1\nb,2\nTotal,3\n", "1.csv");
  write("k,v\nc,3\n", "2.csv");
  write("k,v\n,lb\nd,4\ne,5\nTotal,9\n", "3.csv");
  EXPECT_EQ(rows({folder}, key_and_number), (Strings{"<a> 1", "<b> 2", "<c> 3", "<d> 4", "<e> 5"}));
}

TEST_F(TextLayout, ALastRowThatSumsTheOthersIsPassedOver) {
  for (const std::string ending : {"Total,3", "TOTALS:,3.0\r\n\r\n", ",\n\"Grand Total\",3\n,\n,\n"})
    expect_rows("k,v\na,1\nb,2\n" + ending, both);
  expect_rows("k,v,mean\na,1,5\nb,2,7\nTotal,3,6\n", both);
  expect_rows("k,v\n" + repeated("abcdefghijklmnopqrstuvwxyz,1\n", 20'000) + "Total,20000\n",
              Strings(20'000, "<abcdefghijklmnopqrstuvwxyz> 1"));
}

TEST_F(TextLayout, ALastRowOfDataIsKept) {
  expect_rows("k,v\na,1\nb,2\nTotal,3\n", {"<a> 1", "<b> 2", "<Total> 3"}, {.skip_footer = 0});
  expect_rows("k,v\na,1\nb,2\nTotal,7\n", {"<a> 1", "<b> 2", "<Total> 7"});
  expect_rows("k,v\nTotal,1\nb,2\nTotal,3\n", {"<Total> 1", "<b> 2", "<Total> 3"});
  expect_rows("k,v\na,1\nb,2\nTotal,3\nc,4\n", {"<a> 1", "<b> 2", "<Total> 3", "<c> 4"});
  expect_rows("k,v\na,1\nb,2\n,3\n", {"<a> 1", "<b> 2", "- 3"});
  expect_rows("k,v\nTotal,3\n", {"<Total> 3"});
}

TEST_F(TextLayout, ALastRowThatMayHoldTotalsIsNamed) {
  for (const std::string text :
       {"k,v\na,33.3\nb,33.3\nc,33.3\nTotal,100\n", "k,v\na,1\nSubtotal,1\nb,2\nTotal,3\n",
        "k,v\na,1\nb,2\nc,3\nAll,6\n", "i,k,v\n0,a,1\n1,b,2\n2,c,3\n3,Total,6\n",
        "k,v\na,1\nb,2\nc,3\nTotal,\"1,234\"\n"}) {
    EXPECT_THAT(refusal(text), AllOf(HasSubstr("line 5"), HasSubstr("skip_footer = 1"))) << text;
  }
  EXPECT_THAT(refusal("k,v\na,1\nb,2\nc,3\nd,4\n,10\n"), HasSubstr("line 6"));
  EXPECT_THAT(refusal("k,v\na,1\nb,2\nTotal,3\n,\nSource: survey,\n\"Notes, in brief\",\n"),
              AllOf(HasSubstr("line 4"), HasSubstr("skip_footer = 3")));
  EXPECT_THAT(refusal("k,v\na,1\nb,2\n---,---\nTotal,3\n"), HasSubstr("skip_footer = 2"));
}

TEST_F(TextLayout, AFooterIsSkippedOnRequest) {
  const std::string text = "k,v\na,1\nb,2\n,\n(2 rows)\n\n\"Stray\" quote\r\n\"Another\n,\n";
  expect_rows(text, both, {.skip_footer = 3});
  expect_rows(text, {}, {.skip_footer = 100});
  expect_rows("k,v\na,1\nb,2\n" + repeated("abcdefghijklmnopqrstuvwxyz,1\n", 20'000), both,
              {.skip_footer = 20'000});
  EXPECT_THAT(refusal("k,v\na,1\nb,2\n(2 rows)\nDone\n"), HasSubstr("skip_footer = 2"));
  EXPECT_THAT(refusal("k,v\na,1\nb\nc,2\n"), ::testing::Not(HasSubstr("skip_footer")));
}

TEST_F(TextLayout, AShortHeaderIsRsOnlyWithItsRowNames) {
  expect_rows("\"k\",\"v\"\n\"Mazda RX4\",\"a\",1\n\"Fiat 128\",\"b\",2\n", both);
  for (const std::string text :
       {"day,k,v\n2026-01-01,a,1,3\n2026-01-02,b,2,4\n",
        "\"when\",\"k\"\n\"2026-01-01\",\"a\",1\n\"2026-01-02\",\"b\",2\n",
        "k\tv\nnorth\t1\t3\nsouth\t2\t4\n", "id k\n1 a 3\n2 b 4\n", "x k\n0.5 a 3\n0.7 b 4\n"}) {
    EXPECT_THAT(refusal(text), AllOf(HasSubstr("line 1: the header"), HasSubstr("row_names = true"))) << text;
  }
}

}  // namespace
}  // namespace fanin::testing
