#pragma once

#include <string>

#include "arguments.hpp"

namespace fanin::jobs {

/// Rank 0 writes "fanin: `text` in 1.23 s" to standard error, unless the job is quiet. It adds the count of
/// malformed rows that were set aside.
void report(detail::Runtime& runtime, const CommonArguments& common, const std::string& text);

/// Rank 0 writes a line to standard error, even if the job is quiet.
void warn(detail::Runtime& runtime, const std::string& text);

/// "1 row" or "12,345 rows".
std::string counted(std::uint64_t count, const std::string& noun);

}  // namespace fanin::jobs
