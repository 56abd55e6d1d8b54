// A partial file is named `.fanin-SCOPE-TOKEN.partial`. TOKEN is random. SCOPE says who can see its writer's
// lock: a free lock proves that the writer has died only to a process of the same scope.

#include "io/output/partial_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <fstream>
#include <random>

#include "base/mounts.hpp"
#include "fanin/detail/base/hash.hpp"

namespace fanin::io {
namespace {

/// Where locks prove nothing, a file counts as abandoned once nobody has written to it for this long.
constexpr std::chrono::days abandoned_after(7);

/// Whether the mount's locks are kept where the files are, and so hold among all hosts that mount it so.
bool has_global_locks(dev_t device) {
  const detail::Mount mount = detail::mount_of(device);
  if (mount.type.starts_with("nfs")) return mount.has_option("local_lock=none");
  if (mount.type == "lustre") return mount.has_option("flock");
  return mount.type == "gpfs" || mount.type == "ceph" || mount.type == "ext4" || mount.type == "xfs";
}

/// 0 for global locks. Any others hold within one mount on one running kernel.
std::uint64_t lock_scope(const std::filesystem::path& folder) {
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0) return random_token();
  if (has_global_locks(status.st_dev)) return 0;
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  return boot.empty() ? random_token() : detail::hash_words(detail::hash_bytes(boot), status.st_dev);
}

std::string partial_prefix(std::uint64_t scope) { return fmt::format(".fanin-{:016x}-", scope); }

std::string partial_name(std::uint64_t scope, std::uint64_t token) {
  return fmt::format("{}{:016x}.partial", partial_prefix(scope), token);
}

bool is_partial_name(const std::string& name) {
  return name.starts_with(".fanin-") && name.ends_with(".partial") &&
         name.size() == partial_name(0, 0).size();
}

std::filesystem::path folder_locked_by(const std::string& partial_file) { return partial_file + ".parts"; }

enum class Lock { taken, busy, unsupported };

/// Locks a byte far beyond any data, because on some file systems a lock keeps other ranks from writing.
Lock try_lock(const detail::File& file, short type) {
  struct flock range {};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = off_t{1} << 62;
  range.l_len = 1;
  if (fcntl(file.descriptor(), F_OFD_SETLK, &range) == 0) return Lock::taken;
  return errno == EAGAIN || errno == EACCES ? Lock::busy : Lock::unsupported;
}

}  // namespace

std::uint64_t random_token() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>()(random);
}

PartialFile::PartialFile(const std::filesystem::path& folder, mode_t mode, const std::string& name)
    : file_(-1, name) {
  const std::string failure = "cannot write " + name;
  // Until it is locked, a new file looks abandoned. If another job takes it for that, start again, in a scope
  // that nobody shares. A file that cannot be locked gets such a scope too.
  for (const bool is_last : {false, true}) {
    const std::uint64_t scope = is_last ? random_token() : lock_scope(folder);
    path_ = folder / partial_name(scope, random_token());
    const int descriptor = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0) throw detail::system_error(failure);
    file_ = detail::File(descriptor, name);
    const bool locked = try_lock(file_, F_WRLCK) == Lock::taken;
    if (is_last || (locked && access(path_.c_str(), F_OK) == 0)) return;
    unlink(path_.c_str());
  }
}

PartialFile::~PartialFile() { unlink(path_.c_str()); }

PartialFolder::PartialFolder(const std::filesystem::path& parent, mode_t mode, const std::string& name)
    : lock_(parent, 0666, name), path_(folder_locked_by(lock_.path())) {
  if (mkdir(path_.c_str(), mode) != 0) throw detail::system_error("cannot write " + name);
}

PartialFolder::~PartialFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

void remove_abandoned_partial_files(const std::filesystem::path& folder) {
  std::error_code ignored;
  for (std::filesystem::directory_iterator entry(folder, ignored), end; entry != end;
       entry.increment(ignored)) {
    const std::string name = entry->path().filename();
    if (!is_partial_name(name)) continue;
    const detail::File file(open(entry->path().c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC),
                            name);
    struct stat status {};
    if (fstat(file.descriptor(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    const Lock lock = try_lock(file, F_RDLCK);
    const auto idle =
        std::chrono::system_clock::now() - std::chrono::system_clock::from_time_t(status.st_mtime);
    if ((lock == Lock::taken && name.starts_with(partial_prefix(lock_scope(folder)))) ||
        (lock != Lock::busy && idle > abandoned_after)) {
      remove_all(folder_locked_by(entry->path()), ignored);
      unlink(entry->path().c_str());
    }
  }
}

}  // namespace fanin::io
