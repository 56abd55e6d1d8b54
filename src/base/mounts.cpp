#include "base/mounts.hpp"

#include <fmt/format.h>
#include <sys/sysmacros.h>

#include <fstream>
#include <sstream>

namespace fanin::detail {

Mount mount_of(dev_t device) {
  const std::string wanted = fmt::format("{}:{}", major(device), minor(device));
  std::ifstream mounts("/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    std::istringstream fields(line);
    std::string field, number;
    if (fields >> field >> field >> number; number != wanted) continue;
    while (fields >> field && field != "-") continue;
    Mount mount;
    fields >> mount.type >> field >> mount.options;
    return mount;
  }
  return {};
}

}  // namespace fanin::detail
