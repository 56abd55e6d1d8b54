#pragma once

#include "table/numeric/jobs.hpp"

// Which columns a numeric job works on.

namespace fanin::table {

/// Those that were chosen, or else all, less the ignored ones and `except`. Collective.
std::vector<io::ColumnInfo> chosen_columns(io::TableFiles& table, const NumericOptions& options,
                                           const std::optional<std::string>& except = {});

/// The names of the numeric ones among them. The user is told of those that are left out. Collective.
std::vector<std::string> chosen_numbers(detail::Runtime& runtime, io::TableFiles& table,
                                        const NumericOptions& options,
                                        const std::optional<std::string>& except = {});

/// Rank 0 prints it.
void warn(detail::Runtime& runtime, const std::string& text);

}  // namespace fanin::table
