#include "io/output/folders.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "comm/team.hpp"

namespace fanin::io {

void sync_folder(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

void refresh_folder(const std::filesystem::path& folder) {
  struct statx status {};
  statx(AT_FDCWD, folder.c_str(), AT_STATX_FORCE_SYNC, STATX_MTIME, &status);
}

void remove_together(detail::Communicator& comm, const std::vector<std::string>& paths) {
  detail::ByteBuffer bytes = detail::to_bytes(paths);
  comm.broadcast(bytes, 0);
  const auto all = detail::from_bytes<std::vector<std::string>>(bytes.view());
  const auto [begin, end] = detail::Team::of_all(comm).share_of(all.size());
  for (std::size_t i = begin; i < end; ++i) unlink(all[i].c_str());
  comm.barrier();
}

}  // namespace fanin::io
