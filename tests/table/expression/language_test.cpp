#include <cmath>
#include <limits>

#include "memory_table.hpp"
#include "support/support.hpp"

namespace fanin::testing {
namespace {

using io::Reading;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAre;

const MemoryFile sample{
    .columns = {{"n", {-7L, 0L, 7L, {}}},
                {"x", {0.3, -0.05, 2.5, {}}},
                {"s", {"1.batch", "größe", "007", {}}},
                {"mixed", {1L, "12kg", 2.5, {}}},
                {"odd `name", {1L, 2L, 3L, 4L}},
                {"v[1]", {10L, 20L, 30L, 40L}}},
    .attributes = {{"/Header/BoxSize", 100.0}, {"/Code", "swift"}},
};

std::string values_of(const std::string& expression, const std::vector<MemoryFile>& files = {sample}) {
  return derived_rows(files, {.lets = {"y=" + expression}}, {{"y"}});
}

std::string failure_of(const std::string& expression, const std::vector<MemoryFile>& files = {sample}) {
  return error_of([&] { values_of(expression, files); });
}

struct Example {
  const char* expression;
  const char* expected;
};

TEST(Language, Constants) {
  for (const auto& [expression, expected] : std::initializer_list<Example>{
           {"1+2*3", "7"},
           {" ( 1 + 2 ) *\n3 ", "9"},
           {"8-3-2", "3"},
           {"2^3^2", "512"},
           {"-2^2", "-4"},
           {"2^-1", "0.5"},
           {"6/3", "2.0"},
           {"1/0", "inf"},
           {"0/0", "_"},
           {"7%0", "_"},
           {"-7.5%2", "0.5"},
           {".5+1.+1e1", "11.5"},
           {"2^64+1", "18446744073709551617"},
           {"(2^64+1)-2^64", "1"},
           {"(-2^63)%-1", "0"},
           {"9007199254740993>9007199254740992.0", "1"},
           {"not 1==2 and 1<=1 or 0", "1"},
           {"cos(pi)", "-1.0"},
           {"degrees(atan2(1,0))+hypot(3,4)+log10(100)+log(exp(0))", "97.0"},
           {"round(2.5)+round(3.5)+floor(-0.5)+ceil(0.5)+trunc(1.9)", "7"},
           {"floor(1e30)", "1e+30"},
           {"sqrt(-1)^0", "_"},
           {"\"a\"\"b\"", "'a\"b'"},
           {"\"B\"<\"a\"", "1"},
           {"number(\"007\")+length(text(12.5))", "11"},
           {"file()", "'t'"},
           {"attr(\"/Header/BoxSize\")/2", "50.0"},
           {"attr(\"/Code\")==\"swift\"", "1"},
       }) {
    EXPECT_EQ(values_of(expression, {{.columns = {{"one", {1L}}}, .attributes = sample.attributes}}),
              expected)
        << expression;
  }
}

TEST(Language, Columns) {
  for (const auto& [expression, expected] : std::initializer_list<Example>{
           {"n%3", "2 0 1 _"},
           {"abs(n)*sign(x)", "7 0 7 _"},
           {"max(n,x)", "0.3 0 7 _"},
           {"`odd ``name`+v[1]+`v`[1]", "21 42 63 84"},
           {"n>0 or v[1]==40", "0 0 1 1"},
           {"n>=0 and v[1]<40", "0 1 1 0"},
           {"not n>0", "1 1 0 _"},
           {"if(missing(x),0,x)", "0.3 -0.05 2.5 0"},
           {"if(n<0,\"low\",s)", "'low' 'größe' '007' _"},
           {"if(n==0,0,mixed*2)", "2 0 5.0 _"},
           {"n!=0 and mixed>2", "0 0 1 _"},
           {"n==0 or mixed>2", "0 1 1 _"},
           {"mixed==x", "0 0 1 _"},
           {"s==\"\"", "0 0 0 1"},
           {"contains(s,\".\")+2*starts_with(s,\"gr\")+4*ends_with(s,\"7\")", "1 2 4 _"},
           {"substr(s,3,2)", "'ba' 'öß' '7' _"},
           {"substr(s,5)", "'tch' 'e' _ _"},
           {"bin(x,0.1)", "0.3 -0.1 2.5 _"},
           {"bin(x,2)", "0 -2 2 _"},
           {"bin(n,5e0)", "-10 0 5 _"},
           {"bin(n*10^20+1,1000)", "-700000000000000000000 0 700000000000000000000 _"},
           {"bin(x*1e31,7e29)", "2.8e+30 -7e+29 2.45e+31 _"},
           {"bin(1/(x-x),0.5)", "inf inf inf _"},
           {"bin(x,1e-300)", "0.3 -0.05 2.5 _"},
       }) {
    EXPECT_EQ(values_of(expression), expected) << expression;
  }
}

TEST(Language, EveryMultipleOfAWidthIsAnEdgeAndTheDoubleBelowIsNot) {
  for (const auto& [digits, exponent] :
       {std::pair{1L, -1}, {7L, -2}, {25L, -28}, {3L, 33}, {5L, 2}, {2L, 20}, {123456789012345678L, -17}}) {
    const auto multiple = [&, digits = digits, exponent = exponent](int k) {
      return io::as_text(io::Int128{digits} * k) + "e" + std::to_string(exponent);
    };
    MemoryFile file;
    std::string expected;
    for (int k = -600; k < 600; ++k) {
      const double edge = std::stod(multiple(k));
      const double before = std::stod(multiple(k - 1));
      file.columns["x"].insert(file.columns["x"].end(), {edge, std::nextafter(edge, -1e300),
                                                         std::lerp(before, edge, (k + 600.5) / 1200)});
      expected += " " + cell_text(edge) + " " + cell_text(before) + " " + cell_text(before);
    }
    testing::on_each_target([&] {
      EXPECT_EQ(" " + values_of("1.0*bin(x," + multiple(1) + ")", {file}), expected) << multiple(1);
    });
  }
}

TEST(Language, MistakesHaveACaretAndNeedNoTable) {
  struct Mistake {
    std::string where;
    std::size_t at;
    const char* words;
  };
  for (const auto& [where, at, words] : std::initializer_list<Mistake>{
           {"", 0, "expected a value"},
           {"x + ", 4, "expected a value"},
           {"(x", 2, "expected ')'"},
           {"f(x,)", 4, "expected a value"},
           {"x = 1", 2, "write =="},
           {"x**2", 1, "write ^"},
           {"a>1 && b", 4, "write and"},
           {"0<x<5", 3, "join comparisons"},
           {"s=='a'", 3, "double quotes"},
           {"s==\"a", 3, "quotes closed"},
           {"2x", 1, "expected an operator"},
           {"größe + and", 8, "expected a value"},
           {"1+sqr(x)", 2, "no function \"sqr\""},
           {"substr(s)", 0, "2 or 3 arguments, not 1"},
           {"1+\"a\"", 2, "this is text"},
           {"if(x,1,\"a\")", 7, "this is text"},
           {"file()", 0, "a condition is needed"},
           {"year(1)", 5, "a date"},
           {"attr(s)", 0, "a path"},
           {"bin(x,0)", 6, "width"},
           {"bin(x,-1)", 6, "width"},
           {"bin(x,0.1234567890123456789)", 6, "18 digits"},
       }) {
    try {
      table::derive(nullptr, {.wheres = {where}});
      ADD_FAILURE() << where;
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), Error::Kind::usage);
      EXPECT_THAT(error.what(), AllOf(StartsWith("where: "), HasSubstr(words),
                                      EndsWith("\n  " + where + "\n  " + std::string(at, ' ') + "^")));
    }
  }
  EXPECT_THAT(error_of([] { table::derive(nullptr, {.lets = {"x==1"}}); }), HasSubstr("NAME=EXPRESSION"));
  EXPECT_THAT(error_of([] { table::derive(nullptr, {.lets = {"a=1", "a=2"}}); }), HasSubstr("already"));
}

TEST(Language, SizeIsLimited) {
  EXPECT_THAT(failure_of(std::string(100'000, '(')),
              AllOf(HasSubstr("nested more than 100"), ::testing::SizeIs(::testing::Lt(300))));
  std::string sum = "n";
  for (int i = 0; i < 499; ++i) sum += "+n";
  EXPECT_EQ(values_of(sum), "-3500 0 3500 _");
  EXPECT_THAT(failure_of(sum + "+n"), HasSubstr("more than 1000 terms"));
}

TEST(Language, Names) {
  EXPECT_EQ(failure_of("1+nope"),
            "let: there is no column \"nope\"; there are \"mixed\", \"n\", \"odd `name\", \"s\", \"v[1]\", "
            "\"x\"\n  y=1+nope\n      ^");
  EXPECT_EQ(derived_rows({sample}, {{"n=n*2", "Twice=n*2"}, {"n>0"}}, {{"n"}, {"N"}, {"twice"}}), "14,14,28");
  const MemoryFile diversity{.columns = {{"pi", {1L}}}};
  EXPECT_THAT(failure_of("pi", {diversity}), HasSubstr("write `pi` for the column"));
  EXPECT_EQ(values_of("`pi`+floor(pi())", {diversity}), "4");
}

TEST(Language, FaultsNameThePlaceAndTheValue) {
  for (const auto& [expression, expected] : std::initializer_list<Example>{
           {"v[1]^27", "t, row 2, let \"y=v[1]^27\": 30 ^ 27: the whole number needs more than 128 bits"},
           {"if(n<0,0,mixed)", "t, row 1, column \"mixed\": \"12kg\" is not a number"},
           {"missing(number(s))",
            "t, row 0, let \"y=missing(number(s))\": number(\"1.batch\"): not a number"},
           {"contains(n,\"7\")", "t, row 0, column \"n\": -7 is a number, not text"},
           {"mixed<x", "t, row 1, let \"y=mixed<x\": \"12kg\" < -0.05: a number and text have no order"},
           {"substr(s,0,1)", "t, row 0, let \"y=substr(s,0,1)\": substr(\"1.batch\", 0, 1): the start"},
       }) {
    EXPECT_THAT(failure_of(expression), StartsWith(expected));
  }
  EXPECT_THAT(failure_of("attr(\"/None\")"), HasSubstr("no such attribute"));
  EXPECT_THAT(failure_of("attr(\"/Code\")+1"), HasSubstr("\"swift\" is not a number"));
  EXPECT_EQ(values_of("if(1,2,attr(\"/None\"))"), "2 2 2 2");
}

TEST(Derive, DroppedRowsRaiseNothingAndTheRestKeepTheirPlaces) {
  EXPECT_EQ(derived_rows({sample}, {{"y=mixed*2"}, {"n!=0", "y>2"}}, {{"y"}, {"mixed", Reading::number}}),
            "5.0,2.5");
  EXPECT_THAT(error_of([] {
                derived_rows({sample}, {{"y=v[1]^27"}, {"v[1]>10", "v[1]>30"}}, {{"y"}});
              }),
              StartsWith("t, row 3,"));

  const auto table =
      table::derive(std::make_unique<MemoryTable>(std::vector{sample}), {.wheres = {"n>=0", "x>0"}});
  std::string place;
  table->open({})->read(0, [&](const io::Batch& batch) { place = batch.origin.locate(batch.rows - 1); });
  EXPECT_EQ(place, "t, row 2");
}

TEST(Derive, FileAndAttributesFollowTheFile) {
  const MemoryFile second{"u", {{"n", {1L}}}, {{"/Header/BoxSize", 3L}}};
  EXPECT_EQ(derived_rows({sample, second}, {{"f=file()", "y=n*attr(\"/Header/BoxSize\")"}, {"n>0"}},
                         {{"f"}, {"y"}}),
            "'t',700.0 'u',3");
}

TEST(Derive, ReadsOnlyWhatIsUsedAsItIsUsed) {
  auto owner = std::make_unique<MemoryTable>(std::vector{sample});
  const MemoryTable& memory = *owner;
  const auto table = table::derive(std::move(owner), {{"unused=mixed", "alias=s", "y=x+x", "t=substr(s,1)"}});
  const auto source =
      table->open({{"alias", Reading::key}, {"y", Reading::number}, {"bin(n,2)", Reading::key}});
  std::vector<std::pair<std::string, Reading>> asked(memory.requests.size());
  std::ranges::transform(memory.requests, asked.begin(),
                         [](const auto& r) { return std::pair(r.name, r.reading); });
  using ::testing::Pair;
  EXPECT_THAT(asked,
              ElementsAre(Pair("s", Reading::key), Pair("x", Reading::number), Pair("n", Reading::number)));
  EXPECT_THAT(memory.hints,
              AllOf(::testing::IsSupersetOf({"s", "x", "n"}), ::testing::Not(::testing::Contains("alias"))));

  std::vector<std::string> numeric;
  for (const io::ColumnInfo& column : table->columns({})) {
    if (column.numeric) numeric.push_back(column.name);
  }
  EXPECT_THAT(numeric, UnorderedElementsAre("mixed", "n", "odd `name", "v[1]", "x", "unused", "y"));
}

TEST(Derive, BinsByName) {
  EXPECT_EQ(derived_rows({sample}, {}, {{"bin(odd `name,2)"}, {"bin(abs(n), 2.5)"}}),
            "0,5.0 2,0.0 2,5.0 4,_");
  EXPECT_EQ(derived_rows({{.columns = {{"bin(x,1)", {"own"}}, {"x", {1L}}}}}, {}, {{"bin(x,1)"}}), "'own'");
}

TEST(Derive, FingerprintCoversTheExpressionsAndAPlainQueryIsUntouched) {
  const auto open = [](const table::Derivation& derivation, const std::string& name) {
    return table::derive(std::make_unique<MemoryTable>(std::vector{sample}), derivation)->open({{name}});
  };
  EXPECT_NE(dynamic_cast<MemorySource*>(open({}, "x").get()), nullptr);
  EXPECT_EQ(open({{"y=x+1"}}, "y")->fingerprint(), open({{"y=x+1"}}, "y")->fingerprint());
  EXPECT_NE(open({{"y=x+1"}}, "y")->fingerprint(), open({{"y=x+2"}}, "y")->fingerprint());
  EXPECT_NE(open({{}, {"x>1"}}, "x")->fingerprint(), open({{}, {"x>2"}}, "x")->fingerprint());
  EXPECT_NE(open({}, "bin(x,1)")->fingerprint(), open({}, "bin(x,2)")->fingerprint());
}

std::string when(const Value& time, const std::map<std::string, Value>& attributes = {}) {
  std::string result;
  const std::string error = error_of([&] {
    result = derived_rows({{"t", {{"t", {time}}}, attributes}}, {{"d=date(t)", "h=hour(t)"}}, {{"d"}, {"h"}});
  });
  return result.empty() ? error : result;
}

TEST(Times, Iso8601) {
  for (const auto& [text, expected] : std::initializer_list<Example>{
           {"2024-02-29", "'2024-02-29',0"},
           {"2026-01-31T23:59:60.5-08:00", "'2026-01-31',23"},
           {"2026-01-31 07:30 UTC", "'2026-01-31',7"},
           {"20260131T2300Z", "'2026-01-31',23"},
           {"2026-12-31T24:00:00", "'2027-01-01',0"},
           {"Unknown", "_,_"},
           {"None", "_,_"},
       }) {
    EXPECT_EQ(when(text), expected);
  }
  for (const char* text :
       {"2026-02-29", "2026-13-01", "01/02/2026", "2026-01-31T25:00", "2026-01-31 17:30 PM", "2026-0131"}) {
    EXPECT_THAT(when(text), AllOf(StartsWith("t, row 0,"), HasSubstr(text), HasSubstr("not a date")));
  }
  EXPECT_EQ(when(20260131L), "'2026-01-31',0");
  EXPECT_THAT(when(1700000000L), HasSubstr("YYYYMMDD"));
  EXPECT_THAT(when("2026-03"), HasSubstr("no day"));
  EXPECT_EQ(values_of("100*year(t)+month(t)", {{.columns = {{"t", {"2026-03", "2026-03", "1999-12-31"}}}}}),
            "202603 202603 199912");
}

TEST(Times, CfCoordinates) {
  struct Coordinate {
    Value number;
    const char* units;
    const char* calendar;
    const char* expected;
  };
  for (const auto& [number, units, calendar, expected] : std::initializer_list<Coordinate>{
           {59L, "days since 2000-01-01", "", "'2000-02-29',0"},
           {59L, "days since 2000-01-01", "noleap", "'2000-03-01',0"},
           {59L, "days since 2001-01-01", "360_day", "'2001-02-30',0"},
           {59L, "Days since 2001-1-1", "ALL_LEAP", "'2001-02-29',0"},
           {59L, "days since 1900-01-01", "julian", "'1900-02-29',0"},
           {1L, "days since 1582-10-04", "gregorian", "'1582-10-15',0"},
           {1L, "days since 1582-10-04", "proleptic_gregorian", "'1582-10-05',0"},
           {17067072.0, "hours since 1-1-1 00:00:0.0", "standard", "'1948-01-01',0"},
           {-1L, "days since 0001-01-01", "standard", "'-0001-12-31',0"},
           {-0.25, "days since 1970-01-01T00:00:00Z", "", "'1969-12-31',18"},
           {730000 + 1.0 / 24, "days since 0000-01-01", "365_day", "'2000-01-01',1"},
           {0L, "seconds since 1992-10-8 15:15:42.5 -6:00", "", "'1992-10-08',21"},
           {3599999999999L, "nanoseconds since 2026-01-01", "", "'2026-01-01',0"},
           {13.5, "months since 1960-01-01", "360_day", "'1961-02-16',0"},
           {1L, "months since 1960-01-01", "", "fixed length"},
           {1L, "K", "", "not of the form"},
           {1L, "days since 2001-02-29", "", "do not start from a date"},
           {1L, "days since 2000-01-01", "lunar", "\"lunar\""},
           {9.97e36, "days since 2000-01-01", "", "out of range"},
       }) {
    EXPECT_THAT(when(number, {{"t/units", units}, {"t/calendar", calendar}}), HasSubstr(expected)) << units;
  }
  const MemoryFile first{"a", {{"t", {31L}}}, {{"t/units", "days since 2000-01-01"}}};
  const MemoryFile second{"b", {{"t", {31L}}}, {{"t/units", "hours since 2000-06-01"}}};
  EXPECT_EQ(values_of("month(t)", {first, second}), "2 6");
}

TEST(Times, SlurmDurations) {
  const auto column = [](std::vector<Value> cells) {
    return std::vector{MemoryFile{.columns = {{"t", std::move(cells)}}}};
  };
  EXPECT_EQ(values_of("seconds(t)", column({"1-02:03:04", "02:03:04", "03:04", "00:01.250", "2-12", "2-12:30",
                                            "UNLIMITED"})),
            "93784 7384 184 1.25 216000 217800 _");
  for (const Value& wrong :
       std::initializer_list<Value>{90L, "1:60", "1-24:00:00", "1:2:3:4", "-1:00", "2-12.5"}) {
    EXPECT_THAT(failure_of("seconds(t)", column({wrong})), HasSubstr("not a duration"));
  }
}

}  // namespace
}  // namespace fanin::testing
