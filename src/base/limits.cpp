#include "base/limits.hpp"

#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <vector>

#include "fanin/error.hpp"

namespace fanin::detail {
namespace {

constexpr std::string_view size_prefixes = "KMGT";

std::optional<std::uint64_t> environment_number(const char* name) {
  const auto text = environment(name);
  const std::uint64_t number = text ? std::strtoull(text->c_str(), nullptr, 10) : 0;
  return number != 0 ? std::optional(number) : std::nullopt;
}

/// The job's CPU count on this node, from a Slurm list such as "72(x2),36". If the step uses only some of the
/// job's nodes, its node index does not apply to that list, so the largest count is used.
std::optional<std::uint64_t> job_cpus_on_node() {
  std::vector<std::uint64_t> by_node;
  std::istringstream list(environment("SLURM_JOB_CPUS_PER_NODE").value_or(""));
  for (std::string entry; std::getline(list, entry, ',');) {
    char* rest = nullptr;
    const std::uint64_t cpus = std::strtoull(entry.c_str(), &rest, 10);
    by_node.insert(by_node.end(),
                   std::string_view(rest).starts_with("(x") ? std::strtoull(rest + 2, nullptr, 10) : 1, cpus);
  }
  if (by_node.empty()) return std::nullopt;
  const std::uint64_t node = environment_number("SLURM_NODEID").value_or(0);
  const bool on_all_nodes =
      environment_number("SLURM_STEP_NUM_NODES").value_or(by_node.size()) == by_node.size();
  return on_all_nodes && node < by_node.size() ? by_node[node] : std::ranges::max(by_node);
}

// Under --hint=nomultithread, a step's SLURM_CPUS_ON_NODE counts the idle threads too, which get no memory.
std::uint64_t slurm_limit() {
  if (const auto per_node = environment_number("SLURM_MEM_PER_NODE")) return *per_node << 20;
  const auto per_cpu = environment_number("SLURM_MEM_PER_CPU");
  const auto cpus = environment_number("SLURM_CPUS_ON_NODE");
  return per_cpu && cpus ? *per_cpu * std::min(*cpus, job_cpus_on_node().value_or(*cpus)) << 20 : UINT64_MAX;
}

/// A limit may be set on any ancestor of the process's cgroup, in version 1 or 2 of the interface.
std::uint64_t cgroup_limit(const std::filesystem::path& root) {
  std::uint64_t limit = UINT64_MAX;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && controllers != "memory") continue;
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
        std::uint64_t bytes = 0;
        if (std::ifstream(root / "sys/fs/cgroup" / controllers / group / file) >> bytes)
          limit = std::min(limit, bytes);
      }
      if (group.empty()) break;
    }
  }
  return limit;
}

}  // namespace

std::size_t parse_size(const std::string& text, const std::string& origin) {
  char* end = nullptr;
  double bytes = std::strtod(text.c_str(), &end);
  std::string unit = end;
  std::erase(unit, ' ');
  for (char& letter : unit) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (const auto power = unit.empty() ? std::string::npos : size_prefixes.find(unit[0]);
      power != std::string::npos) {
    bytes *= std::pow(1024.0, static_cast<double>(power + 1));
    unit.erase(0, unit.ends_with("IB") ? 2 : 1);
  }
  if (end == text.c_str() || !(unit.empty() || unit == "B") || !(bytes >= 0 && bytes < 0x1p62)) {
    throw usage_error(fmt::format("{}: {} is not a size, such as 256M or 1.5G", origin, in_quotes(text)));
  }
  return static_cast<std::size_t>(bytes);
}

std::string format_size(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  auto amount = static_cast<double>(bytes) / 1024;
  std::size_t power = 0;
  for (; amount >= 1024 && power + 1 < size_prefixes.size(); ++power) amount /= 1024;
  return fmt::format("{:.4g}{}", amount, size_prefixes[power]);
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != 0 ? std::optional<std::string>(value) : std::nullopt;
}

std::size_t host_memory_limit(const std::filesystem::path& root) {
  const std::uint64_t machine = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min({machine, slurm_limit(), cgroup_limit(root)});
}

std::optional<std::size_t> address_space_left() {
  std::array<std::size_t, 6> pages{};  // The first is all that is mapped, and the last is data and stack.
  std::ifstream usage("/proc/self/statm");
  for (std::size_t& count : pages) usage >> count;
  std::optional<std::size_t> left;
  for (const auto& [resource, used] :
       {std::pair(RLIMIT_AS, pages.front()), std::pair(RLIMIT_DATA, pages.back())}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const std::size_t used_bytes = std::min<std::size_t>(used * sysconf(_SC_PAGESIZE), limit.rlim_cur);
    left = std::min<std::size_t>(left.value_or(SIZE_MAX), limit.rlim_cur - used_bytes);
  }
  return left;
}

std::string default_scratch() {
  const std::string folder = environment("TMPDIR").value_or("/tmp");
  struct statfs system {};
  const bool in_memory =
      statfs(folder.c_str(), &system) == 0 && (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
  return in_memory && access("/var/tmp", W_OK) == 0 ? "/var/tmp" : folder;
}

}  // namespace fanin::detail
