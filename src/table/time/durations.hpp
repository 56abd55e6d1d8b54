#pragma once

#include <optional>
#include <string_view>

#include "fanin/detail/base/bytes.hpp"

namespace fanin::table {

/// In nanoseconds. Reads Slurm's [days-][hours:]minutes:seconds[.fraction] and days-hours[:minutes], and
/// the "1 days 02:03:04" of pandas and Python.
std::optional<detail::Int128> parse_duration(std::string_view text);

}  // namespace fanin::table
