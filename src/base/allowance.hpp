#pragma once

#include <cstdint>
#include <string_view>

#include "fanin/error.hpp"

// Some memory can neither be spilled nor be charged to the budget's shares: the lists of files and
// partitions, column buffers, a decompressor's window. A job is rejected if these would exceed the limit.

namespace fanin::detail {

/// A limit for such memory: a fraction of the budget, plus part of the headroom above the budget.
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
