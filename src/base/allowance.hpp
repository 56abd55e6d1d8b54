#pragma once

#include <cstdint>
#include <string_view>

#include "fanin/error.hpp"

// Some memory can be neither spilled nor taken from the budget's shares: lists of files and partitions, the
// buffers of each column, a decompressor's window. A job that would pass the limit with it is refused.

namespace fanin::detail {

/// Room for such memory: a part of the budget, and some of what a rank may use beyond its budget.
struct Allowance {
  std::uint64_t beyond_budget;
  std::uint64_t budget_parts;  ///< It has one of so many.

  /// The least budget at which it holds `bytes`.
  constexpr std::uint64_t budget_for(std::uint64_t bytes) const {
    return bytes <= beyond_budget ? 0 : (bytes - beyond_budget) * budget_parts;
  }
};

/// "`subject` needs a budget of at least --memory 25M`advice`", as a usage error.
Error budget_too_small(std::uint64_t needed, std::string_view subject, std::string_view advice = {});

/// Throws that error if `needed` is more than `budget`.
void require_budget(std::uint64_t budget, std::uint64_t needed, std::string_view subject);

}  // namespace fanin::detail
