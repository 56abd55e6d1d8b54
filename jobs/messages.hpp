#pragma once

#include <string>

#include "arguments.hpp"

namespace fanin::jobs {

/// Prints the summary line, "fanin: `text` in 1.23 s", on rank 0's standard error, unless the job is quiet.
/// It appends the number of bad rows.
void report(const Context& ctx, const CommonArguments& common, const std::string& text);

/// Writes whole lines to standard output, once. Collective.
void print_text(const Context& ctx, const std::string& lines);

}  // namespace fanin::jobs
