#pragma once

#include <cstdint>
#include <string>

namespace fanin::detail {

/// "1 row" or "12,345 rows".
inline std::string counted(std::uint64_t count, const std::string& noun) {
  std::string digits = std::to_string(count);
  for (std::size_t at = digits.size(); at > 3;) digits.insert(at -= 3, 1, ',');
  return digits + " " + noun + (count == 1 ? "" : "s");
}

}  // namespace fanin::detail
