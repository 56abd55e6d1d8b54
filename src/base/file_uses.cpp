#include "base/file_uses.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "base/paths.hpp"
#include "fanin/error.hpp"

namespace fanin::detail {
namespace {

const char* role_name(FileRole role) {
  switch (role) {
    case FileRole::input: return "an input";
    case FileRole::result: return "the result";
    case FileRole::bad_rows: return "the list of bad rows";
    case FileRole::checkpoint: return "a checkpoint";
    default: return "the metrics file";
  }
}

/// As users are likely to have typed it.
std::string shown_path(const std::filesystem::path& path) {
  std::error_code unknown;
  const auto relative = path.lexically_relative(std::filesystem::current_path(unknown));
  return printable(relative.empty() || *relative.begin() == ".." ? path.native() : relative.native());
}

/// Whether `a` and `b` resolve to the same file. Neither has to exist.
bool lead_to_one_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code absent;
  if (equivalent(a, b, absent)) return true;
  const std::filesystem::path first = link_target(a);
  const std::filesystem::path second = link_target(b);
  return first.filename() == second.filename() && equivalent(folder_of(first), folder_of(second), absent);
}

/// Whether `inner` would be replaced together with a folder. Neither need exist.
bool lies_within(const FileUses::Claim& inner, const FileUses::Claim& outer) {
  if (!outer.is_folder) return false;
  std::error_code unknown;
  const auto relative = weakly_canonical(link_target(inner.path), unknown)
                            .lexically_relative(weakly_canonical(outer.path, unknown));
  return !relative.empty() && *relative.begin() != "..";
}

Error folder_holds(const std::filesystem::path& folder, const std::filesystem::path& file, FileRole role) {
  return usage_error(
      fmt::format("{} is {}, and would be replaced with the folder {}: write the result elsewhere",
                  shown_path(file), role_name(role), shown_path(folder)));
}

}  // namespace

void FileUses::note_read(std::span<const std::string> paths, FileRole role,
                         std::span<const std::uint64_t> inodes) {
  std::error_code unknown;
  const std::filesystem::path here = std::filesystem::current_path(unknown);
  for (std::size_t i = 0; i < paths.size(); ++i)
    unidentified_.try_emplace(here / paths[i], Reading{role}).first->second.inode =
        inodes.empty() ? 0 : inodes[i];
  for (const auto& weak : claims_) {
    if (const auto claim = weak.lock()) refuse_other_role(*claim);
  }
}

std::shared_ptr<const FileUses::Claim> FileUses::claim(const Claim& wanted) {
  const auto claim = std::make_shared<const Claim>(
      Claim{absolute(wanted.path), wanted.role, wanted.appends, wanted.is_folder});
  if (claim->role == FileRole::metrics) metrics_claim_.reset();
  std::erase_if(claims_, [](const auto& weak) { return weak.expired(); });
  for (const auto& weak : claims_) {
    const auto other = weak.lock();
    if (!(claim->appends && other->appends) && lead_to_one_file(claim->path, other->path)) {
      throw usage_error(fmt::format(
          "the paths of {} and {} name the same file, {}: change one of them", role_name(claim->role),
          other->role == claim->role ? "another output" : role_name(other->role), shown_path(claim->path)));
    }
    if (lies_within(*claim, *other)) throw folder_holds(other->path, claim->path, claim->role);
    if (lies_within(*other, *claim)) throw folder_holds(claim->path, other->path, other->role);
  }
  refuse_other_role(*claim);
  if (claim->role == FileRole::metrics) metrics_claim_ = claim;
  return claims_.emplace_back(claim).lock();
}

void FileUses::note_written(const std::filesystem::path& path, FileRole role) {
  if (const auto file = identity_of(path)) uses_[*file] = {absolute(path), role};
}

bool FileUses::is_new_folder(const std::filesystem::path& folder) {
  return folders_.insert(absolute(folder)).second;
}

std::optional<FileUses::Identity> FileUses::identity_of(const std::filesystem::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
    return std::nullopt;
  return Identity(status.st_dev, status.st_ino);
}

std::optional<FileUses::Use> FileUses::use_of(const Identity& file) const {
  const auto known = uses_.find(file);
  // A removed file's inode may have been reused.
  if (known == uses_.end() || identity_of(known->second.path) != file) return std::nullopt;
  return known->second;
}

void FileUses::refuse_other_role(const Claim& claim) {
  const auto file = identity_of(claim.path);
  // `fanin groupby data/ > data/out.csv` lists its own output as an input. That file is empty, so no data is
  // at risk.
  if (!file || (claim.appends && is_empty(claim.path))) return;
  if (claim.is_folder) return refuse_other_roles_within(claim, *file);
  // An input that is no link can be this file only if it has its name, or is a hard link to it.
  const std::string ending = "/" + link_target(claim.path).filename().native();
  std::erase_if(unidentified_, [&](const auto& entry) {
    const auto& [path, reading] = entry;
    if (reading.inode != 0 && reading.inode != file->second && !path.ends_with(ending)) return false;
    if (const auto read = identity_of(path); read && !use_of(*read)) uses_[*read] = {path, reading.role};
    return true;
  });
  if (const auto use = use_of(*file); use && use->role != claim.role) {
    throw usage_error(fmt::format("{0} is both {1} and {2}: write {1} elsewhere", shown_path(claim.path),
                                  role_name(claim.role), role_name(use->role)));
  }
}

void FileUses::refuse_other_roles_within(const Claim& folder, const Identity& identity) const {
  namespace fs = std::filesystem;
  if (const auto use = use_of(identity); use && use->role == folder.role)
    return;  // The context's own result.
  std::set<fs::path> names;
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder.path, unreadable), end; entry != end; entry.increment(unreadable))
    names.insert(entry->path().filename());
  std::set<fs::path> other_folders;
  const auto refuse_if_within = [&](const fs::path& file, FileRole role) {
    if (names.contains(file.filename()) && other_folders.insert(folder_of(file)).second &&
        identity_of(folder_of(file)) == identity)
      throw folder_holds(folder.path, file, role);
  };
  if (names.empty()) return;
  for (const auto& [path, reading] : unidentified_)
    refuse_if_within(reading.inode == 0 ? link_target(path) : fs::path(path), reading.role);
  for (const auto& [file, use] : uses_) {
    if (use.role != folder.role) refuse_if_within(link_target(use.path), use.role);
  }
}

}  // namespace fanin::detail
