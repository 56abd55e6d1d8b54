#include <cmath>

#include "examples.hpp"

namespace fanin::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TEST(Functions, PartsOfText) {
  const auto tres = column_t({"cpu=4,gres/gpu:a100=3,gres/gpu=2", "mem = 1G, cpu = 8", "cpu=,", {}});
  for (const auto& [expression, expected] : std::initializer_list<Example>{
           {R"(split(t,",",1))", "'cpu=4' 'mem = 1G' 'cpu=' _"},
           {R"(split(t,",",3))", "'gres/gpu=2' _ _ _"},
           {R"(split(t,",",-1))", "'gres/gpu=2' ' cpu = 8' _ _"},
           {R"(split(t,",",-3))", "'cpu=4' _ _ _"},
           {R"(split(t," = ",2))", "_ '1G, cpu' _ _"},
           {R"(split(t,",",1e30))", "_ _ _ _"},
           {R"(field(t,"gres/gpu",",","="))", "'2' _ _ _"},
           {R"(field(t,"cpu"))", "'4' '8' _ _"},
           {R"(field(t,"gres/gpu",",",":"))", "'a100=3' _ _ _"},
           {R"x(extract(t,"cpu ?= ?(\d*)"))x", "'4' '8' _ _"},
           {R"(extract(t,"\d+G"))", "_ '1G' _ _"},
           {R"x(extract(t,"(gpu)|mem"))x", "'gpu' _ _ _"},
           {R"x(extract("ab",if(length(t)>20,"(a)","(b)")))x", "'a' 'b' 'b' _"},
       }) {
    EXPECT_EQ(values_of(expression, tres), expected) << expression;
  }
  EXPECT_THAT(failure_of(R"(split(t,",",0))", tres), HasSubstr("the first is 1"));
  EXPECT_THAT(failure_of(R"(split(t,"",1))", tres), HasSubstr("separator is empty"));
  EXPECT_THAT(failure_of(R"(field(t,"a",",",""))", tres), HasSubstr("separator is empty"));
  EXPECT_THAT(failure_of(R"(extract(t,concat("(",t)))", tres), HasSubstr("not a regular expression"));
}

TEST(Functions, APatternThatWouldBacktrackEnds) {
  const std::string text(100'000, 'a');
  EXPECT_EQ(values_of(R"(extract(t,"(a*)*b"))", column_t({std::string_view(text)})), "_");
}

TEST(Functions, ConcatAndLetterCase) {
  EXPECT_EQ(values_of(R"(concat(s,"/",n,"/",x,"/",v[1]))"),
            "'1.batch/-7/0.3/10' 'größe/0/-0.05/20' '007/7/2.5/30' _");
  const auto names = column_t({"Az@[`{", "Größe Δέλτα", "A\xFF\xC3z"});
  EXPECT_EQ(values_of("lower(t)", names), "'az@[`{' 'größe δέλτα' 'a\xFF\xC3z'");
  EXPECT_EQ(values_of("upper(t)", names), "'AZ@[`{' 'GRÖßE ΔΈΛΤΑ' 'A\xFF\xC3Z'");
}

TEST(Functions, Lists) {
  for (const auto& [expression, expected] : std::initializer_list<Example>{
           {"n in (-7,7.0)", "1 0 1 _"},
           {"n not in (0)", "1 0 1 _"},
           {"not n  not\tin(0)", "0 1 0 _"},
           {"n in (x*0,3+4)", "0 1 1 _"},
           {R"(s in ("007","größe"))", "0 1 1 _"},
           {R"(s in ("007",""))", "0 0 1 1"},
           {"2^64+n in (18446744073709551623)", "0 0 1 _"},
       }) {
    EXPECT_EQ(values_of(expression), expected) << expression;
  }
  std::string numbers;
  std::string texts;
  for (int i = 0; i < 20'000; ++i) {
    numbers += ",-" + std::to_string(7 * i + 7);
    texts += ",\"00" + std::to_string(i) + '"';
  }
  EXPECT_EQ(values_of("n in (1" + numbers + ")"), "1 0 0 _");
  EXPECT_EQ(values_of("s in (\"a\"" + texts + ")"), "0 0 1 _");
}

TEST(Functions, Periodic) {
  const auto differences = column_t({-50.0, 50.0, 49.5, -50.5, 150.0, 1e6 + 0.25, 99L, -151L, {}});
  testing::on_each_target([&] {
    EXPECT_EQ(values_of("periodic(t,100)", differences), "-50.0 -50.0 49.5 49.5 -50.0 0.25 -1 49 _");
    EXPECT_EQ(values_of("periodic(t,100)", column_t({1e-20, 60.0, -60.0, 0.0, 99.0})),
              "1e-20 -40.0 40.0 0.0 -1.0");
  });
  for (const char* period : {"0", "-1", "-2.5"}) {
    EXPECT_THAT(failure_of("periodic(t," + std::string(period) + ")", differences), HasSubstr("above 0"));
  }
}

TEST(Functions, Bytes) {
  EXPECT_EQ(values_of("bytes(t)", column_t({"512M", "12.5G", "4000Mn", "2Gc", "1.5 KiB", "4gb", "100B", "0n",
                                            7L, "0.1K", "0?"})),
            "536870912 13421772800 4194304000 2147483648 1536 4294967296 100 0 7 102.4 _");
  for (const char* wrong : {"12kg", "G", "-1K", "1,5G", "99999999999999999999E"}) {
    EXPECT_THAT(failure_of("bytes(t)", column_t({wrong})), HasSubstr("not a size")) << wrong;
  }
}

TEST(Functions, TextIsReadAsTheTablesCellsAre) {
  const MemoryFile file{.columns = {{"t", {"x10,5", "x-999"}}, {"size", {"1,5K", "-999"}}},
                        .format = {',', {"-999"}}};
  EXPECT_EQ(values_of("number(substr(t,2))", {file}), "10.5 _");
  EXPECT_EQ(values_of("bytes(size)", {file}), "1536 _");
  EXPECT_EQ(values_of(R"(size>"1.25K")", {file}), "1 _");
}

TEST(Functions, AnAttributeWhoseValuesDifferNeedsAnIndex) {
  const MemoryFile file{.columns = {{"t", {1L, 0L, {}}}},
                        .attributes = {{"/Masses", 0.0}, {"/Masses", 0.5}, {"/Box", 25L}, {"/Box", 25L}}};
  EXPECT_EQ(values_of(R"(attr("/Box")+attr("/Masses")[1])", {file}), "25.5 25.5 25.5");
  EXPECT_EQ(values_of(R"(attr("/Masses")[t])", {file}), "0.5 0.0 _");
  EXPECT_THAT(failure_of(R"(attr("/Masses"))", {file}),
              AllOf(HasSubstr("differ: 0, 0.5"), HasSubstr(R"(attr("/Masses")[1])")));
  for (const std::string index : {"2", "-1", "0.5"}) {
    EXPECT_THAT(failure_of(R"(attr("/Masses")[)" + index + "]", {file}), HasSubstr("from 0 to 1"));
  }
  EXPECT_THAT(failure_of(R"(attr("/None")[0])", {file}), HasSubstr("no such attribute"));
}

const MemoryFile narrow{.columns = {{"f", {25.3, 0.7, -25.3, {}}}, {"d", {25.3, 0.7, -25.3, 1.0}}},
                        .float32 = {"f"}};

TEST(Float32, LiteralsAreRoundedBeforeTheyAreCompared) {
  for (const auto& [expression, expected] : std::initializer_list<Example>{
           {"f>=25.3", "1 0 0 _"},
           {"25.3<=f", "1 0 0 _"},
           {"f==253/10", "1 0 0 _"},
           {"f in (0.7,-25.3)", "0 1 1 _"},
           {"f in (7/10)", "0 1 0 _"},
           {"abs(f)==25.3", "1 0 1 _"},
           {"-f==25.3", "0 0 1 _"},
           {"number(f)==0.7", "0 1 0 _"},
           {"if(missing(f),0.7,f)==0.7", "0 1 0 1"},
           {"max(f,0.7)==0.7", "0 1 1 _"},
           {"f==if(d>1,25.3,0.7)", "1 1 0 _"},
           {"text(f)", "'25.3' '0.7' '-25.3' _"},
           // Doubles are not rounded, and arithmetic gives doubles.
           {"f==d", "0 0 0 _"},
           {"d==25.3", "1 0 0 0"},
           {"f+0==25.3", "0 0 0 _"},
           {"if(d>1,f,d)==0.7", "0 1 0 0"},
           // No float32 is near these.
           {"max(f,1e300)", "1e+300 1e+300 1e+300 _"},
           {"min(abs(f),0)>=1e-60", "0 0 0 _"},
       }) {
    EXPECT_EQ(values_of(expression, {narrow}), expected) << expression;
  }
  const MemoryFile wide{"u", narrow.columns};
  EXPECT_EQ(values_of("f==25.3", {narrow, wide, narrow}), "1 0 0 _ 1 0 0 _ 1 0 0 _");
}

TEST(Float32, OutlastsFiltersAndLetsAndReachesTheOutputs) {
  const Expressions expressions{{"g=f", "h=abs(g)", "sum=g+1"}, {"h>0", "d<1", "h>=0.7"}};
  std::vector<bool> flags;
  evaluate({narrow}, expressions, {{"f"}, {"g"}, {"h"}, {"sum"}, {"d"}}, io::batch_rows,
           [&](const io::Batch& batch) {
             EXPECT_EQ(batch.rows, 2);
             for (const io::Column& column : batch.columns) flags.push_back(column.float32);
           });
  EXPECT_THAT(flags, ::testing::ElementsAre(true, true, true, false, false));
}

TEST(Float32, EveryMultipleOfAWidthIsAnEdgeAndTheFloatBelowIsNot) {
  for (const auto& [exponent, first] :
       {std::pair{-1, -600}, {-2, 99'000}, {-3, 2'000'000}, {-25, 1}, {9, 1}}) {
    const auto multiple = [exponent = exponent](int k) {
      return std::to_string(k) + "e" + std::to_string(exponent);
    };
    MemoryFile file{.float32 = {"x"}};
    std::string expected;
    for (int k = first; k < first + 1200; ++k) {
      const float edge = std::stof(multiple(k));
      file.columns["x"].insert(file.columns["x"].end(), {double{edge}, double{std::nextafter(edge, -1e30F)}});
      expected += " " + cell_text(std::stod(multiple(k))) + " " + cell_text(std::stod(multiple(k - 1)));
    }
    testing::on_each_target([&] {
      EXPECT_EQ(" " + values_of("1.0*bin(x," + multiple(1) + ")", {file}), expected) << multiple(1);
    });
  }
  // Several edges round to this float32.
  EXPECT_EQ(values_of("bin(x,1)", {{.columns = {{"x", {0x1p26}}}, .float32 = {"x"}}}), "67108864");
}

}  // namespace
}  // namespace fanin::testing
