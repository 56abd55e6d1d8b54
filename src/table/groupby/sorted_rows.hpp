#pragma once

#include "fanin/dataset/node.hpp"
#include "table/groupby/aggregator.hpp"

namespace fanin::table {

/// Passes a fair sample of this rank's rows to a visitor.
using RowSampler = std::function<void(detail::Node& rows, detail::FunctionRef<void(const RowsView&)> visit)>;

/// Orders rows by their first `keys` columns: empty first, then numbers by value, then text by bytes.
/// The records of both nodes are `RowsView` of `width` columns. The result can be computed only once.
detail::NodePtr sorted_rows(const detail::NodePtr& rows, std::size_t keys, std::size_t width,
                            RowSampler sampler);

}  // namespace fanin::table
