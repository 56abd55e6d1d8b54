// The ranks share the listing, on one host and on several.

#include <fstream>

#include "comm/team.hpp"
#include "io/inputs.hpp"
#include "io/text/window.hpp"
#include "reading.hpp"

namespace fanin::testing {
namespace {

class Listing : public TextInput {
 protected:
  ~Listing() override { std::filesystem::current_path(home_); }

  /// Pairs of ranks become hosts. Each works in a folder of its own, which stands for its disk.
  void use_hosts() {
    runtime.hosts = {};
    for (int rank = 0; rank < world_size(); ++rank) {
      if (rank % 2 == 0) runtime.hosts.names.push_back(fmt::format("host{}", rank / 2));
      runtime.hosts.host_of_rank.push_back(rank / 2);
    }
    std::filesystem::create_directories(folder / std::to_string(host));
    std::filesystem::current_path(folder / std::to_string(host));
  }

  void on_each_host(detail::FunctionRef<void()> change) {
    if (world_rank() % 2 == 0) change();
    MPI_Barrier(MPI_COMM_WORLD);
  }

  void link(const std::filesystem::path& target, const std::string& name) {
    if (world_rank() == 0) std::filesystem::create_symlink(target, folder / name);
    MPI_Barrier(MPI_COMM_WORLD);
  }

  const int host = world_rank() / 2;
  const int hosts = (world_size() + 1) / 2;

 private:
  std::filesystem::path home_ = std::filesystem::current_path();
};

TEST_F(Listing, ATreeOfUnevenDepthComesInOrder) {
  const Strings names{"t/1", "t/2/1/1", "t/2/1/2", "t/2/3", "t/3", "t/10/9", "t/10/10/1/1", "t/11"};
  for (const std::string& name : names) {
    std::filesystem::create_directories((folder / name).parent_path());
    write(name, name);
  }
  std::filesystem::create_directories(folder / "t/4/empty");
  EXPECT_EQ(lines({folder / "t"}), names);
  use_hosts();
  EXPECT_EQ(lines({folder / "t"}), names);
  EXPECT_EQ(lines({folder / "t/?", folder / "t/10", folder / "t/11"}), names);
}

TEST_F(Listing, AFileThatTwoHostsFindUnderTwoNamesIsRefused) {
  use_hosts();
  std::filesystem::create_directories(folder / "data");
  const std::string path = write("a", "data/a");
  link(path, "soft");
  link(".", "data-link");
  if (world_rank() == 0) std::filesystem::create_hard_link(path, folder / "hard");
  MPI_Barrier(MPI_COMM_WORLD);
  for (const char* other : {"soft", "hard", "data-link/data/a", "data"})
    EXPECT_THAT(error_of([&] { lines({path, folder / other}); }), ::testing::HasSubstr("named twice"));
  link("..", "data/loop");
  EXPECT_THAT(error_of([&] { lines({folder / "data"}); }), ::testing::HasSubstr("named twice"));
}

TEST_F(Listing, ALinkOutOfASharedFolderLeadsToEachHostsOwnFiles) {
  use_hosts();
  on_each_host([&] {
    std::filesystem::create_directory("own");
    std::ofstream(fmt::format("own/{}", host)) << host;
  });
  std::filesystem::create_directories(folder / "shared/deep");
  write("all", "shared/all");
  link("/proc/self/cwd/own", "shared/deep/own");
  Strings expected{"all"};
  for (int other = 0; other < hosts; ++other) expected.push_back(std::to_string(other));
  EXPECT_EQ(lines({folder / "shared"}), expected);
  EXPECT_EQ(lines({folder / "shared/all", folder / "shared/*/own/*"}), expected);
}

TEST_F(Listing, EachHostWatchesItsOwnCopy) {
  if (hosts < 2) GTEST_SKIP() << "it takes two hosts";
  use_hosts();
  on_each_host([&] {
    std::ofstream("everywhere") << "text";
    std::filesystem::last_write_time("everywhere", std::filesystem::file_time_type(std::chrono::hours(host)));
    if (host % 2 == 1) std::ofstream("odd") << "text";
  });
  const std::vector<io::InputFile> files = io::list_inputs(runtime, {"*"});
  io::HostSet odd;
  for (int other = 1; other < hosts; other += 2) odd.push_back(other);
  ASSERT_EQ(files.size(), 2U);
  EXPECT_EQ(files[0].hosts, io::HostSet());
  EXPECT_EQ(files[1].hosts, odd);
  EXPECT_EQ(files[0].stamp, io::status_of("everywhere").stamp());
  EXPECT_EQ(lines({"*"}, {.partitions = 9}), Strings(2, "text"));
}

TEST_F(Listing, ATeamMergesInTheOrderOfItsRanks) {
  use_hosts();
  std::string all = std::to_string(world_rank());
  std::string leaders = all;
  detail::ByteBuffer from_leader(all);
  runtime.comm.collectively("merging", [&] {
    const auto join = [](std::string& earlier, const std::string& later) { earlier += later; };
    detail::Team::of_all(runtime.comm).merge(all, join);
    detail::Team::of_host_leaders(runtime).merge(leaders, join);
    detail::Team::of_own_host(runtime).broadcast(from_leader);
  });
  EXPECT_EQ(from_leader.view(), std::to_string(2 * host));
  if (world_rank() != 0) return;
  EXPECT_EQ(all, std::string("0123456789").substr(0, world_size()));
  EXPECT_EQ(leaders, std::string("02468").substr(0, hosts));
}

TEST_F(Listing, FarIntoAFileAMessageNamesTheByte) {
  const std::string path = write(repeated("a\n", 100'000));
  const std::uint64_t far = io::text::Window::line_count_limit + 5;
  if (world_rank() != 0) return;
  std::filesystem::resize_file(path, far + 10);  // It is sparse.
  const io::InputFile file = io::status_of(path).as_input(path);
  io::text::Window window(file, [] {});
  EXPECT_THAT(window.place(4), ::testing::EndsWith("input.csv, line 3"));
  window.seek(far);
  EXPECT_THAT(window.place(far), ::testing::EndsWith(fmt::format("input.csv, byte {}", far + 1)));
}

}  // namespace
}  // namespace fanin::testing
