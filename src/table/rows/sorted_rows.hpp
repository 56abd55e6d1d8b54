#pragma once

#include <optional>
#include <vector>

#include "table/rows/batches.hpp"
#include "table/rows/order_key.hpp"

namespace fanin::table {

struct SortSpec {
  struct Key {
    std::size_t column;
    ColumnOrder order;
  };

  std::vector<Key> keys;
  std::size_t width = 0;  ///< So many of the input's first columns are handed on.
  /// Only so many of the first rows matter. Others may be left out.
  std::optional<std::uint64_t> limit;
  /// The first key again, read as a number where it is one. With a limit, it rules most rows out cheaply.
  std::optional<std::size_t> leading_number;
  bool read_twice = false;
  bool steals = false;  ///< As in `each_partition`.
};

/// Orders rows with the datasets' external sort.
detail::NodePtr sorted_rows(const detail::NodePtr& input, const SortSpec& spec, ResultOrigin origin);

}  // namespace fanin::table
