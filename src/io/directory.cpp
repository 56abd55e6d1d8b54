#include "io/directory.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <memory>

#include "base/mounts.hpp"
#include "base/urls.hpp"
#include "io/natural_order.hpp"
#include "io/text/other_formats.hpp"

namespace fanin::io {
namespace {

using detail::input_error;
using detail::printable;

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

/// FUSE has one magic number for all its file systems, so these go by name.
bool is_network_fuse(const std::string& path) {
  constexpr std::array<std::string_view, 6> types{"fuse.ceph-fuse", "fuse.gcsfuse", "fuse.glusterfs",
                                                  "fuse.juicefs",   "fuse.s3fs",    "fuse.sshfs"};
  struct stat status {};
  return stat(path.c_str(), &status) == 0 &&
         std::ranges::count(types, detail::mount_of(status.st_dev).type) != 0;
}

}  // namespace

bool names_a_descriptor(const std::string& name) {
  return name == "-" || name == "/dev/stdin" || name.starts_with("/dev/fd/") || name.starts_with("/proc/");
}

bool is_glob(const std::string& name) { return name.find_first_of("*?[") != std::string::npos; }

bool is_there(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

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

std::vector<std::string> data_in_folder(const std::string& folder) {
  text::refuse_array_store(folder);
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (is_data_in_folder(folder, entry->path().filename().native())) paths.push_back(entry->path());
  }
  if (error) throw input_error(fmt::format("cannot list {}: {}", printable(folder), error.message()));
  std::ranges::sort(paths, naturally_before);
  return paths;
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
  constexpr std::uint32_t fuse_type = 0x65735546;
  if (system.f_type == fuse_type) return !is_network_fuse(path);
  return std::ranges::count(network_types, static_cast<std::uint32_t>(system.f_type)) == 0;
}

}  // namespace fanin::io
