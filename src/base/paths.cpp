#include "base/paths.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <string>

namespace fanin::detail {
namespace {

std::optional<std::filesystem::path> regular_file_of(const std::string& process, int descriptor) {
  std::error_code unknown;
  auto path = std::filesystem::canonical(fmt::format("/proc/{}/fd/{}", process, descriptor), unknown);
  return is_regular_file(path, unknown) ? std::optional(std::move(path)) : std::nullopt;
}

/// The process id of the `mpirun` that started this process, perhaps through a proxy or a script.
std::optional<std::string> launcher_process() {
  for (std::string process = std::to_string(getppid()); !process.empty();) {
    std::string id, name, state, parent;
    std::ifstream("/proc/" + process + "/stat") >> id >> name >> state >> parent;
    if (name.starts_with("(mpirun") || name.starts_with("(mpiexec") || name == "(orterun)" ||
        name == "(prterun)") {
      return process;
    }
    process = name.ends_with(')') ? parent : "";
  }
  return std::nullopt;
}

}  // namespace

std::filesystem::path link_target(const std::filesystem::path& path) {
  constexpr int most_links = 40;
  std::filesystem::path target = path;
  std::error_code unreadable;  // Whoever uses the path reports it.
  for (int links = 0; links < most_links && is_symlink(target, unreadable); ++links) {
    target = target.parent_path() / read_symlink(target);
  }
  return target;
}

std::filesystem::path folder_of(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

std::optional<std::filesystem::path> redirected_file(int descriptor) {
  if (auto own = regular_file_of("self", descriptor)) return own;
  const auto launcher = descriptor <= STDERR_FILENO ? launcher_process() : std::nullopt;
  return launcher ? regular_file_of(*launcher, descriptor) : std::nullopt;
}

}  // namespace fanin::detail
