#include "io/output/whole_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/paths.hpp"
#include "io/output/folders.hpp"

namespace fanin::io {
namespace {

Error cannot_write(const std::string& name) {
  const int cause = errno;
  const std::string action = "cannot write " + name;
  errno = cause;
  return detail::system_error(action);
}

/// The permissions of a new file at `target`, which are no wider than those of the file that it replaces.
/// Throws if it may not be written.
mode_t mode_for(const std::filesystem::path& target, bool overwrite, const std::string& name) {
  struct stat older {};
  const bool exists = stat(target.c_str(), &older) == 0;
  if (!exists && errno != ENOENT) throw cannot_write(name);
  if (!target.has_filename() || (exists && S_ISDIR(older.st_mode)))
    throw detail::usage_error(name + " is a folder: name a file to write");
  if (!exists) return 0666;
  if (!overwrite) throw already_exists(name);
  if (!S_ISREG(older.st_mode))
    throw detail::usage_error(name + " is not a regular file, so it cannot be replaced");
  return (older.st_mode & 0777) | S_IRUSR | S_IWUSR;
}

void set_size(const detail::File& file, std::uint64_t bytes) {
  check_size_limit(file, bytes);
  const auto size = static_cast<off_t>(bytes);
  if (size == 0 || fallocate(file.descriptor(), 0, 0, size) == 0) return;
  if (errno == ENOSPC || errno == EDQUOT || ftruncate(file.descriptor(), size) != 0)
    throw cannot_write(file.name());
}

}  // namespace

Error already_exists(const std::string& name) {
  return detail::usage_error(name + " already exists (to replace it, pass " +
                             detail::setting("overwrite", true) + ")");
}

void write_layout(const detail::File& file, const FileLayout& layout) {
  set_size(file, layout.size);
  for (const auto& [offset, bytes] : layout.pieces) file.write_at(offset, bytes);
}

WholeFile::WholeFile(const std::string& path, bool overwrite, const FileLayout& layout)
    : target_(detail::link_target(path)),
      overwrite_(overwrite),
      partial_(detail::folder_of(target_), mode_for(target_, overwrite, detail::printable(path)),
               detail::printable(path)) {
  write_layout(file(), layout);
}

void WholeFile::commit() {
  file().sync();
  const char* partial = partial_path().c_str();
  // Unlike a rename, a link never replaces a file, even over NFS. A few file systems have no links.
  if (!overwrite_ && link(partial, target_.c_str()) == 0) {
    unlink(partial);
  } else if (!overwrite_ && (errno == EEXIST || access(target_.c_str(), F_OK) == 0)) {
    throw already_exists(file().name());
  } else if (rename(partial, target_.c_str()) != 0) {
    throw cannot_write(file().name());
  }
  sync_folder(detail::folder_of(target_));
}

void check_size_limit(const detail::File& file, std::uint64_t bytes) {
  rlimit size_limit{};
  if (getrlimit(RLIMIT_FSIZE, &size_limit) == 0 && bytes > size_limit.rlim_cur) {
    throw Error("cannot write " + file.name() + ": it would pass the limit on file size (ulimit -f)");
  }
}

}  // namespace fanin::io
