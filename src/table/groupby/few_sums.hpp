#pragma once

#include <span>

#include "fanin/base/exact_sum.hpp"
#include "table/groupby/state.hpp"

namespace fanin::table {

/// Sums a batch of floats in few groups exactly, with no test on each addition. Every value is cut in two at
/// one binary place, so that the upper parts add up without rounding, and so do the lower ones.
///
/// `take` gets parts of the groups' sums. Returns false, and gives nothing, if there are too many groups for
/// that to pay, or the values are too far apart.
bool sum_in_few_groups(const GroupedRows& rows, const io::Number* values,
                       detail::FunctionRef<void(std::span<const detail::TwoDoubles> by_group)> take);

}  // namespace fanin::table
