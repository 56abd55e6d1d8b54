#include "io/output/shared_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "base/paths.hpp"
#include "base/urls.hpp"
#include "comm/team.hpp"
#include "io/output/folders.hpp"
#include "io/output/format.hpp"
#include "io/output/whole_file.hpp"

namespace fanin::io {
namespace {

namespace fs = std::filesystem;

/// Hadoop's sign of a finished job, for which workflow tools wait.
constexpr const char* success_name = "_SUCCESS";
constexpr std::string_view part_prefix = "part-";
/// Many readers sort names by their bytes, so all numbers have this width. Spark's parts have 5 digits.
constexpr std::size_t part_digits = 7;

bool is_result_file(const fs::directory_entry& entry) {
  const std::string name = entry.path().filename();
  const std::size_t dot = name.find_first_not_of("0123456789", part_prefix.size());
  const bool is_part = name.starts_with(part_prefix) && dot != std::string::npos &&
                       dot >= part_prefix.size() + part_digits && name[dot] == '.';
  return (is_part || name == success_name) && !entry.is_symlink() && entry.is_regular_file();
}

std::vector<std::string> paths_in(const fs::path& folder) {
  std::vector<std::string> paths;
  std::error_code absent;
  for (fs::directory_iterator entry(folder, absent), end; entry != end; entry.increment(absent))
    paths.push_back(entry->path());
  return paths;
}

}  // namespace

SharedFolder::SharedFolder(detail::Runtime& runtime, const std::string& path, std::string ending,
                           bool overwrite)
    : runtime_(&runtime), name_(detail::printable(path)), ending_(std::move(ending)), overwrite_(overwrite) {
  std::optional<PartialFolder> trial;
  if (runtime.comm.rank() == 0) {
    detail::require_local(path, "an output");
    target_ = output::without_end_slashes(detail::link_target(output::without_end_slashes(path)));
    if (const fs::path last = target_.filename(); last.empty() || last == "." || last == "..")
      throw detail::usage_error(name_ + " cannot be replaced by a folder of parts: name a new folder in it");
    claim_ = runtime.file_uses->claim({.path = target_, .role = detail::FileRole::result, .is_folder = true});
    const fs::path parent = detail::folder_of(target_);
    if (runtime.file_uses->is_new_folder(parent)) remove_abandoned_partial_files(parent);
    trial.emplace(parent, require_replaceable(), name_);
  }
  runtime.comm.collectively("opening a folder", [&] { announce(trial ? trial->path() : fs::path()); });
}

mode_t SharedFolder::require_replaceable() const {
  struct stat older {};
  if (stat(target_.c_str(), &older) != 0) {
    if (errno == ENOENT) return 0777;
    throw detail::system_error("cannot write " + name_);
  }
  if (!S_ISDIR(older.st_mode))
    throw detail::usage_error(name_ + " is a file, so it is not replaced by a folder of parts");
  if (struct stat parent{};
      stat(detail::folder_of(target_).c_str(), &parent) == 0 && parent.st_dev != older.st_dev)
    throw detail::usage_error(name_ + " is a mount point, which cannot be replaced: name a new folder in it");
  bool has_parts = false;
  for (const fs::directory_entry& entry : fs::directory_iterator(target_)) {
    has_parts = true;
    if (is_result_file(entry)) continue;
    throw detail::usage_error(
        fmt::format("{} holds {}, which is no part of a result, so it is not replaced: name a new folder",
                    name_, detail::printable(entry.path().filename().native())));
  }
  if (has_parts && !overwrite_) throw already_exists(name_);
  return (older.st_mode & 0777) | S_IRWXU;
}

fs::path SharedFolder::announce(const fs::path& partial) const {
  detail::ByteBuffer bytes(partial.native());
  runtime_->comm.broadcast(bytes, 0);
  fs::path announced(bytes.view());
  if (detail::Team::of_own_host(*runtime_).is_first() && access(announced.c_str(), W_OK) != 0) {
    const detail::Hosts& hosts = runtime_->hosts;
    throw detail::usage_error(fmt::format(
        "the host {} cannot write in {}: a folder of parts must be on a file system that all hosts share, or "
        "else name a file",
        hosts.names[hosts.host_of_rank[runtime_->comm.rank()]], name_));
  }
  return announced;
}

void SharedFolder::put_in_place(const fs::path& partial) const {
  const auto fail_unless_taken = [&] {
    if (errno != ENOTEMPTY && errno != EEXIST && errno != ENOENT)
      throw detail::system_error("cannot write " + name_);
  };
  // A rename replaces only an empty folder. The loop repeats if another job has finished in between.
  for (int attempt = 0; attempt < 8; ++attempt) {
    if (rename(partial.c_str(), target_.c_str()) == 0) return;
    fail_unless_taken();
    require_replaceable();
    if (renameat2(AT_FDCWD, partial.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0) return;

    // NFS and Lustre cannot exchange, so there the result is absent between two renames.
    const PartialFolder older(detail::folder_of(target_), S_IRWXU, name_);
    if (rename(target_.c_str(), older.path().c_str()) != 0) {
      fail_unless_taken();
    } else if (rename(partial.c_str(), target_.c_str()) == 0) {
      return void(rename(older.path().c_str(), partial.c_str()));
    } else {
      rename(older.path().c_str(), target_.c_str());
    }
  }
  throw detail::system_error("cannot write " + name_);
}

void SharedFolder::write(detail::FunctionRef<void(MakePart)> write_own_parts) const {
  detail::Communicator& comm = runtime_->comm;
  std::optional<PartialFolder> partial;
  if (comm.rank() == 0) partial.emplace(detail::folder_of(target_), require_replaceable(), name_);

  // After a failure the partial folder stays until all ranks have stopped, or its loss might hide the cause.
  fs::path folder;
  comm.collectively("writing a folder", [&] {
    folder = announce(partial ? partial->path() : fs::path());
    write_own_parts([&](int number, const FileLayout& layout) {
      const std::string name = fmt::format("{}{:0{}}{}", part_prefix, number, part_digits, ending_);
      detail::File part(folder / name, O_WRONLY | O_CREAT | O_EXCL, name_ + name);
      write_layout(part, layout);
      return part;
    });
  });

  comm.collectively("replacing a folder", [&] {
    if (partial) {
      detail::File(folder / success_name, O_WRONLY | O_CREAT, name_ + success_name).sync();
      sync_folder(folder);
      put_in_place(folder);
      sync_folder(detail::folder_of(target_));
      runtime_->file_uses->note_written(target_, detail::FileRole::result);
    }
    remove_together(comm, partial ? paths_in(folder) : std::vector<std::string>());
  });
  partial.reset();
  comm.barrier();
  if (detail::Team::of_own_host(*runtime_).is_first()) refresh_folder(detail::folder_of(folder));
  comm.barrier();
}

}  // namespace fanin::io
