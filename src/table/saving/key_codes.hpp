#pragma once

#include "table/rows/batches.hpp"
#include "table/saving/axes.hpp"

namespace fanin::table {

/// The rows of `input`, with codes in place of the values of its column `key`.
detail::NodePtr with_key_codes(const detail::NodePtr& input, std::size_t key,
                               std::shared_ptr<CodedAxis> axis);

}  // namespace fanin::table
