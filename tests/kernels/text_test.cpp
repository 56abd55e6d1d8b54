// The vector kernels for text, against scalar code. Tests in this folder use no MPI.

#include <charconv>
#include <cmath>
#include <random>

#include "fanin/words.hpp"
#include "io/text/scan.hpp"
#include "support/support.hpp"

namespace fanin::io::text {
namespace {

using Strings = std::vector<std::string>;

/// Parses cells that lie in a row, so that each has the next one's digits in its padding.
class ParsedCells {
 public:
  ParsedCells(const Strings& cells, NumberForm form, char point = '.') {
    std::string text;
    for (const std::string& cell : cells) text += cell;
    text.append(detail::padding_bytes, '9');
    std::vector<std::string_view> views;
    for (const char* at = text.data(); const std::string& cell : cells)
      views.emplace_back(std::exchange(at, at + cell.size()), cell.size());
    parse_plain_numbers(views, point, form, *buffer_);
  }
  Value operator[](std::size_t row) const {
    const Column column = buffer_->view();
    EXPECT_EQ(column.kind(row), buffer_->kinds[row]);
    return column.kind(row) == Kind::text ? Value(std::string_view()) : column[row];
  }

 private:
  std::unique_ptr<ColumnBuffer> buffer_ = std::make_unique<ColumnBuffer>();
};

constexpr Value left_as_text{std::string_view()};

std::string printed(double number, std::chars_format format, int precision) {
  std::array<char, 64> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number, format, precision).ptr};
}

TEST(TextKernels, FloatsAreRoundedAsStrtodDoes) {
  std::mt19937_64 random(1);
  for (int batch = 0; batch < 60; ++batch) {
    const bool scientific = batch % 3 == 0;
    Strings cells(batch_rows - batch % 9);
    for (std::string& cell : cells) {
      const double number = (static_cast<double>(random()) * 0x1p-64 - 0.5) * (batch % 2 == 0 ? 2 : 2000);
      const int decimals = 1 + static_cast<int>(random() % (1 + batch / 4));
      cell = scientific ? printed(std::ldexp(number, static_cast<int>(random() % 560) - 280),
                                  std::chars_format::scientific, decimals + 3)
                        : printed(number, std::chars_format::fixed, decimals + (batch % 2 == 0 ? 2 : 0));
    }
    testing::on_each_target([&] {
      const ParsedCells parsed(cells, scientific ? NumberForm::scientific : NumberForm::decimal);
      std::size_t declined = 0;
      for (std::size_t row = 0; row < cells.size(); ++row) {
        if (parsed[row] == left_as_text) {
          ++declined;
        } else {
          ASSERT_EQ(std::bit_cast<std::uint64_t>(std::get<double>(parsed[row])),
                    std::bit_cast<std::uint64_t>(std::strtod(cells[row].c_str(), nullptr)))
              << cells[row];
        }
      }
      EXPECT_LT(declined, 10U);
    });
  }
}

TEST(TextKernels, TiesBetweenDoublesAreLeftAndTheirNeighboursAreRounded) {
  std::mt19937_64 random(2);
  Strings cells;
  while (cells.size() + 3 <= batch_rows) {
    // From 2^52 to 2^53, the doubles are the integers.
    const std::string whole = std::to_string(random() >> 12 | std::uint64_t{1} << 52);
    cells.insert(cells.end(), {whole + ".499", whole + ".5", whole + ".501"});
  }
  testing::on_each_target([&] {
    const ParsedCells parsed(cells, NumberForm::decimal);
    for (std::size_t row = 0; row < cells.size(); ++row)
      ASSERT_EQ(parsed[row], row % 3 == 1 ? left_as_text : Value(std::stod(cells[row]))) << cells[row];
  });
}

TEST(TextKernels, EachFormTakesItsOwnSpellingsWhateverTheOtherCells) {
  using enum NumberForm;
  const auto integer = [](std::int64_t value) { return Value(value); };
  const std::vector<std::tuple<std::string, NumberForm, Value>> cases{
      {"", canonical, {}},
      {"0", canonical, integer(0)},
      {"-1234567", canonical, integer(-1234567)},
      {"100000000", canonical, integer(100000000)},
      {"9223372036854775807", canonical, integer(INT64_MAX)},
      {"-9223372036854775807", canonical, integer(-INT64_MAX)},
      {"-0", whole, integer(0)},
      {"+7", whole, integer(7)},
      {"007", whole, integer(7)},
      {"-07", whole, integer(-7)},
      {"000000000000000000000012", whole, integer(12)},
      {",5", decimal, 0.5},
      {"-5,", decimal, -5.0},
      {"0,0000000000000000000025", decimal, 25e-22},
      {"5e+03", scientific, 5e3},
      {"-2,5D-99", scientific, -2.5e-99}};
  Strings never{"-", "+", ",", "-,", "1,2,3", "1-", "--1", " 1", "1 ", "1.5", "e+05", "1\xB0", "1:"};
  never.insert(never.end(), {"9223372036854775808", "18446744073709551617", std::string(24, '0') + "1"});
  testing::on_each_target([&] {
    for (const NumberForm form : {canonical, whole, decimal, scientific}) {
      // The longest cell of a batch chooses the loop.
      for (const std::size_t length : {1, 9, 17, 8192}) {
        const auto parse = [&](const std::string& cell) {
          return ParsedCells({"1", cell, std::string(length, '7')}, form, ',')[1];
        };
        for (const auto& [cell, least_form, value] : cases)
          EXPECT_EQ(parse(cell), form >= least_form ? value : left_as_text) << cell;
        for (const std::string& cell : never) EXPECT_EQ(parse(cell), left_as_text) << cell;
      }
    }
  });
}

std::vector<std::size_t> listed(const Positions& positions) {
  return {positions.at.begin(), positions.at.begin() + positions.count};
}

TEST(TextKernels, FieldsAndLinesAreFoundAtEveryDensity) {
  std::mt19937_64 random(3);
  for (const std::size_t longest : {1, 4, 20, 50, 300}) {
    for (const bool quotes : {false, true}) {
      std::string text;
      std::vector<std::size_t> starts;
      std::vector<std::size_t> ends;
      std::vector<std::size_t> line_ends;
      while (text.size() < scan_limit - 1000) {
        starts.push_back(text.size());
        for (const char* end : {",", ",", random() % 2 == 0 ? "\n" : "\r\n"}) {
          text.append(quotes && random() % 2 == 0 ? "\",\"\"\"" : std::string(random() % longest, 'x'));
          ends.push_back(text.size());
          text += end;
        }
        line_ends.push_back(ends.back());
      }
      const std::string padded = text + std::string(64, ',');
      const std::string_view view(padded.data(), text.size());
      testing::on_each_target([&] {
        const auto index = std::make_unique<FieldIndex>();
        index_fields(view, Dialect(), *index);
        EXPECT_EQ(listed(index->row_starts), starts);
        EXPECT_EQ(listed(index->field_ends), ends);
        EXPECT_EQ(index->has_quotes, quotes);
        find_line_ends(view, index->row_starts);
        EXPECT_EQ(listed(index->row_starts), line_ends);
        EXPECT_EQ(count_line_ends(view), line_ends.size());
      });
    }
  }
}

TEST(TextKernels, WordsAreFoundAtEveryDensity) {
  std::mt19937_64 random(4);
  for (const std::size_t longest : {1, 7, 200}) {
    std::string text;
    Strings expected(2000);
    for (std::string& word : expected) {
      word.assign(1 + random() % longest, "a\x08\x0E\xA0"[random() % 4]);
      text += " \t\n\v\f\r"[random() % 6] + word;
    }
    testing::on_each_target([&] {
      Strings found;
      for (const Word word : words(text)) found.emplace_back(word);
      EXPECT_EQ(found, expected);
    });
  }
}

}  // namespace
}  // namespace fanin::io::text
