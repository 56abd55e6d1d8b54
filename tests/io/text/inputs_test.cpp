#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "compressing.hpp"
#include "io/copies.hpp"
#include "io/inputs.hpp"
#include "io/natural_order.hpp"
#include "io/split_plan.hpp"
#include "reading.hpp"

namespace fanin::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_F(TextInput, FoldersAndGlobsAreListedInOrder) {
  std::filesystem::create_directories(folder / "sub");
  for (const std::string name : {"b.txt", "a.txt", "sub/c.txt", ".hidden", "_SUCCESS", "[x].log"})
    write(name, name);
  EXPECT_THAT(lines({folder}), ElementsAre("[x].log", "a.txt", "b.txt", "sub/c.txt"));
  EXPECT_THAT(lines({folder / "*/c.*", folder / "?.txt", folder / "[x].log"}),
              ElementsAre("sub/c.txt", "a.txt", "b.txt", "[x].log"));
}

TEST_F(TextInput, NumberedFilesComeInNaturalOrderUnlessAnotherWasChosen) {
  for (const std::string number : {"1", "2", "10"}) write(number, "a." + number + ".txt");
  const auto named = [&](const Strings& numbers) {
    Strings paths;
    for (const std::string& number : numbers) paths.push_back(folder / ("a." + number + ".txt"));
    return lines(paths);
  };
  const Strings natural{"1", "2", "10"};
  EXPECT_EQ(lines({folder}), natural);
  EXPECT_EQ(named({"*"}), natural);
  EXPECT_EQ(named({"1", "10", "2"}), natural);
  EXPECT_EQ(named({"10", "1", "2"}), natural);  // As in a locale that ignores punctuation.
  for (const Strings& chosen : {Strings{"10", "2", "1"}, Strings{"2", "10", "1"}})
    EXPECT_EQ(named(chosen), chosen);
}

TEST(NaturalOrder, ComparesNumbersOfAnyLength) {
  const Strings sorted{
      "",   "a", "a.", "a01", "a1", "a1b", "a002", "a99999999999999999999", "a100000000000000000000",
      "a_", "b0"};
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    for (std::size_t j = 0; j < sorted.size(); ++j)
      EXPECT_EQ(io::naturally_before(sorted[i], sorted[j]), i < j) << sorted[i] << " " << sorted[j];
  }
  Strings arguments{"z", "r1/s.10", "r1/s.9", "r2/s.10", "r2/s.9", "b10", "a9"};
  io::undo_shell_order(arguments);
  EXPECT_THAT(arguments, ElementsAre("z", "r1/s.9", "r1/s.10", "r2/s.9", "r2/s.10", "b10", "a9"));
}

TEST_F(TextInput, AZarrStoreIsNamedAsSuch) {
  for (const std::string marker : {".zgroup", ".zarray", "zarr.json"}) {
    std::filesystem::create_directories(folder / (marker + "s") / "store");
    write("{}", marker + "s/store/" + marker);
    EXPECT_THAT(error_of([&] { lines({folder / (marker + "s")}); }), HasSubstr("store is a Zarr store"));
  }
}

TEST(Copies, AreOneFileOnlyWithOneInodeAndOneExactTime) {
  const io::FileIdentity file{.kernel = 1, .device = 2, .inode = 3, .changed_ns = 4'000'000'001};
  EXPECT_TRUE(io::provably_one_file(file, file));
  EXPECT_TRUE(io::provably_one_file(file, {9, 9, 3, 4'000'000'001}));
  EXPECT_FALSE(io::provably_one_file(file, {1, 9, 3, 4'000'000'001}));
  EXPECT_FALSE(io::provably_one_file(file, {9, 2, 9, 4'000'000'001}));
  EXPECT_FALSE(io::provably_one_file(file, {9, 2, 3, 4'000'000'002}));
  EXPECT_FALSE(io::provably_one_file({1, 2, 3, 4'000'000'000}, {9, 2, 3, 4'000'000'000}));
}

TEST_F(TextInput, AbsentAndRepeatedInputsAreRefused) {
  if (world_rank() == 0) std::filesystem::create_symlink("a", folder / "link");
  const std::string path = write("text", "a");
  const std::vector<std::pair<Strings, std::string>> cases{{{path, folder / "b"}, "No such file"},
                                                           {{folder / "*.csv"}, "no file matches"},
                                                           {{shared_folder()}, "holds no files"},
                                                           {{path, path}, "named twice"},
                                                           {{folder}, "named twice"},
                                                           {{"-", "-"}, "named twice"},
                                                           {{}, "no input"}};
  for (const auto& test : cases) EXPECT_THAT(error_of([&] { lines(test.first); }), HasSubstr(test.second));
}

TEST(Partitions, DependOnTheInputAlone) {
  constexpr std::uint64_t mebibyte = 1 << 20;
  EXPECT_EQ(io::partition_count({}, 0), 1);
  EXPECT_EQ(io::partition_count({}, 10 * mebibyte), 10);
  EXPECT_EQ(io::partition_count({}, 1000 * mebibyte + 1), 256);
  EXPECT_EQ(io::partition_count({}, 64'000 * mebibyte), 1000);
}

TEST(Partitions, MayFollowTheRanksAsSplits) {
  constexpr std::uint64_t gibibyte = 1 << 30;
  EXPECT_EQ(io::split_count(0, 1000), 1);
  EXPECT_EQ(io::split_count(16 * gibibyte, 2), 256);
  EXPECT_EQ(io::split_count(16 * gibibyte, 192), 32 * 192);
  EXPECT_EQ(io::split_count(gibibyte, 1000), 1024);
  EXPECT_EQ(io::split_count(100'000 * gibibyte, 10'000), 64 * 10'000);
}

TEST(Partitions, GoToRanksThatCanReadThem) {
  const detail::Hosts hosts{{"a", "b"}, {0, 1, 0, 1}};
  const std::vector<io::PartitionLoad> loads{{9, {1}}, {9, {1}}, {9, {0}}, {0, {}, true}, {5}, {5}, {5}, {5}};
  const auto placement = io::place_partitions(hosts, loads);
  EXPECT_THAT(placement.owned_by(0), ElementsAre(3, 4));
  EXPECT_THAT(placement.owned_by(1), ElementsAre(0, 5));
  EXPECT_THAT(placement.owned_by(2), ElementsAre(2, 6));
  EXPECT_THAT(placement.owned_by(3), ElementsAre(1, 7));
}

TEST_F(TextInput, RemotePartitionsGoWhereTheirBlocksAreStored) {
  runtime.hosts = {{"a", "B.cluster", "c"}, {0, 1, 2, 0}};
  const auto owners = [&](const std::vector<Strings>& block_hosts, std::optional<std::uint64_t> tiles = {}) {
    io::InputFile file{.size = 100 * block_hosts.size(), .remote = io::RemoteFile()};
    std::vector<io::Block>& blocks = file.remote->map.blocks;
    for (const Strings& hosts : block_hosts) blocks.push_back({100 * (blocks.size() + 1), hosts});
    const io::SplitPlan plan(runtime, {&file, 1}, {{file.size, tiles}}, {8},
                             io::SplitPlan::Sharing::by_weight);
    EXPECT_EQ(io::host_names(runtime.hosts, plan.load(7)), block_hosts.back());
    std::string ranks;
    for (int partition = 0; partition < 8; ++partition)
      ranks += std::to_string(plan.placement().owner(partition));
    return ranks;
  };
  EXPECT_EQ(owners({{"c"}, {"x", "a.cluster"}, {"b"}, {"a"}}), "22001133");
  EXPECT_EQ(owners({{"c"}, {"x", "a.cluster"}, {"b"}, {"a"}}, 16), "22001133");
  EXPECT_EQ(owners({{"c"}, {"c"}, {"x"}, {"c"}}), "22001133");
  EXPECT_EQ(owners({{"x"}, {"y"}}), "00112233");
}

TEST_F(TextInput, NodeLocalFilesAreReadWhereTheyLie) {
  if (world_size() == 1) GTEST_SKIP() << "one rank has one host";
  // Each rank is a host, whose disk is its working folder.
  runtime.hosts = {};
  for (int rank = 0; rank < world_size(); ++rank) {
    runtime.hosts.names.push_back(fmt::format("host{}", rank));
    runtime.hosts.host_of_rank.push_back(rank);
  }
  const auto home = std::filesystem::current_path();
  std::filesystem::create_directory(folder / std::to_string(world_rank()));
  std::filesystem::current_path(folder / std::to_string(world_rank()));
  std::ofstream("copy.csv") << "k,v\nall,0\n";
  if (world_rank() != 0) std::ofstream(fmt::format("own{}.csv", world_rank())) << "k,v\nown," << world_rank();
  std::ofstream("clash.txt") << repeated("a\n", 10'000) << world_rank() << repeated("a\n", 900'000);

  Strings expected{"<all> 0"};
  for (int rank = 1; rank < world_size(); ++rank) expected.push_back(fmt::format("<own> {}", rank));
  EXPECT_EQ(rows({"*.csv"}, key_and_number), expected);
  EXPECT_EQ(rows({"*.csv"}, key_and_number, {.partitions = 30}), expected);
  EXPECT_THAT(rows({"own1.csv"}, key_and_number), ElementsAre("<own> 1"));
  EXPECT_THAT(io::open_text(runtime, {"own1.csv"}, {})->hosts(0), ElementsAre("host1"));
  EXPECT_THAT(io::open_text(runtime, {"copy.csv"}, {})->hosts(0), ElementsAre());
  EXPECT_THAT(error_of([&] { lines({"clash.txt"}); }),
              HasSubstr("differs between the hosts host0 and host1"));
  std::filesystem::current_path(home);
}

TEST_F(TextInput, CompressedFilesOfManyMembersAreReadWholeOrRefused) {
  const std::string body = repeated("a,1\n", 100'000);
  for (const auto& [format, pack] : {std::pair{"gzip", &gzipped}, std::pair{"zstd", &with_zstd}}) {
    const std::string packed = pack("k,v\n" + body + "b,") + pack("") + pack("2\n");
    const Strings read =
        rows({write(packed), write("k,v\nc,3\n", "plain")}, key_and_number, {.partitions = 9});
    ASSERT_EQ(read.size(), 100'002U);
    EXPECT_EQ(read[100'000] + read[100'001], "<b> 2<c> 3");

    for (const std::string& bad :
         {packed.substr(0, packed.size() - 1), packed.substr(0, 30), packed + "more text"}) {
      EXPECT_THAT(error_of([&] { lines({write(bad)}); }), AllOf(HasSubstr("input.csv"), HasSubstr(format)));
    }
    const std::string late = write(pack("k,v\n" + body + "b,x\n"));
    EXPECT_THAT(error_of([&] { rows({late}, key_and_number); }), HasSubstr("line 100002"));
  }
}

TEST_F(TextInput, AGzipMemberMayBeCutAnywhereByARead) {
  std::array<Bytef, 6> field{'f', 'i', 'e', 'l', 'd', 0};
  gz_header header{
      .extra = field.data(), .extra_len = 6, .name = field.data(), .comment = field.data(), .hcrc = 1};
  const std::string member = gzipped_with(&header, "x\n");
  // Each padding puts a member one byte further across a multiple of the reader's 64 KiB.
  std::string packed = member;
  for (std::size_t i = 1; i < member.size() + 8; ++i) {
    packed.resize((i << 16) - member.size() + i);
    packed += member + member;
  }
  EXPECT_EQ(lines({write(packed)}), Strings(2 * member.size() + 15, "x"));
  packed[packed.size() - 6] ^= 1;
  EXPECT_THAT(error_of([&] { lines({write(packed)}); }), HasSubstr("checksum"));
}

TEST_F(TextInput, APipeIsReadOnceByRankZero) {
  const std::string path = folder / "pipe";
  std::jthread writer;
  if (world_rank() == 0) {
    ASSERT_EQ(mkfifo(path.c_str(), S_IRWXU), 0);
    writer =
        std::jthread([&] { std::ofstream(path) << gzipped("Title\nk,v\n" + repeated("a,1\n", 200'000)); });
  }
  const auto source = io::find_table(runtime, {path}, {.partitions = 4, .skip = 1})->open({});
  EXPECT_FALSE(source->repeatable());
  const auto count = [&] {
    return gather(*source, Order::forwards,
                  [&](int partition, Strings& out) {
                    source->read(partition,
                                 [&](const io::Batch& batch) { out.resize(out.size() + batch.rows); });
                  })
        .size();
  };
  EXPECT_EQ(count(), 200'000U);
  EXPECT_THAT(error_of(count), HasSubstr("only once"));
}

TEST_F(TextInput, AFileThatChangesItsSizeIsRefused) {
  for (const std::string later : {"a\n", "a\nb\nc\n"}) {
    const auto source = io::open_text(runtime, {write("a\nb\n")}, {});
    EXPECT_NE(io::open_text(runtime, {write(later)}, {})->fingerprint(), source->fingerprint());
    const auto read = [&](int partition, Strings& /*out*/) {
      source->read(partition, [](auto /*batch*/) {});
    };
    EXPECT_THAT(error_of([&] { gather(*source, Order::forwards, read); }),
                HasSubstr("changed while the job ran"));
  }
}

TEST_F(TextInput, AFileThatIsRewrittenWithItsOldSizeAndTimeIsRefused) {
  const std::string path = write("a\nb\n");
  const auto time = std::filesystem::last_write_time(path);
  const auto source = io::open_text(runtime, {path}, {});
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // Longer than a tick of the kernel's clock.
  write("c\nd\n");
  std::filesystem::last_write_time(path, time);
  const auto read = [&](int partition, Strings& /*out*/) { source->read(partition, [](auto /*batch*/) {}); };
  EXPECT_THAT(error_of([&] { gather(*source, Order::forwards, read); }),
              HasSubstr("changed while the job ran"));
}

TEST_F(TextInput, SmallFilesArePackedAndEveryByteAndRowIsCounted) {
  const std::string text = "k,v\n" + repeated("abcdefg,1\n", 10'000);
  for (int file = 0; file < 25; ++file) write(text, std::to_string(file));
  EXPECT_EQ(io::open_text(runtime, {folder}, {})->placement().partitions(), 3);
  EXPECT_EQ(io::open_text(runtime, {folder}, {.partitions = 77})->placement().partitions(), 77);
  rows({folder}, {}, {.partitions = 77});
  lines({folder}, {.partitions = 77, .pieces = true});
  runtime.comm.collectively("counting", [&] {
    EXPECT_EQ(runtime.comm.sum(runtime.recorder.finished().input_bytes), text.size() * 25 * 2);
    EXPECT_EQ(runtime.comm.sum(runtime.recorder.finished().input_records), 25U * (10'000 + 10'001));
  });
}

}  // namespace
}  // namespace fanin::testing
