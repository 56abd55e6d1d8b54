#include "io/checkpoint_names.hpp"

#include <fmt/format.h>

#include <cstdio>

namespace fanin::io {

std::string checkpoint_part_name(std::uint32_t run, int rank, int number) {
  return fmt::format("fanin-part-{:08x}-{}-{}.h5", run, rank, number);
}

bool is_checkpoint_part(const std::filesystem::path& path) {
  const std::string name = path.filename();
  unsigned run = 0;
  int rank = 0;
  int number = 0;
  return name == iteration_part_name ||
         (std::sscanf(name.c_str(), "fanin-part-%8x-%9d-%9d", &run, &rank, &number) == 3 &&
          name == checkpoint_part_name(run, rank, number));
}

bool is_checkpoint_folder_file(const std::filesystem::path& path) {
  return path.filename() == suspend_marker_name || is_checkpoint_part(path);
}

}  // namespace fanin::io
