#include "io/input_file.hpp"

#include <sys/stat.h>
#include <xxhash.h>

#include <array>

#include "fanin/error.hpp"

namespace fanin::io {

std::uint64_t FileStatus::stamp() const {
  // Leaves out the inode, which some FUSE and SMB mounts renumber when their caches expire.
  const std::array facts{static_cast<std::int64_t>(size), modified_ns, changed_ns};
  return XXH3_64bits(facts.data(), sizeof facts);
}

FileStatus status_of(const std::string& path, Links links) {
  struct stat status {};
  if ((links == Links::followed ? stat : lstat)(path.c_str(), &status) != 0)
    throw detail::system_error("cannot read " + detail::printable(path), Error::Kind::input);
  const auto nanoseconds = [](const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; };
  return {S_ISREG(status.st_mode),
          S_ISDIR(status.st_mode),
          status.st_dev,
          status.st_ino,
          static_cast<std::uint64_t>(status.st_size),
          nanoseconds(status.st_mtim),
          nanoseconds(status.st_ctim),
          S_ISLNK(status.st_mode)};
}

void require_unchanged(const InputFile& file) {
  if (file.remote || !file.stamp) return;
  if (status_of(file.path).stamp() != file.stamp) throw changed_while_read(file);
}

Error changed_while_read(const InputFile& file) {
  return detail::input_error(detail::printable(file.path) +
                             " changed while the job ran: run it again when nothing writes to the file");
}

}  // namespace fanin::io
