#pragma once

#include "table/groupby/run_kernels.hpp"

// The vector loops of `min` and `max`.

namespace fanin::table {

/// The least or the greatest value, or NaN if there is none.
double extreme_of(Reals reals, std::size_t count, bool greatest);
/// Updates one group for each value. A group without a value has NaN.
void keep_each_extreme(Reals values, const Block& block, bool greatest, double* best);

}  // namespace fanin::table
