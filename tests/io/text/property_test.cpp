#include <cstdlib>

#include "io/text/number.hpp"
#include "reading.hpp"

namespace fanin::testing {
namespace {

std::string random_number(Dice& dice) {
  if (dice.one_in(12)) return dice.pick({"", "NA", "nan", "1e5", "-2.5D-3", "inf"});
  const std::size_t longest = dice.one_in(2) ? 4 : 12;
  const std::string whole = dice.pick({"", "", "-", "+"}) + dice.word("0123456789", 1 + dice.below(longest));
  return dice.one_in(2) ? whole : whole + "." + dice.word("0123456789", dice.below(longest));
}

/// What the C library makes of a `random_number`.
io::Value value_of(std::string number) {
  if (number.empty() || number == "NA" || number == "nan") return {};
  if (number.find_first_of(".eDi") == std::string::npos) return std::int64_t{std::stoll(number)};
  std::ranges::replace(number, 'D', 'e');
  return std::strtod(number.c_str(), nullptr);
}

/// A random table in a random dialect, and the rows that it holds.
class RandomTable {
 public:
  RandomTable(std::uint64_t seed, std::size_t row_count) : dice_(seed), delimiter_(",;\t| "[seed % 5]) {
    const std::size_t width = 2 + dice_.below(4);
    const std::size_t key = dice_.below(width);
    const std::size_t number = (key + 1 + dice_.below(width - 1)) % width;
    if (dice_.one_in(4)) text += "\xEF\xBB\xBF";
    if (dice_.one_in(3)) text += "Report" + line_end() + line_end();
    if (hashed_) text += "#";
    for (std::size_t i = 0; i < width; ++i) {
      text += (i == 0 ? "" : separator()) + (i == key ? "K" : i == number ? "v" : fmt::format("other{}", i));
    }

    while (rows.size() < row_count) {
      text += line_end();
      if (!tidy_ && dice_.one_in(8)) text += dice_.pick({"", "  ", hashed_ ? "# a \"note" : ""}) + line_end();
      Strings cells(width);
      for (std::string& cell : cells) cell = random_text();
      cells[number] = rows.size() + 1 == row_count ? "1" : random_number(dice_);
      if (dice_.one_in(20) && rows.size() + 1 < row_count) cells.assign(width, "");
      for (std::size_t i = 0; i < width; ++i) text += (i == 0 ? "" : separator()) + field(cells[i]);
      rows.push_back(shown(cells[key].empty() ? io::Value{} : io::Value{cells[key]}) + " " +
                     shown(value_of(cells[number])));
    }
    if (dice_.one_in(3)) text += repeated(line_end() + std::string(width - 1, delimiter_), 3);
    if (!dice_.one_in(3)) text += line_end();
  }

  std::string text;
  Strings rows;

 private:
  std::string line_end() { return line_end_.empty() ? dice_.pick({"\n", "\r\n", "\r"}) : line_end_; }
  std::string separator() {
    return delimiter_ == ' ' ? dice_.pick({" ", "   ", " \t"}) : std::string(1, delimiter_);
  }

  std::string random_text() {
    std::string alphabet = "abc\xE9";
    if (!plain_) alphabet += fmt::format("\"\"# {}{}", delimiter_, delimiter_ == '\t' ? "" : "\n\r");
    return dice_.word(alphabet, dice_.below(dice_.one_in(10) ? 90 : 6));
  }

  std::string field(const std::string& cell) {
    const bool needs_quotes = cell.find_first_of(fmt::format(" \n\r{}", delimiter_)) != std::string::npos ||
                              cell.starts_with('"') || cell.starts_with('#') ||
                              (cell.empty() && delimiter_ == ' ') ||
                              (tidy_ && cell.find('"') != std::string::npos);
    const std::string padding = !tidy_ && dice_.one_in(10) ? " " : "";
    if (!needs_quotes && !quote_all_) return padding + cell + padding;
    std::string quoted = "\"";
    for (const char c : cell) quoted += c == '"' ? "\"\"" : std::string(1, c);
    return padding + quoted + "\"" + padding;
  }

  Dice dice_;
  char delimiter_;
  std::string line_end_ = dice_.pick({"\n", "\r\n", "\r", "\r\r\n", ""});
  bool hashed_ = dice_.one_in(4);
  bool plain_ = dice_.one_in(4);
  bool tidy_ = dice_.one_in(2);
  bool quote_all_ = dice_.one_in(5);
};

TEST_F(TextInput, RandomTablesGiveTheSameRowsWhereverTheyAreCut) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const RandomTable table(seed, 12);
    SCOPED_TRACE(::testing::PrintToString(table.text));
    const std::string path = write(table.text);
    for (const int partitions : {1, 3, static_cast<int>(table.text.size())}) {
      for (const Order order : {Order::forwards, Order::backwards}) {
        ASSERT_EQ(rows({path}, key_and_number, {.partitions = partitions}, order), table.rows) << partitions;
      }
    }
  }
}

TEST_F(TextInput, LongRandomTablesGiveTheSameRowsWithEveryInstructionSet) {
  for (std::uint64_t seed = 100; seed < 115; ++seed) {
    const RandomTable table(seed, 9000);
    const std::string path = write(table.text);
    on_each_target([&] { ASSERT_EQ(rows({path}, key_and_number), table.rows) << seed; });
    ASSERT_EQ(rows({path}, key_and_number, {.partitions = 97}, Order::backwards), table.rows) << seed;
  }
}

TEST_F(TextInput, CellsReadTheSameInBulkAsAlone) {
  Dice dice(1);
  std::string text = "k,v\n";
  Strings expected;
  while (expected.size() < 40'000) {
    const std::size_t longest = expected.size() < 5000 ? 8 : expected.size() < 15'000 ? 17 : 22;
    const char* alphabet = dice.one_in(3) ? "0123456789012345..-+e/:\xB0\xF9" : "0123456789012345678900.";
    std::string cell = dice.word(alphabet, dice.below(longest + 1));
    if (longest > 17) {
      cell = dice.pick({"", "0.", "-1.", "+", "0.000"}) + cell;
      if (dice.one_in(2))
        cell += dice.pick({"e", "E+", "e-", "D-", "d+", "e.", "e-3"}) + dice.word("0123456789", 2);
    }
    text += fmt::format("a,{}\n", cell);
    expected.push_back(shown(io::parse_cell(cell)));
  }
  const std::string path = write(text);
  on_each_target([&] { ASSERT_EQ(rows({path}, {{"v"}}), expected); });
}

TEST_F(TextInput, LinesAndPiecesAreTheSameWhereverTheyAreCut) {
  Dice dice(2);
  for (const std::size_t count : {1, 2, 5, 20, 20, 20, 30'000}) {
    std::string text;
    Strings expected;
    while (expected.size() < count) {
      expected.push_back(dice.word("ab \t\"", dice.below(dice.one_in(3000) ? 300'000 : 12)));
      const bool would_join = text.ends_with('\r') && expected.back().empty();
      text += expected.back() + (would_join ? "\r" : dice.pick({"\n", "\r\n", "\r"}));
    }
    text += expected.emplace_back("last");
    const std::string path = write("\xEF\xBB\xBF" + text);
    for (const int partitions : {1, 5, std::min(static_cast<int>(text.size()) + 3, 301)}) {
      for (const Order order : {Order::forwards, Order::backwards}) {
        ASSERT_EQ(lines({path}, {.partitions = partitions}, order), expected);
        std::string joined;
        for (const std::string& piece : lines({path}, {.partitions = partitions, .pieces = true}, order)) {
          ASSERT_TRUE(joined.empty() || std::isspace(joined.back()));
          joined += piece;
        }
        ASSERT_EQ(joined, text);
      }
    }
    on_each_target([&] { ASSERT_EQ(lines({path}), expected); });
  }
}

}  // namespace
}  // namespace fanin::testing
