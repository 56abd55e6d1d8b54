#pragma once

#include <string_view>

namespace fanin::io {

/// Whether a file that starts with `head` is CDF-1, CDF-2 or CDF-5.
inline bool is_classic_netcdf(std::string_view head) {
  return head.starts_with("CDF\1") || head.starts_with("CDF\2") || head.starts_with("CDF\5");
}

}  // namespace fanin::io
