#pragma once

#include <cstdint>
#include <string>

#include "fanin/detail/base/memory.hpp"

// Each rank keeps lists of the input's files and columns, which cannot be spilled. They live in
// the budget's slack, and in a part of what a rank may use beyond its budget.

namespace fanin::io {

bool fits_bookkeeping(const detail::Budget& budget, std::uint64_t bytes);
/// Refuses the job, with the budget that it needs. `subject` is a plural, such as "90000 files".
void require_bookkeeping(const detail::Budget& budget, std::uint64_t bytes, const std::string& subject);

}  // namespace fanin::io
