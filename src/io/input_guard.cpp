#include "io/input_guard.hpp"

#include <unistd.h>

#include "base/file_uses.hpp"
#include "base/paths.hpp"
#include "io/checkpoint_names.hpp"

namespace fanin::io {

void guard_inputs(detail::Runtime& runtime, std::vector<InputFile>& files) {
  const std::string first = files.front().path;
  std::erase_if(files, [](const InputFile& file) { return is_checkpoint_folder_file(file.path); });
  if (files.empty())
    throw detail::input_error(detail::printable(first) +
                              " belongs to a checkpoint, and is not read as input");
  if (runtime.comm.rank() != 0) return;

  std::vector<std::string> paths;
  std::vector<std::uint64_t> inodes;
  for (const InputFile& file : files) {
    if (file.path != "-") {
      paths.push_back(file.path);
    } else if (const auto redirected = detail::redirected_file(STDIN_FILENO)) {
      paths.push_back(*redirected);
    }
    inodes.resize(paths.size(), file.inode);
  }
  runtime.file_uses->note_read(paths, detail::FileRole::input, inodes);
}

}  // namespace fanin::io
