#pragma once

#include <cstdint>
#include <string>

#include "fanin/error.hpp"

namespace fanin::io::text {

/// Refuses `what` if it takes more `bytes` than a reader may hold beside the shares of the `budget`.
inline void require_memory(std::uint64_t bytes, std::uint64_t budget, const std::string& what) {
  constexpr std::uint64_t unbudgeted = 16 << 20;
  constexpr std::uint64_t share = 8;
  if (bytes <= unbudgeted + budget / share) return;
  const std::uint64_t mebibytes = ((bytes - unbudgeted) * share + (1 << 20) - 1) >> 20;
  throw detail::usage_error(what + " needs a budget of at least " +
                            detail::setting("memory", std::to_string(mebibytes) + "M"));
}

}  // namespace fanin::io::text
