#include "io/output/whole_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

namespace fanin::io {
namespace {

Error already_exists(const std::string& path) {
  return detail::usage_error(detail::printable(path) + " already exists (to replace it, pass --overwrite)");
}

Error cannot_write(const std::string& path) {
  const int cause = errno;
  const std::string action = "cannot write " + detail::printable(path);
  errno = cause;
  return detail::system_error(action);
}

/// The file that a symbolic link leads to is replaced, not the link.
std::string replaceable_target(const std::string& path, bool overwrite) {
  constexpr int most_links = 40;
  std::filesystem::path target = path;
  std::error_code unreadable;  // Reported when the partial file is created.
  for (int links = 0; links < most_links && is_symlink(target, unreadable); ++links) {
    target = target.parent_path() / read_symlink(target);
  }
  if (!target.has_filename() || is_directory(target, unreadable)) {
    throw detail::usage_error(detail::printable(path) + " is a folder: name a file to write");
  }
  if (exists(target, unreadable)) {
    if (!overwrite) throw already_exists(path);
    if (!is_regular_file(target, unreadable)) {
      throw detail::usage_error(detail::printable(path) + " is not a regular file, so it cannot be replaced");
    }
  }
  return target;
}

std::string partial_beside(const std::filesystem::path& target) {
  constexpr std::size_t longest_stem = 240;  // Names have at most 255 bytes.
  return target.parent_path() / ("." + target.filename().string().substr(0, longest_stem) + ".partial");
}

detail::File create_partial(const std::string& partial, const std::string& target, const std::string& name) {
  unlink(partial.c_str());
  struct stat older {};
  const bool replaces = stat(target.c_str(), &older) == 0;
  const mode_t mode = replaces ? (older.st_mode & 0777) | S_IRUSR | S_IWUSR : 0666;
  const int descriptor = open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) throw cannot_write(name);
  return {descriptor, detail::printable(name)};
}

/// Makes a rename last. Not every file system can, and the file is in place either way.
void sync_folder_of(const std::filesystem::path& file) {
  const int descriptor = open((file.parent_path() / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

}  // namespace

WholeFile::WholeFile(const std::string& path, bool overwrite)
    : target_(replaceable_target(path, overwrite)),
      partial_(partial_beside(target_)),
      overwrite_(overwrite),
      file_(create_partial(partial_, target_, path)) {}

WholeFile::~WholeFile() {
  if (owns_partial()) unlink(partial_.c_str());
}

bool WholeFile::owns_partial() const {
  struct stat own {};
  struct stat named {};
  return fstat(file_.descriptor(), &own) == 0 && stat(partial_.c_str(), &named) == 0 &&
         own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

void WholeFile::commit() {
  file_.sync();
  if (!owns_partial()) {
    throw Error("cannot write " + file_.name() + ": another job is writing it too");
  }
  // Unlike a rename, a link never replaces a file, even over NFS. A few file systems have no links.
  if (!overwrite_ && link(partial_.c_str(), target_.c_str()) == 0) {
    unlink(partial_.c_str());
  } else if (!overwrite_ && (errno == EEXIST || access(target_.c_str(), F_OK) == 0)) {
    throw already_exists(file_.name());
  } else if (rename(partial_.c_str(), target_.c_str()) != 0) {
    throw cannot_write(file_.name());
  }
  sync_folder_of(target_);
}

void reserve_space(const detail::File& file, std::uint64_t bytes) {
  rlimit size_limit{};
  if (getrlimit(RLIMIT_FSIZE, &size_limit) == 0 && bytes > size_limit.rlim_cur) {
    throw Error("cannot write " + file.name() + ": it would pass the limit on file size (ulimit -f)");
  }
  if (fallocate(file.descriptor(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(bytes)) == 0) return;
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) throw cannot_write(file.name());
}

}  // namespace fanin::io
