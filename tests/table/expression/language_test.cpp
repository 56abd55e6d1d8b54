#include <cmath>
#include <limits>

#include "examples.hpp"

namespace fanin::testing {
namespace {

using io::Reading;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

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

TEST(Language, MistakesHaveACaret) {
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
           {"attr(s)[1]", 0, "a path"},
           {"attr(\"/a\")[1", 12, "expected ']'"},
           {"sqrt(x)[1]", 7, "expected an operator"},
           {"x in 1", 5, "expected '('"},
           {"x in ()", 6, "expected a value"},
           {"x in (1,\"a\")", 8, "not both"},
           {"x+1 in (\"a\")", 1, "this is a number"},
           {"concat()", 0, "1 or more arguments"},
           {"extract(s,\"(a\")", 10, "not a regular expression: missing )"},
           {"bin(x,0)", 6, "width"},
           {"bin(x,-1)", 6, "width"},
           {"bin(x,0.1234567890123456789)", 6, "18 digits"},
       }) {
    try {
      program_for(sample, {.wheres = {where}}, {});
      ADD_FAILURE() << where;
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), Error::Kind::usage);
      EXPECT_THAT(error.what(), AllOf(StartsWith("where: "), HasSubstr(words),
                                      EndsWith("\n  " + where + "\n  " + std::string(at, ' ') + "^")));
    }
  }
  EXPECT_THAT(error_of([] { program_for(sample, {.lets = {"x==1"}}, {}); }), HasSubstr("NAME=EXPRESSION"));
  EXPECT_THAT(error_of([] { program_for(sample, {.lets = {"a=1", "a=2"}}, {}); }), HasSubstr("already"));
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
  const MemoryFile twins{.columns = {{"Mass", {1L}}, {"MASS", {2L}}}};
  EXPECT_EQ(values_of("MASS", {twins}), "2");
  EXPECT_THAT(failure_of("mass", {twins}), HasSubstr("several columns: \"MASS\", \"Mass\""));
  EXPECT_EQ(values_of("in+1 in (2)", {{.columns = {{"in", {1L}}}}}), "1");
  const MemoryFile diversity{.columns = {{"pi", {1L}}}};
  EXPECT_THAT(failure_of("pi", {diversity}), HasSubstr("write `pi` for the column"));
  EXPECT_EQ(values_of("`pi`+floor(pi())", {diversity}), "4");
}

TEST(Language, FaultsNameThePlaceAndTheValue) {
  for (const auto& [expression, expected] : std::initializer_list<Example>{
           {"v[1]^27", "t, row 2, let \"y=v[1]^27\": 30 ^ 27: the whole number needs more than 128 bits"},
           {"if(n<0,0,mixed)", "t, row 1, column \"mixed\": \"12kg\" is not a number"},
           {"missing(number(s))", "t, row 0, let \"y=missing(number(s))\": \"1.batch\" is not a number"},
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

TEST(Evaluator, DroppedRowsRaiseNothingAndTheRestKeepTheirPlaces) {
  EXPECT_EQ(derived_rows({sample}, {{"y=mixed*2"}, {"n!=0", "y>2"}}, {{"y"}, {"mixed", Reading::number}}),
            "5.0,2.5");
  EXPECT_THAT(error_of([] {
                derived_rows({sample}, {{"y=v[1]^27"}, {"v[1]>10", "v[1]>30"}}, {{"y"}});
              }),
              StartsWith("t, row 3,"));

  std::string place;
  evaluate({sample}, {.wheres = {"n>=0", "x>0"}}, {}, io::batch_rows,
           [&](const io::Batch& batch) { place = batch.origin.locate(batch.rows - 1); });
  EXPECT_EQ(place, "t, row 2");
}

TEST(Evaluator, FileAndAttributesFollowTheFile) {
  const MemoryFile second{"u", {{"n", {1L}}}, {{"/Header/BoxSize", 3L}}};
  EXPECT_EQ(derived_rows({sample, second}, {{"f=file()", "y=n*attr(\"/Header/BoxSize\")"}, {"n>0"}},
                         {{"f"}, {"y"}}),
            "'t',700.0 'u',3");
}

TEST(Evaluator, ReadsOnlyWhatIsUsedAsItIsUsed) {
  const auto program =
      program_for(sample, {{"unused=mixed", "alias=s", "y=x+x", "t=substr(s,1)", "b=bin(n,2)"}},
                  {{"alias", Reading::key}, {"y", Reading::number}, {"b", Reading::key}});
  std::vector<std::pair<std::string, Reading>> asked(program.requests.size());
  std::ranges::transform(program.requests, asked.begin(),
                         [](const auto& r) { return std::pair(r.name, r.reading); });
  using ::testing::Pair;
  EXPECT_THAT(asked,
              ElementsAre(Pair("s", Reading::key), Pair("x", Reading::number), Pair("n", Reading::number)));
}

}  // namespace
}  // namespace fanin::testing
