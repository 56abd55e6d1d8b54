#pragma once

#include "fanin/dataset/node.hpp"

namespace fanin::table {

/// Orders rows by their first `keys` columns: empty first, then numbers by value, then text by bytes.
/// The records of both nodes are `Rows` of `width` columns. The result can be computed only once.
detail::NodePtr sorted_rows(const detail::NodePtr& rows, std::size_t keys, std::size_t width);

}  // namespace fanin::table
