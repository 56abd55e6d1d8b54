#include "io/output/whole_file.hpp"

#include <chrono>
#include <fstream>
#include <random>

#include "support/support.hpp"

namespace fanin::io {
namespace {

namespace fs = std::filesystem;
using namespace fanin::testing;

fs::path folder_of_this_rank() {
  fs::path folder = shared_folder() / std::to_string(world_rank());
  fs::create_directory(folder);
  return folder;
}

TEST(WholeFiles, OfTwoWritersTheLastToCommitWinsWhole) {
  const std::string path = folder_of_this_rank() / "a";
  WholeFile first(path, true);
  WholeFile second(path, true);
  first.file().write("the first");
  second.file().write("second");
  second.commit();
  EXPECT_EQ(read_file(path), "second");
  first.commit();
  EXPECT_EQ(read_file(path), "the first");
}

TEST(WholeFiles, HaveTheirSizeBeforeAnyDataIsWritten) {
  const WholeFile whole(folder_of_this_rank() / "a", false, {.size = 6, .pieces = {{1, "ab"}}});
  EXPECT_EQ(read_file(whole.partial_path()), std::string("\0ab\0\0\0", 6));
}

TEST(PartialFiles, AreRemovedOnlyOnceTheirWriterIsKnownToBeGone) {
  const fs::path folder = folder_of_this_rank();
  const PartialFile live(folder, 0666, "live");
  const fs::path dead = PartialFile(folder, 0666, "dead").path();
  // The locks of these writers cannot be seen from here.
  const fs::path remote = folder / ".fanin-0123456789abcdef-0000000000000001.partial";
  const fs::path old_remote = folder / ".fanin-0123456789abcdef-0000000000000002.partial";
  const fs::path users = folder / ".notes.partial";
  for (const fs::path& path : {dead, remote, old_remote, users}) std::ofstream(path) << "bytes";
  for (const fs::path& path : {fs::path(live.path()), old_remote, users})
    last_write_time(path, last_write_time(path) - std::chrono::days(8));

  remove_abandoned_partial_files(folder);
  for (const fs::path& path : {fs::path(live.path()), remote, users}) EXPECT_TRUE(exists(path)) << path;
  for (const fs::path& path : {dead, old_remote}) EXPECT_FALSE(exists(path)) << path;
}

TEST(FileLayouts, ReadBackLikeAFile) {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    FileLayout layout;
    std::string file(300, '\0');
    for (char letter = 'a'; letter <= 'z'; ++letter) {
      const std::string bytes(1 + random() % 30, letter);
      const std::size_t offset = random() % 250;
      layout.write(offset, bytes);
      file.replace(offset, bytes.size(), bytes);

      std::string read(random() % 50, '?');
      const std::size_t from = random() % 250;
      layout.read(from, read);
      ASSERT_EQ(read, file.substr(from, read.size()));
    }
    // A piece that covered a gap would overwrite the data that belongs there.
    for (const auto& [offset, piece] : layout.pieces) EXPECT_EQ(piece.find('\0'), std::string::npos);
  }
}

}  // namespace
}  // namespace fanin::io
