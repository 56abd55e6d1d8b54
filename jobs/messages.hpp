#pragma once

#include <string>

#include "arguments.hpp"
#include "base/wording.hpp"

namespace fanin::jobs {

/// Rank 0 writes "fanin: `text` in 1.23 s" to standard error, unless the job is quiet. It adds the count of
/// malformed rows that were set aside.
void report(detail::Runtime& runtime, const CommonArguments& common, const std::string& text);

/// Rank 0 writes whole lines to standard output. Collective.
void print_text(Context& ctx, const std::string& lines);

using detail::counted;

}  // namespace fanin::jobs
