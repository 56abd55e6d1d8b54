#include "io/bookkeeping.hpp"

#include <fmt/core.h>

#include "fanin/error.hpp"

namespace fanin::io {
namespace {

std::uint64_t budget_for_bookkeeping(std::uint64_t bytes) {
  constexpr std::uint64_t beyond_budget = 16 << 20;
  constexpr std::uint64_t budget_parts = 6;
  return bytes <= beyond_budget ? 0 : (bytes - beyond_budget) * budget_parts;
}

}  // namespace

bool fits_bookkeeping(const detail::Budget& budget, std::uint64_t bytes) {
  return budget_for_bookkeeping(bytes) <= budget.total;
}

void require_bookkeeping(const detail::Budget& budget, std::uint64_t bytes, const std::string& subject) {
  if (fits_bookkeeping(budget, bytes)) return;
  const std::string needed = std::to_string((budget_for_bookkeeping(bytes) >> 20) + 1) + "M";
  throw detail::usage_error(
      fmt::format("{} need a budget of at least {}", subject, detail::setting("memory", needed)));
}

}  // namespace fanin::io
