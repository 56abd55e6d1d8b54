// Compressed files that are cut at their members. Reading backwards makes each partition find its own start.

#include <fmt/ranges.h>

#include "compressing.hpp"
#include "reading.hpp"

namespace fanin::testing {
namespace {

class Members : public TextInput {
 protected:
  enum class Packing { bgzip, zstd, zstd_with_skippable_frames, partly_bgzip };
  static constexpr std::array packings{Packing::bgzip, Packing::zstd, Packing::zstd_with_skippable_frames,
                                       Packing::partly_bgzip};

  /// Members end anywhere, and some are empty.
  std::string packed(std::string_view text, Packing packing) {
    const bool is_gzip = packing == Packing::bgzip || packing == Packing::partly_bgzip;
    std::string bytes;
    for (int member = 0; !text.empty(); ++member) {
      const bool is_large = packing != Packing::bgzip && member % 16 == 0;
      const std::string piece(text.substr(0, is_large ? 100'000 : dice.one_in(9) ? 0 : dice.below(40'000)));
      text.remove_prefix(piece.size());
      if (packing == Packing::zstd_with_skippable_frames) bytes += std::string("P*M\x18\4\0\0\0size", 12);
      bytes += !is_gzip ? with_zstd(piece) : is_large ? gzipped(piece) : bgzf_block(piece, 0);
    }
    return is_gzip ? bytes + bgzf_block("") : bytes;
  }

  /// Keys do not compress well, and one in `quoted` has line ends that look like rows.
  std::string table(std::size_t bytes, std::size_t quoted, const std::string& line_end = "\n") {
    std::string text = "k,v" + line_end;
    for (int row = 0; text.size() < bytes; ++row) {
      const std::string key = dice.word("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ   ", 150);
      if (quoted != 0 && dice.one_in(quoted)) {
        text += '"' + repeated(key + ",1" + line_end, dice.one_in(20) ? 200 : 2) + "\"\"\"";
      } else if (!dice.one_in(3)) {
        text += "k" + key;
      }
      text += text.ends_with(line_end) ? "," + line_end : fmt::format(",{}{}", row, line_end);
    }
    return text + "last,1";
  }

  int busy_partitions(const std::string& path, int partitions) {
    const auto source = io::open_text(runtime, {path}, {.partitions = partitions});
    int busy = 0;
    for (int partition = 0; partition < partitions; ++partition)
      busy += source->weight(partition) != 0 ? 1 : 0;
    return busy;
  }

  Dice dice{7};
};

TEST_F(Members, GiveThePlainFilesRowsLinesAndWords) {
  const std::array<std::size_t, 4> quoted{5, 0, 300, 2};
  for (const Packing packing : packings) {
    const auto number = static_cast<std::size_t>(packing);
    const std::string text = table(900'000, quoted[number], number % 2 == 0 ? "\r\n" : "\n");
    const std::string plain = write(text, "plain");
    const std::string path = write(packed(text, packing));
    EXPECT_GE(busy_partitions(path, 13), 9);
    for (const Order order : {Order::forwards, Order::backwards}) {
      EXPECT_TRUE(rows({path}, key_and_number, {.partitions = 13}, order) == rows({plain}, key_and_number));
      EXPECT_TRUE(lines({path}, {.partitions = 13}, order) == lines({plain}));
      std::string joined;
      for (const std::string& piece : lines({path}, {.partitions = 13, .pieces = true}, order))
        joined += piece;
      EXPECT_TRUE(joined == text);
    }
  }
}

TEST_F(Members, AFaultHasItsTrueLine) {
  const std::string before = table(700'000, 9) + "\n";
  const std::string line = fmt::format("line {}", std::ranges::count(before, '\n') + 1);
  for (const Packing packing : {Packing::bgzip, Packing::zstd}) {
    for (const std::string fault : {"a,x\n", "a,1,2\n", "\"a\"b,1\n"}) {
      const std::string path = write(packed(before + fault + repeated("b,2\n", 9000), packing));
      EXPECT_THAT(error_of([&] { rows({path}, key_and_number, {.partitions = 9}, Order::backwards); }),
                  ::testing::HasSubstr(line));
    }
  }
}

TEST_F(Members, ARowOfTotalsIsJudgedByAllRowsAbove) {
  std::string text = "k,v\n";
  for (int row = 0; row < 4000; ++row) text += '"' + dice.word("abcdefgh", 150) + "\",2\n";
  const std::string path = write(packed(text + "Total,8000\n", Packing::bgzip));
  EXPECT_EQ(rows({path}, key_and_number, {.partitions = 5}, Order::backwards).size(), 4000U);
}

TEST_F(Members, NoDamagedMemberIsPassedOver) {
  std::vector<std::string> blocks(40, bgzf_block(repeated("a line\n", 2000), 0));
  blocks.push_back(bgzf_block(""));
  const auto refusal = [&](const std::vector<std::string>& members) {
    const std::string path = write(fmt::format("{}", fmt::join(members, "")));
    return error_of([&] { lines({path}, {.partitions = 8}, Order::backwards); });
  };
  EXPECT_EQ(refusal(blocks), "(no error)");
  for (const std::size_t block : {24, 25, 26, 39}) {
    for (const std::size_t byte : {0, 500}) {
      auto damaged = blocks;
      damaged[block][byte] ^= 1;
      EXPECT_THAT(refusal(damaged), ::testing::HasSubstr("is damaged"));
    }
  }
  blocks.pop_back();
  EXPECT_THAT(refusal(blocks), ::testing::HasSubstr("lacks the empty block"));
  blocks.back().resize(900);
  EXPECT_THAT(refusal(blocks), ::testing::HasSubstr("is cut off"));
}

TEST_F(Members, TextThatHoldsMembersIsNotCutThere) {
  const std::string text = repeated("a line\n", 100) + repeated(bgzf_block("inner\n"), 20'000);
  const std::string path = write(packed(text, Packing::bgzip));
  EXPECT_GE(busy_partitions(path, 9), 8);
  EXPECT_TRUE(lines({path}, {.partitions = 9}, Order::backwards) == lines({write(text, "plain")}));
}

TEST_F(Members, AFileOfOneMemberStaysWhole) {
  const std::string text = table(300'000, 0);
  EXPECT_EQ(busy_partitions(write(gzipped(text)), 9), 1);
  EXPECT_EQ(busy_partitions(write(with_zstd(text)), 9), 1);
}

}  // namespace
}  // namespace fanin::testing
