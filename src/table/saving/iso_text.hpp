#pragma once

#include <vector>

#include "fanin/detail/io/output.hpp"
#include "table/rows/batches.hpp"

namespace fanin::table {

/// Puts columns of ISO times (io/iso_times.hpp) into the form that a format has for them: text formats get
/// ISO 8601, and HDF5 and netCDF get CF's name of the calendar.
detail::NodePtr with_times_for(io::Format format, const detail::NodePtr& rows,
                               std::vector<io::OutputColumn>& header);

}  // namespace fanin::table
