#include "io/names.hpp"
#include "io/text/number.hpp"
#include "io/text/window.hpp"
#include "reading.hpp"

namespace fanin::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Quotes = ReadOptions::Quotes;
using namespace std::string_literals;

TEST(Cells, AreNumbersMissingOrText) {
  const std::vector<std::pair<std::string, Strings>> spellings{
      {"-", {"", " ", "NA", "n/a", "#N/A", "NaN", "-nan", "Null"}},
      {"7", {"7", "+7", "007", " 7 ", "0000000000000000000000000000000000000000007"}},
      {"0.5f", {".5", "+.5", "5e-1", "5D-1", "0.05d+01", "0.50000000000000000000001"}},
      {"2.5e-101f", {"2.5-101", "2.5000-101", "0.25000-100", ".25000-100"}},
      {"-1.5e+100f", {"-1.500+100"}},
      {"-2.5f", {"-2.5", "\u22122.5"}},
      {"-0f", {"-0.0", "-1e-999"}},
      {"-inff", {"-inf", "-Infinity"}},
      {"-9223372036854775808", {"-9223372036854775808"}},
      {"9223372036854775808w", {"9223372036854775808"}},
      {"-170141183460469231731687303715884105728w", {"-170141183460469231731687303715884105728"}}};
  for (const auto& [value, cells] : spellings) {
    for (const std::string& cell : cells) EXPECT_EQ(shown(io::parse_cell(cell)), value) << cell;
  }
  for (const std::string cell : {"-",         ".",
                                 "+-1",       "--1",
                                 "1e",        "1D",
                                 "0x10",      "1,5",
                                 "1 2",       "12kg",
                                 "1e999",     "2026-01",
                                 "10-20",     "10-200",
                                 "2.5-10",    "0.5-100",
                                 "1.5-250",   "12.5-101",
                                 "0.05-101",  "2.5-099",
                                 "2.5-1001",  "2.5-999",
                                 "2.5e1-101", "2.500+309",
                                 "None",      "170141183460469231731687303715884105728"}) {
    EXPECT_EQ(shown(io::parse_cell(cell)), "<" + cell + ">");
  }
}

TEST(Cells, ThatHoldAValueAreNeverAdvisedAway) {
  for (const std::string cell :
       {"$1.5", "\u20AC3",   "True",         "no",     "00:00:00", "1-02:03:04", "1T",
        "512M", "12kg",      "5%",           "<0.5",   "(5)",      "2026-01-05", "0x10",
        "1/2",  "UNLIMITED", "\uFF11\uFF10", "\u00BD", "1,234",    "1e999"}) {
    EXPECT_THAT(io::why_not_a_number(cell), ::testing::Not(HasSubstr("missing"))) << cell;
  }
  for (const std::string cell : {"?", "-", "***", "None", "n.d.", "#DIV/0!", "1.#QNAN"})
    EXPECT_THAT(io::why_not_a_number(cell), HasSubstr(detail::setting("missing", cell)));
  EXPECT_THAT(io::why_not_a_number("1T"), HasSubstr("bytes"));
  EXPECT_THAT(io::why_not_a_number("00:00:00"), HasSubstr("seconds"));
}

TEST(Names, MatchExactlyOrElseIgnoringCase) {
  const Strings names{"Mass", "T", "t", "id", "id", "xY", "Xy"};
  const std::map<std::string, std::vector<std::size_t>> expected{
      {"Mass", {0}}, {"MASS", {0}}, {"t", {2}}, {"T", {1}}, {"id", {3, 4}}, {"xy", {5, 6}}, {"Mas", {}}};
  const io::NameIndex index(names);
  for (const auto& [wanted, candidates] : expected) {
    EXPECT_EQ(io::match_name(names, wanted).candidates, candidates) << wanted;
    EXPECT_EQ(index.match(wanted).candidates, candidates) << wanted;
  }
}

TEST_F(TextInput, ABatchAndAColumnSayHowTheirCellsAreRead) {
  const std::string path = write("k;v\na;1,5\nb;-999,0\nc;?\nd;True\ne;1.5\nf;NA\ng;1e20\n");
  const auto table = io::find_table(
      runtime, {path}, {.decimal_comma = true, .missing = {"-999", "?", "100000000000000000000"}});
  const io::CellFormat format = table->columns({}).back().format;
  const auto source = table->open({{"v", io::Reading::key}, {"v", io::Reading::any}});
  const Strings cells = gather(*source, Order::forwards, [&](int partition, Strings& out) {
    source->read(partition, [&](const io::Batch& batch) {
      EXPECT_EQ(batch.origin.cell_format(), format);
      for (std::size_t row = 0; row < batch.rows; ++row) {
        out.push_back(shown(format.parse(batch.columns[0].texts[row])));
        EXPECT_EQ(out.back(), shown(batch.columns[1][row]));
      }
    });
  });
  EXPECT_THAT(cells, ElementsAre("1.5f", "-", "-", "<True>", "<1.5>", "-", "-"));
}

TEST_F(TextInput, TruthValuesAreNumbersOnlyWhereNumbersAreWanted) {
  EXPECT_THAT(
      rows({write("k,v\na,True\nb,FALSE\n")}, {{"v", io::Reading::number}, {"v", io::Reading::key}, {"v"}}),
      ElementsAre("1 <True> <True>", "0 <FALSE> <FALSE>"));
}

TEST_F(TextInput, TablesAreReadAsPeopleSaveThem) {
  struct Case {
    std::string text;
    Strings rows{"<a> 1", "<b> 2"};
    ReadOptions options;
  };
  const std::vector<Case> cases{
      {"\xEF\xBB\xBF\"v\",\"k\"\r\n1,a\r\n2,b"},
      {"k;v\ra;1\r\r  \rb;2\r;\r;\r"},
      {"K , V \na, 1\n \"b\" , 2\n"},
      {"k,K,v\na,x,1\nb,y,2\n"},
      {"Sales, by k\n\nsep=|\nk|v\na|1\nb|2\n"},
      {"\"Unclosed title\nk,v\na,1\nb,2\n"},
      {"Report,,\n,,\nk,v,\na,1,\nb,2,\n"},
      {"k,v\na,1,\nb,2,\n"},
      {"k,v,\na,1\nb,2\n"},
      {"#k  v\n#a = \"1\n  a   1\n  # again\n\tb \t2  \n"},
      {"# k v\na,1\n#c,3\nb,2\n"},
      {"# k v\nk v\na 1\nb 2\n"},
      {"\"k\" \"v\"\n\"1\" \"a\" 1\n\"2\" \"b\" 2\n"},
      {"k\tv\n1\ta\t1\n2\tb\t2\n"},
      {"k\tv\nr1\ta\t1\nr2\tb\t2\n", {"<a> 1", "<b> 2"}, {.row_names = true}},
      {"k\tmemo\tv\na\t\"opens\t1\nb\tcloses\"\t2\n"},
      {"k\tmemo\tv\na\t\"x\ny\"\t1\nb\t\t2\n", {"<a> 1", "<b> 2"}, {.quotes = Quotes::csv}},
      {"k,v\n\"a,1\n\"b\",2\n", {"<\"a> 1", "<\"b\"> 2"}, {.quotes = Quotes::none}},
      {"k:v\na:1\nb:2\n", {"<a> 1", "<b> 2"}, {.delimiter = ':'}},
      {"# v k\n# k v\na 1\nb 2\n", {"<a> 1", "<b> 2"}, {.skip = 1}},
      {repeated("title\n", 5000) + "k,v\na,1\nb,2\n", {"<a> 1", "<b> 2"}, {.skip = 5000}},
      {"k;v\na;1,5\nb;2,25e1\n", {"<a> 1.5f", "<b> 22.5f"}, {.decimal_comma = true}},
      {"k,v\n***,***\n-999,-999.0\n", {"<***> -", "<-999> -"}, {.missing = {"***", "-999"}}},
      {"k,v\n#f00,1\n007,NA\nNA,\n,3\n", {"<#f00> 1", "<007> -", "<NA> -", "- 3"}},
      {"#,k,v\n1,a,1\n#2,b,2\n"},
      {"k,v\n5\" nail,1\n\" \"\"x\"\"\r\n\",2\n", {"<5\" nail> 1", "< \"x\"\r\n> 2"}},
      {"k,v\n,\n , \na,1\n,\n", {"- -", "- -", "<a> 1"}},
      {"k,v\na\0b,1\n"s, {"<a\0b> 1"s}},
      {"k,v\n", {}},
  };
  for (Case test : cases) {
    const std::string path = write(test.text);
    for (const int partitions : {1, 50}) {
      test.options.partitions = partitions;
      EXPECT_EQ(
          error_of([&] { EXPECT_EQ(rows({path}, key_and_number, test.options), test.rows) << test.text; }),
          "(no error)");
    }
  }
}

TEST_F(TextInput, FaultsAreNamedWithTheirPlaceAndCure) {
  struct Case {
    std::string text;
    Strings message;
    ReadOptions options;
  };
  const std::string good = "k,v\n" + repeated("\"x\ny\",1\r\n", 150);
  const std::vector<Case> cases{
      {good + "a,12kg\n", {"input.csv, line 302, column \"v\": \"12kg\" is not a number"}},
      {good + "a,$(x)\n", {"missing = \"$(x)\""}},
      {good + "a,1,234\nb,2\n", {"line 302", "3 fields", "\"234\" follows column \"v\"", "thousands"}},
      {good + "a\nb,2\n", {"line 302", "ends before column \"v\""}},
      {good + "k,v\nb,2\n", {"line 302", "header is repeated"}},
      {good + "\"k\",\"v\"\nb,2\n", {"line 302", "header is repeated"}},
      {good + "\"a,1\n" + repeated("b,2\n", 50),
       {"line 302, column \"k\"", "never closed", "quotes = \"none\""}},
      {good + "\"a,1\n" + good.substr(4), {"line 302, column \"k\"", "quotes = \"none\""}},
      {good + "\"a\"b,1\n", {"line 302, column \"k\"", "quotes = \"none\""}},
      {"k,v\nname,weight\na,1\n", {"line 2", "units", "skip_after_header = 1"}},
      {"k;v\na;1,5\n", {"line 2", "decimal_comma = true"}},
      {"k;v\na;1.500\n", {"line 2", "decimal_comma = true"}, {.decimal_comma = true}},
      {"k,v\na,\"1,234,567\"\n", {"thousands"}},
      {"k,v\na,1,5\na,2,5\n", {"3 fields", "decimal comma"}},
      {"k,v\na," + repeated("9", 40), {"128 bits"}},
      {"key,value\na,1\n", {"no column \"k\"", "\"key\", \"value\""}},
      {"key,v\nk,1\nb,2\n", {"no column \"k\"", "\"key\", \"v\""}},
      {"k,v,v\na,1,2\n", {"column 2", "column 3"}},
      {"# v k\n# k v\n1 2\n", {"line 1", "line 2", "skip = 0 or skip = 1"}},
      {"k,v" + repeated(",x", 100'000) + "\n", {"limit of 100000"}},
      {"\xFF\xFEk\0,\0v\0\n\0"s, {"UTF-16"}},
      {repeated("k\0,\0v\0\n\0"s, 9), {"UTF-16"}},
      {"PK\x03\x04", {"workbook"}},
      {"\x93NUMPY\x01\0v\0{'descr': '<f8'}"s, {"NumPy"}},
      {"SIMPLE  =                    T / conforms", {"FITS"}},
      {"BZh11AY&SY", {"bzip2"}},
      {"GRIB\0\0\0\x02"s, {"GRIB"}},
      {"k.csv" + std::string(252, '\0') + "ustar", {"tar archive"}},
      {"{\"k\": \"a\", \"v\": 1}\n", {"JSON"}},
      {"GRIB,x\na,1\n", {"no column"}},
      {"k,v\n", {"comment"}, {.comment = " #"}},
      {" \n\n", {"is empty"}},
      {"k,v\n", {"from 1 to 1048576, not 0"}, {.partitions = 0}},
      {"k,v\n", {"delimiter"}, {.delimiter = '"'}},
  };
  for (const Case& test : cases) {
    const std::string path = write(test.text);
    for (const int partitions : {1, 23}) {
      ReadOptions options = test.options;
      options.partitions = options.partitions.value_or(partitions);
      const std::string message = error_of([&] { rows({path}, key_and_number, options, Order::backwards); });
      for (const std::string& part : test.message) EXPECT_THAT(message, HasSubstr(part));
    }
  }
}

TEST_F(TextInput, AZarrStoreIsNamed) {
  write("{}", ".zgroup");
  EXPECT_THAT(error_of([&] { rows({folder}, {}); }), HasSubstr("is a Zarr store"));
}

TEST_F(TextInput, ARepeatedHeaderIsFoundAmongKeys) {
  for (const std::string again : {"k,v\n", "\xEF\xBB\xBFk,v\r\n"}) {
    const std::string path = write("k,v\n" + repeated("k,vv\n", 300) + again + repeated("a,1\n", 300));
    EXPECT_THAT(error_of([&] { rows({path}, {}, {.skip = 0}); }),
                HasSubstr("line 302: the header is repeated"));
  }
}

TEST_F(TextInput, WithoutNamesTheHeaderIsToldByShapeOrRefused) {
  const std::vector<std::pair<std::string, std::size_t>> counts{
      {"k,v\na,1\nb,2\n", 2},       {"k,v\na,x\nb,y\n", 2},
      {"Title\n\nk;v\na,b;1\n", 1}, {"Report,,\n,,\nk,v,w\na,1,2\n", 1},
      {"# x y\n1 2\n3 4\n", 2},     {"# From: here\nk v\na 1\n", 1},
      {",v\n0,a\n1,b\n", 2},        {"v\n1\n\n \n2\n", 2},
      {"name\nAl\nBo Li\nCy\n", 3}, {"s1 s2\nr1 1 2\nr2 3 4\n", 2},
      {"c,n\n#f00,1\n#0f0,2\n", 2}, {"k,v\n", 0}};
  for (const auto& [text, count] : counts) {
    EXPECT_EQ(error_of([&, &text = text, count = count] {
                EXPECT_EQ(rows({write(text)}, {}).size(), count) << text;
              }),
              "(no error)");
  }
  for (const std::string text : {"1,2\n3,4\n", "1\n2\n", "# a b\n# c d\n1 2\n", "k,v\na,x\nb,y,z\nc,w\nd,u\n",
                                 "name\nAl\nCy\nBo Li\n", "k,v\na,b,c\nd,e,f\n"}) {
    EXPECT_THAT(error_of([&] { rows({write(text)}, {}); }), HasSubstr("skip")) << text;
  }
}

TEST_F(TextInput, OneColumnOrNoHeader) {
  EXPECT_THAT(rows({write("full name\nAl Li\n\n\"\"\nBo Wu\n")}, {{"full name"}}),
              ElementsAre("<Al Li>", "-", "<Bo Wu>"));
  EXPECT_THAT(rows({write("v\n1,5\n2,5\n")}, {{"v"}}, {.decimal_comma = true}), ElementsAre("1.5f", "2.5f"));
  EXPECT_THAT(error_of([&] {
                rows({write("v\n1,5\n2,5\n")}, {{"v", io::Reading::number}});
              }),
              HasSubstr("decimal_comma = true"));
  EXPECT_THAT(
      rows({write("# note\n1 a\n2 b\n")}, {{"c2"}, {"c1"}, {"c1", io::Reading::key}}, {.header = false}),
      ElementsAre("<a> 1 <1>", "<b> 2 <2>"));
}

TEST_F(TextInput, FilesAreMatchedByColumnName) {
  write("k,v\na,1\n", "1.csv");
  write("", "2.csv");
  write("Title\nV;x;K\n2;;b\n", "3.csv");
  write("k,v\nc,3", "4.csv");
  EXPECT_THAT(rows({folder}, key_and_number), ElementsAre("<a> 1", "<b> 2", "<c> 3"));
  write("k,w\nd,4\n", "5.csv");
  EXPECT_THAT(error_of([&] { rows({folder}, key_and_number); }), HasSubstr("5.csv has no column \"v\""));
}

TEST_F(TextInput, ColumnsAndTheLayoutAreDescribed) {
  const auto table = io::find_table(runtime, {write("Title\nk;v\na;NA\nb;1.5\n")}, {});
  const auto columns = table->columns({});
  ASSERT_EQ(columns.size(), 2U);
  EXPECT_TRUE(columns[0].name == "k" && !columns[0].numeric && columns[1].name == "v" && columns[1].numeric);
  EXPECT_THAT(table->describe(), AllOf(HasSubstr("line 2"), HasSubstr("semicolons")));
}

TEST_F(TextInput, NamesFromAGuessedHeaderDoNotConfirmIt) {
  const auto table = io::find_table(runtime, {write("1,2\n3,4\n")}, {});
  const std::string name = table->columns({}).front().name;
  EXPECT_THAT(error_of([&] { table->open({{name}}); }), HasSubstr("header = false"));
}

TEST_F(TextInput, RecordsMayBeLongButNotPassTheLimit) {
  const std::string memo = repeated("decoy,1\n", 300'000);
  EXPECT_THAT(rows({write("k,memo,v\na,\"" + memo + "\",1\nb,,2\n")}, key_and_number, {.partitions = 4},
                   Order::backwards),
              ElementsAre("<a> 1", "<b> 2"));
  const std::string path = write("k,v\na,1\n\"" + repeated("decoy,1\n", io::text::record_limit / 8 + 1000));
  EXPECT_THAT(error_of([&] { rows({path}, key_and_number, {.partitions = 2}); }),
              AllOf(HasSubstr("line 3"), HasSubstr("16 MiB"), HasSubstr("never closed")));
  const std::string line = write("a\n" + repeated("a word, ", io::text::record_limit / 8 + 1000));
  EXPECT_THAT(error_of([&] { lines({line}, {.partitions = 2}); }),
              AllOf(HasSubstr("line 2"), HasSubstr("16 MiB")));
}

}  // namespace
}  // namespace fanin::testing
