#pragma once

#include <string>
#include <vector>

#include "table/rows/batches.hpp"
#include "table/rows/execution.hpp"

// Rows that a stage keeps in blocks, in their partitions and their order.

namespace fanin::table {

/// A node that only stores the rows of `input`: read them with `read_stored`. With a `checkpoint` folder, its
/// stage can be resumed.
detail::NodePtr store_rows(const detail::NodePtr& input, const std::string& checkpoint = {});
/// The same for the first `limit` rows. It reads little more than those.
detail::NodePtr store_first_rows(const detail::NodePtr& input, std::uint64_t limit);

/// The stored columns at these positions.
detail::NodePtr read_stored(const detail::NodePtr& stored, std::vector<std::size_t> positions,
                            ResultOrigin origin);
/// The first `width` of them.
detail::NodePtr read_stored(const detail::NodePtr& stored, std::size_t width, ResultOrigin origin);

/// `input`, which has `width` columns. If the action has a checkpoint, its rows are stored first, so that the
/// reading of them can be resumed.
detail::NodePtr resumable(Execution& execution, const detail::NodePtr& input, std::size_t width,
                          ResultOrigin origin);

}  // namespace fanin::table
