#pragma once

#include "fanin/arrow_stream.hpp"
#include "table/arrays/array_rows.hpp"

namespace fanin::table {

/// Reads a stream of record batches to its end. The arrays point into the batches, which the result owns.
ArrayRows import_arrow(ArrowStream stream);

}  // namespace fanin::table
