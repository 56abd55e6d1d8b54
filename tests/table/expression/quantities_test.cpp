#include "examples.hpp"
#include "table/quantity.hpp"

namespace fanin::testing {
namespace {

using table::Quantity;
using table::read_quantity;
using ::testing::HasSubstr;

/// Each rises by meaning, and none as bytes.
const std::vector<std::pair<Quantity::Kind, std::vector<std::string_view>>> rising{
    {Quantity::Kind::size, {"912K", "1.5 MiB", "6044K", "4000Mn", "12.5G", "39503310K", "1tb"}},
    {Quantity::Kind::duration,
     {"59:59.123", "02:00:00", "23:00:00", "1-00:00:00", "100:00:00", "5 days 01:00:00", "10-00:00:00",
      "1000-00:00:00", "UNLIMITED"}},
    {Quantity::Kind::duration, {"12:30 AM", "9:30 AM", "10:00:00", "12:30 PM", "1:00 PM"}},
    {Quantity::Kind::time,
     {"Dec 31, 2025", "2026-01", "2026/1/5", "10 Jan 2026", "2026-01-31", "2026-01-31T01:00:00",
      "2026-01-31 02:00:00", "2026-02-01T01:00:00+02:00", "2026-01-31T23:30:00Z", "2026-01-31T23:30:00.5Z",
      "2026-01-31T23:30:00-05:00", "13/02/2026"}},
    {Quantity::Kind::time,
     {"2001-02-28T23:59:59.999999999", "2001-02-29", "2001-02-30", "2001-02-30 00:00:00.5",
      "2001-02-30T23:00", "2001-03-01"}},
};

TEST(Quantities, KeysRiseWithTheMeaning) {
  for (const auto& [kind, texts] : rising) {
    std::optional<io::Int128> last;
    for (const std::string_view text : texts) {
      const std::optional<Quantity> quantity = read_quantity(text);
      ASSERT_TRUE(quantity && quantity->kind == kind) << text;
      EXPECT_TRUE(std::exchange(last, quantity->key) < quantity->key) << text;
    }
  }
}

TEST(Quantities, WordsAndCodesAreNone) {
  for (const char* text :
       {"id001",   "March",  "Mayer",    "Sun 4", "K",       "12",          "1.5",    "20260131",
        "1.batch", "12kg",   "5m",       "12B",   "3E",      "12eb",        "0:0",    "1:100",
        "2-12",    "1.2.10", "10.0.0.1", "123_4", "2026-13", "555-12-3456", "unknown"}) {
    EXPECT_FALSE(read_quantity(text)) << text;
  }
  for (const char* text : {"01/02/2026", "05-Jan-26", "2026-01-05 10:00 IST"}) {
    EXPECT_EQ(read_quantity(text).value().kind, Quantity::Kind::unclear_time) << text;
  }
  for (const char* text :
       {"", "Unknown", "None", "N/A", "NA", "NaT", "INVALID", "NOT_SET", "Partition_Limit"}) {
    EXPECT_EQ(read_quantity(text).value().kind, Quantity::Kind::no_time) << text;
  }
  for (const std::string start :
       {"Jan", "FEB", "mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec", "Mon Jan",
        "Tue Jan", "Wed Jan", "Thu Jan", "Fri Jan", "Sat Jan", "Sun Jan"}) {
    EXPECT_EQ(read_quantity(start + " 5 2026").value().kind, Quantity::Kind::time) << start;
  }
  EXPECT_TRUE(read_quantity("2026-01-31 10:00").value().sorts_as_text);
  for (const char* text : {"2026-01-31T10:00Z", "2026-1-31", "2026-01-31 9:00", "2026-01-31 09:00 PM"}) {
    EXPECT_FALSE(read_quantity(text).value().sorts_as_text) << text;
  }
}

TEST(Quantities, ExpressionsOrderThemByMeaning) {
  for (const auto& [kind, texts] : rising) {
    for (std::size_t i = 0; i < texts.size(); ++i) {
      const MemoryFile file{.columns = {{"a", {texts.begin(), texts.end()}},
                                        {"b", std::vector<Value>(texts.size(), texts[i])}}};
      std::string expected;
      for (std::size_t j = 0; j < texts.size(); ++j) {
        expected += " " + std::to_string(j < i) + "," + std::to_string(j >= i) + "," +
                    cell_text(texts[std::min(i, j)]) + "," + cell_text(texts[std::max(i, j)]);
      }
      const Expressions expressions{
          {"less=a<b", "rest=a>=\"" + std::string(texts[i]) + '"', "low=min(a,b)", "high=max(b,a)"}};
      EXPECT_EQ(" " + derived_rows({file}, expressions, {{"less"}, {"rest"}, {"low"}, {"high"}}), expected);
    }
  }
}

/// `left<right` between two columns: the result, or the message.
std::string is_less(const Value& left, const Value& right) {
  std::string result;
  const std::string error = error_of([&] {
    result = values_of("a<b", {{.columns = {{"a", {left}}, {"b", {right}}}}});
  });
  return result.empty() ? error : result;
}

TEST(Quantities, PlainFormsCountBesideThem) {
  EXPECT_EQ(is_less(0L, "1K"), "1");
  EXPECT_EQ(is_less("2000", "1K"), "0");
  EXPECT_EQ(is_less("512B", "1K"), "1");
  EXPECT_EQ(is_less("2-12", "10-00:00:00"), "1");
  EXPECT_EQ(is_less("20260105", "2026-06-01"), "1");
  EXPECT_EQ(values_of(R"(t>="2026")", column_t({"2025-12-31", "5 Jan 2026", "2026-01-01T00:00Z", "Unknown"})),
            "0 1 1 _");
  EXPECT_EQ(values_of(R"(t<="2001-02-30")", column_t({"2001-02-28", "2001-02-30", "2001-03-01"})), "1 1 0");
}

TEST(Quantities, AMarkerIsMissingBesideThemAndOtherwiseAWord) {
  const auto starts = column_t({"2026-12-03T08:00:00", "Unknown", "None", "NA"});
  EXPECT_EQ(values_of(R"(t>="2026-12-01")", starts), "1 _ _ _");
  EXPECT_EQ(values_of(R"(max(t,"2026-12-01"))", starts), "'2026-12-03T08:00:00' _ _ _");
  EXPECT_EQ(is_less("None", "Unknown"), "_");
  EXPECT_EQ(is_less("None", "Some"), "1");
  EXPECT_EQ(values_of(R"(t<"O")", column_t({"None", "Unknown", "3M", "01/02/2026", "May 2026"})),
            "1 0 1 1 1");
}

TEST(Quantities, WhatHasNoOrderNamesTheFunctionToUse) {
  EXPECT_THAT(is_less("pending", "2026-01-31"), HasSubstr("epoch()"));
  EXPECT_THAT(is_less("1-00:00:00", 3600L), HasSubstr("seconds()"));
  EXPECT_THAT(is_less("1G", "10:00:00"), HasSubstr("bytes()"));
  EXPECT_THAT(is_less("01/02/2026", "02/01/2026"), HasSubstr("dmy()"));
  EXPECT_THAT(is_less("08:00:00", "09:30"), HasSubstr("hours and minutes"));
  EXPECT_EQ(is_less("09:30", "10:00:00"), "1");
  EXPECT_EQ(is_less("9:30", "10:00"), "1");
  EXPECT_THAT(failure_of("max(t,t)", column_t({"12kg"})), HasSubstr("not numbers, sizes"));
}

}  // namespace
}  // namespace fanin::testing
