#pragma once

#include <string>

#include "arguments.hpp"

namespace fanin::jobs {

/// Rank 0 writes "fanin: `text` in 1.23 s" to standard error, unless the job is quiet. It adds the count of
/// malformed rows that were set aside.
void report(const Context& ctx, const CommonArguments& common, const std::string& text);

/// Writes whole lines to standard output, once. Collective.
void print_text(const Context& ctx, const std::string& lines);

}  // namespace fanin::jobs
