#pragma once

#include <string_view>
#include <vector>

#include "fanin/table.hpp"

namespace fanin::table {

using Recipients = ArrowOptions::To;

/// Rows in this rank's memory, as the records of `encode_batch`.
struct GatheredRows {
  std::vector<detail::ByteBuffer> buffers;
  std::vector<std::string_view> records;  ///< In the buffers, in the order of the rows.
  std::size_t size = 0;
};

/// For use inside an action. Collective.
GatheredRows gather_rows(detail::Node& batches, Recipients recipients);

}  // namespace fanin::table
