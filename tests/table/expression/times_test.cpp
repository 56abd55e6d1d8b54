#include <cmath>
#include <random>

#include "examples.hpp"

namespace fanin::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string when(const Value& time, const std::multimap<std::string, Value>& attributes = {}) {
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
       {"2026-02-29", "2026-13-01", "2026-01-31T25:00", "2026-01-31 17:30 PM", "2026-0131"}) {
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
           {86400L, "seconds since 2016-12-31", "utc", "'2016-12-31',23"},
           {86401L, "seconds since 2016-12-31", "utc", "'2017-01-01',0"},
           {86400L, "seconds since 2016-12-31", "tai", "'2017-01-01',0"},
           {-86401L, "seconds since 2017-01-01", "UTC", "'2016-12-31',0"},
           {-86402L, "seconds since 2017-01-01", "UTC", "'2016-12-30',23"},
           {0L, "hours since 2000-01-01 12:00 +530", "", "'2000-01-01',6"},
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

TEST(Times, DatesWithOneMeaningAreRead) {
  for (const char* text : {"2026/01/05", "2026/1/5", "2026.01.05", "2026-1-5", "5 Jan 2026",
                           "5. January 2026", "05-JAN-2026", "05Jan2026", "2026-Jan-05", "Jan 5, 2026",
                           "Jan. 5 2026", "Monday, January 5th, 2026", " 2026-01-05 "}) {
    EXPECT_EQ(values_of("from_epoch(epoch(t))", column_t({text})), "'2026-01-05T00:00:00'") << text;
  }
  for (const char* text :
       {"2026/01/05 14:07", "2026-01-05_14:07:00", "Jan 5, 2026, 2:07 PM", "5 Jan 2026 02:07:00pm",
        "05JAN2026:14:07:00", "Mon Jan  5 14:07:00 2026", "Mon Jan 5 15:07:00 CET 2026",
        "Mon, 05 Jan 2026 09:07:00 -0500 (EST)", "05/Jan/2026:15:07:00 +0100", "2026-01-05T19:37+05:30",
        "2026-01-05 16:07 GMT+2", "202601051407", "20260105T140700Z"}) {
    EXPECT_EQ(values_of("from_epoch(epoch(t))", column_t({text})), "'2026-01-05T14:07:00'") << text;
  }
  EXPECT_EQ(values_of("date(t)", column_t({"31/01/2026", "1/31/2026", "02.02.2026"})),
            "'2026-01-31' '2026-01-31' '2026-02-02'");
  EXPECT_EQ(values_of("hour(t)", column_t({"5 Jan 2026 12:30 AM", "5 Jan 2026 12:30 PM"})), "0 12");
  EXPECT_EQ(values_of("month(t)", column_t({"Sept 2026", "2026/9", "09/2026"})), "9 9 9");
  for (const char* text : {"5 Foo 2026", "30 Feb 2026", "2026/01-05", "Jan 5", "5 Jan 2026 noon",
                           "2026-01-05T10:30.5", "Jan Feb 2026"}) {
    EXPECT_THAT(failure_of("date(t)", column_t({text})), HasSubstr("not a date")) << text;
  }
}

TEST(Times, DatesWithSeveralMeaningsAreAskedAbout) {
  for (const char* text : {"01/02/2026", "1.2.2026 10:00", "01-02-26", "05-Jan-26"}) {
    EXPECT_THAT(failure_of("month(t)", column_t({text})), AllOf(HasSubstr(text), HasSubstr("dmy(), mdy()")));
  }
  EXPECT_EQ(values_of("dmy(t)", column_t({"01/02/2026", "1.2.2026 9:05:01.25 -0800", "05-Jan-69", "01022026",
                                          "Unknown"})),
            "'2026-02-01' '2026-02-01T09:05:01.25-08:00' '1969-01-05' '2026-02-01' _");
  EXPECT_EQ(values_of("month(mdy(t))", column_t({"01/02/2026", "12/31/26"})), "1 12");
  EXPECT_EQ(values_of("ymd(t)", column_t({"26-01-02", "260102"})), "'2026-01-02' '2026-01-02'");
  EXPECT_THAT(failure_of("dmy(t)", column_t({"12/31/2026"})), HasSubstr("not a date in this order"));

  const auto india = column_t({"2026-01-05 10:00 IST"});
  EXPECT_EQ(values_of("hour(t)", india), "10");
  EXPECT_THAT(failure_of("epoch(t)", india), HasSubstr("does not tell its offset"));
}

TEST(Times, Parts) {
  const auto times =
      column_t({"2024-12-31T23:59:30", "2026-03-01T00:07:00+02:00", "1969-11-30 23:59:59.5", "None"});
  EXPECT_EQ(values_of("minute(t)", times), "59 7 59 _");
  EXPECT_EQ(values_of("weekday(t)", times), "1 6 6 _");
  EXPECT_EQ(values_of("dayofyear(t)", times), "366 60 334 _");
  EXPECT_EQ(values_of("season(t)", times), "'DJF' 'MAM' 'SON' _");
  EXPECT_EQ(values_of("epoch(t)", times), "1735689570 1772316420 -2678400.5 _");

  const MemoryFile model{
      "t", {{"t", {359L}}}, {{"t/units", "days since 1970-01-01"}, {"t/calendar", "360_day"}}};
  EXPECT_EQ(values_of("dayofyear(t)", {model}), "360");
  EXPECT_THAT(failure_of("weekday(t)", {model}), HasSubstr("not days of the week"));
}

TEST(Times, FromEpoch) {
  const auto seconds = column_t({0L, -0.25, 1772316420L, {}});
  EXPECT_EQ(values_of("from_epoch(t)", seconds),
            "'1970-01-01T00:00:00' '1969-12-31T23:59:59.75' '2026-02-28T22:07:00' _");
  EXPECT_EQ(values_of("year(from_epoch(t))", seconds), "1970 1969 2026 _");
  EXPECT_EQ(values_of("epoch(from_epoch(t))", seconds), "0 -0.25 1772316420 _");
  EXPECT_THAT(failure_of("year(from_epoch(t*1000))", seconds), HasSubstr("milliseconds"));

  // The seconds stay in the calendar that they were counted in.
  const MemoryFile model{
      "t", {{"t", {58.5}}}, {{"t/units", "days since 2001-01-01"}, {"t/calendar", "360_day"}}};
  EXPECT_EQ(
      derived_rows({model}, {{"local=epoch(t)+13*3600", "a=from_epoch(local)", "b=day(a)"}}, {{"a"}, {"b"}}),
      "'2001-02-30T01:00:00',30");
  EXPECT_THAT(failure_of("from_epoch(t)", {model}), HasSubstr("is a time without from_epoch"));
}

TEST(Times, AColumnOfEpochsIsTheSameTimes) {
  std::mt19937_64 random(1);
  const Expressions parts{{"y=year(t)", "d=date(t)", "h=hour(t)", "m=minute(t)", "e=epoch(t)"}};
  const std::vector<io::ColumnRequest> requests{{"e"}, {"y"}, {"d"}, {"h"}, {"m"}};
  for (const char* calendar : {"standard", "julian", "noleap", "360_day", "utc", "tai"}) {
    for (const auto& [units, per_hour] : {std::pair{"days since 1850-01-01", 1.0 / 24},
                                          {"seconds since 3000-01-01", 3600.0},
                                          {"microseconds since 0001-01-01", 36e8},
                                          {"nanoseconds since 2016-12-30", 36e11}}) {
      for (const bool float32 : {false, true}) {
        MemoryFile file{.attributes = {{"t/units", units}, {"t/calendar", calendar}}};
        if (float32) file.float32 = {"t"};
        for (int i = 0; i < 100; ++i) {
          const double hour = static_cast<double>(random() % (i < 50 ? 50 : 2'000'000)) * per_hour;
          file.columns["t"].insert(file.columns["t"].end(),
                                   {hour, std::nextafter(hour, -1), hour - 1e-6, hour + per_hour / 7,
                                    static_cast<std::int64_t>(hour) - 1});
        }
        MemoryFile epochs{.attributes = {{"t/units", "seconds since 1970-01-01"}, {"t/calendar", calendar}}};
        evaluate({file}, parts, requests, io::batch_rows, [&](const io::Batch& batch) {
          for (std::size_t row = 0; row < batch.rows; ++row)
            epochs.columns["t"].emplace_back(batch.columns[0].real(row));
        });
        ASSERT_EQ(derived_rows({epochs}, parts, requests), derived_rows({file}, parts, requests))
            << calendar << units;
      }
    }
  }
}

TEST(Times, Float32IsRoundedToWhatItCanHold) {
  struct Series {
    const char* units;
    std::int64_t origin;  ///< In seconds since 1970.
    std::int64_t unit;
    std::int64_t first;
    std::int64_t step;
  };
  for (const auto& [units, origin, unit, first, step] :
       std::initializer_list<Series>{{"days since 1970-01-01", 0, 86400, 0, 1},
                                     {"days since 1970-01-01", 0, 86400, 86400 * 100, 60},
                                     {"days since 1970-01-01", 0, 86400, 86400 * 10000, 3600},
                                     {"days since 1900-01-01", -2208988800, 86400, 86400L * 45000, 600},
                                     {"hours since 1970-01-01 00:30", 1800, 3600, 3600 * 100000, 1200},
                                     {"seconds since 1970-01-01", 0, 1, 16'000'000, 1},
                                     {"seconds since 1970-01-01", 0, 1, 3600 * 490'000, 900}}) {
    MemoryFile file{.attributes = {{"t/units", units}}, .float32 = {"t"}};
    std::string expected;
    for (std::int64_t seconds = first; seconds < first + 500 * step; seconds += step) {
      file.columns["t"].emplace_back(static_cast<double>(seconds) / static_cast<double>(unit));
      expected += " " + std::to_string(origin + seconds);
    }
    EXPECT_EQ(" " + values_of("epoch(t)", {file}), expected) << units << " " << step;
  }

  // A model that multiplies in float32 misses the nearest float32.
  MemoryFile file{.attributes = {{"t/units", "days since 2000-01-01"}}, .float32 = {"t"}};
  std::string expected;
  for (int hour = 0; hour < 5000; ++hour) {
    file.columns["t"].emplace_back(double{static_cast<float>(hour) * (1.0F / 24)});
    expected += " " + std::to_string(hour % 24);
  }
  EXPECT_EQ(" " + values_of("hour(t)", {file}), expected);
}

TEST(Times, Durations) {
  EXPECT_EQ(values_of("seconds(t)", column_t({"1 days 02:03:04", "1 day, 2:03:04.5", "3 days"})),
            "93784 93784.5 259200");
  EXPECT_EQ(values_of("seconds(t)", column_t({"1-02:03:04", "02:03:04", "03:04", "00:01.250", "2-12",
                                              "2-12:30", "UNLIMITED"})),
            "93784 7384 184 1.25 216000 217800 _");
  for (const Value& wrong :
       std::initializer_list<Value>{90L, "1:60", "1-24:00:00", "1:2:3:4", "-1:00", "2-12.5", "2 -12"}) {
    EXPECT_THAT(failure_of("seconds(t)", column_t({wrong})), HasSubstr("not a duration"));
  }
}

}  // namespace
}  // namespace fanin::testing
