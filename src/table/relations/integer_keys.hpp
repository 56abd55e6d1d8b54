#pragma once

#include <vector>

#include "table/columns.hpp"
#include "table/rows/batches.hpp"
#include "table/rows/execution.hpp"

namespace fanin::table {

/// Lets a group-by use integers in place of their digits, which are longer and slower to look up.
///
/// A text table's keys are compared as they are written, so `7` and `07` are two groups. But each integer has
/// only one canonical spelling, such as `7` or `-7`. Those cells become integers, all others stay text, and
/// the result has the same keys as before.
class IntegerKeys {
 public:
  /// Chooses among `keys`, which name some of `columns`.
  IntegerKeys(const Columns& columns, const Names& keys, const Execution& execution);

  // The keys are the first columns of `rows`.

  detail::NodePtr parsed(const detail::NodePtr& rows) const;
  detail::NodePtr as_written(const detail::NodePtr& rows) const;

 private:
  std::vector<std::size_t> positions_;
};

}  // namespace fanin::table
