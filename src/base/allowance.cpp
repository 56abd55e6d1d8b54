#include "base/allowance.hpp"

#include <fmt/format.h>

namespace fanin::detail {

Error budget_too_small(std::uint64_t needed, std::string_view subject, std::string_view advice) {
  const std::uint64_t mebibytes = (needed + (1 << 20) - 1) >> 20;
  return usage_error(fmt::format("{} needs a budget of at least {}{}", subject,
                                 setting("memory", fmt::format("{}M", mebibytes)), advice));
}

void require_budget(std::uint64_t budget, std::uint64_t needed, std::string_view subject) {
  if (needed > budget) throw budget_too_small(needed, subject);
}

}  // namespace fanin::detail
