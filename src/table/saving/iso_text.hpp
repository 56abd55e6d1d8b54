#pragma once

#include <vector>

#include "fanin/detail/io/output.hpp"
#include "table/rows/batches.hpp"

namespace fanin::table {

/// Converts columns of ISO times (io/iso_times.hpp) for an output format. Text formats get ISO 8601 strings.
/// HDF5 and netCDF get the calendar's CF name.
detail::NodePtr with_times_for(io::Format format, const detail::NodePtr& rows,
                               std::vector<io::OutputColumn>& header);

}  // namespace fanin::table
