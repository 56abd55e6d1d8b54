#include "io/directory.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <memory>

#include "base/urls.hpp"
#include "io/allowances.hpp"
#include "io/natural_order.hpp"
#include "io/text/other_formats.hpp"
#include "io/webhdfs_module.hpp"

namespace fanin::io {
namespace {

using detail::input_error;
using detail::printable;

/// Only the process that was given such a name can open it.
bool names_a_descriptor(const std::string& name) {
  return name == "-" || name == "/dev/stdin" || name.starts_with("/dev/fd/") || name.starts_with("/proc/");
}

bool is_glob(const std::string& name) { return name.find_first_of("*?[") != std::string::npos; }

bool is_there(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

bool marks_zarr_store(std::string_view name) {
  return name == ".zgroup" || name == ".zarray" || name == ".zmetadata" || name == "zarr.json";
}

/// A name such as `_zip=007` is that of a partition, as in Spark.
bool is_hidden(std::string_view name) {
  return name.front() == '.' || (name.front() == '_' && name.find('=') == std::string_view::npos);
}

/// Such a table keeps the files of its earlier versions among the current ones.
void refuse_table_log(const std::string& folder, std::string_view name) {
  if (name != "_delta_log" && name != ".hoodie") return;
  throw input_error(
      fmt::format("{} is a {} table, whose files may hold deleted rows (write it out as plain Parquet)",
                  printable(folder), name == ".hoodie" ? "Hudi" : "Delta Lake"));
}

}  // namespace

std::vector<std::string> glob_matches(const std::string& pattern) {
  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, globfree);
  const auto stops = [](const char* /*path*/, int error) { return int{error != ENOENT && error != ENOTDIR}; };
  const int status = glob(pattern.c_str(), GLOB_NOSORT, stops, &matches);
  if (status == GLOB_NOMATCH) return {};
  if (status != 0) throw detail::system_error("cannot list " + printable(pattern), Error::Kind::input);
  std::vector<std::string> paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  std::ranges::sort(paths, naturally_before);
  return paths;
}

std::vector<InputFile> FileFinder::find(const std::string& name) {
  if (name == "-" || name == "/dev/stdin") {
    remember({}, name);
    return {{.path = "-", .stream = true}};
  }
  if (!detail::url_scheme(name).empty()) {
    webhdfs_module().find_files(
        name, heartbeat_, [&](InputFile file, std::uint64_t blocks) { add_remote(std::move(file), blocks); });
  } else if (is_there(name)) {
    add(name, false);
  } else if (is_glob(name)) {
    const std::vector<std::string> matches = glob_matches(name);
    has_reordered_ |= !std::ranges::is_sorted(matches);
    for (const std::string& path : matches) add(path, false);
  }
  return std::exchange(found_, {});
}

void FileFinder::require_room() const {
  detail::require_budget(budget_.total, list_allowance.budget_for(listed_bytes_),
                         fmt::format("reading {} files", files_));
}

bool FileFinder::has_room_for(const std::string& path, std::uint64_t more_bytes) {
  constexpr std::uint64_t bytes_per_file = 800;
  constexpr std::uint64_t copies_in_memory = 3;
  ++files_;
  listed_bytes_ += bytes_per_file + copies_in_memory * (path.size() + more_bytes);
  return list_allowance.budget_for(listed_bytes_) <= budget_.total;
}

void FileFinder::add_remote(InputFile file, std::uint64_t blocks) {
  constexpr std::uint64_t bytes_per_block = 160;
  if (!has_room_for(file.path, file.remote->credentials.token.size() + blocks * bytes_per_block)) return;
  // A server may go by several names.
  const std::string_view path =
      std::string_view(file.path).substr(file.path.find('/', file.path.find("//") + 2));
  remember({file.stamps.front(), XXH3_64bits(path.data(), path.size())}, file.path);
  found_.push_back(std::move(file));
}

void FileFinder::add(const std::string& path, bool in_folder) {
  const FileStatus status = status_of(path);
  if (!status.is_folder && !has_room_for(path, 0)) return;
  remember({status.device, status.inode}, path);
  if (status.is_folder) {
    add_folder(path);
  } else if (status.is_regular && !names_a_descriptor(path)) {
    found_.push_back(status.as_input(path));
  } else if (in_folder) {
    throw input_error(printable(path) + " is not a regular file (name the folder's files one by one)");
  } else {
    found_.push_back({.path = path, .stream = true});
  }
}

void FileFinder::add_folder(const std::string& path) {
  text::refuse_array_store(path);
  std::vector<std::string> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
    if (is_data_in_folder(path, entry->path().filename().native())) entries.push_back(entry->path());
  }
  if (error) throw input_error(fmt::format("cannot list {}: {}", printable(path), error.message()));
  std::ranges::sort(entries, naturally_before);
  has_reordered_ |= !std::ranges::is_sorted(entries);
  for (const std::string& entry : entries) add(entry, true);
}

void FileFinder::remember(std::pair<std::uint64_t, std::uint64_t> identity, const std::string& path) {
  const auto [known, is_new] = seen_.emplace(identity, path);
  if (is_new) return;
  const std::string alias = known->second == path ? "" : ", the first time as " + printable(known->second);
  throw input_error(fmt::format("{} is named twice{}; its data would count twice", printable(path), alias));
}

bool is_data_in_folder(const std::string& folder, std::string_view name) {
  if (marks_zarr_store(name)) {
    throw input_error(printable(folder) +
                      " is a Zarr store (convert it to netCDF-4, as with xarray's "
                      "open_zarr(...).to_netcdf(...))");
  }
  refuse_table_log(folder, name);
  return !is_hidden(name);
}

Error holds_no_files(const std::string& name) {
  return input_error(name + " holds no files (names that start with . or _ are passed over)");
}

Error nothing_found(const std::string& name) {
  if (is_there(name)) return holds_no_files(printable(name));
  if (is_glob(name)) return input_error("no file matches " + printable(name));
  return input_error(fmt::format("cannot read {}: No such file or directory", printable(name)));
}

bool may_be_node_local(const std::string& name) {
  if (names_a_descriptor(name) || !detail::url_scheme(name).empty()) return false;
  // NFS, Lustre, GPFS, BeeGFS, Ceph, PanFS, Weka, OrangeFS, AFS, CIFS and SMB2.
  constexpr std::array<std::uint32_t, 11> network_types{0x6969,     0x0BD00BD0, 0x47504653, 0x19830326,
                                                        0x00C36400, 0xAAD7AAEA, 0x18031977, 0x20030528,
                                                        0x5346414F, 0xFF534D42, 0xFE534D42};
  std::filesystem::path path = std::filesystem::absolute(name.empty() ? "." : name);
  struct statfs system {};
  while (statfs(path.c_str(), &system) != 0 && path.has_relative_path()) path = path.parent_path();
  return std::ranges::count(network_types, static_cast<std::uint32_t>(system.f_type)) == 0;
}

}  // namespace fanin::io
