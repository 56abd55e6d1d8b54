#pragma once

#include <cstdint>
#include <memory>

#include "fanin/dataset/session.hpp"
#include "fanin/io/output.hpp"
#include "fanin/io/source.hpp"
#include "table/groupby/query.hpp"

namespace fanin::table {

struct GroupByTotals {
  std::uint64_t rows = 0;
  std::uint64_t groups = 0;
};

/// Runs a query on a table, and commits the result to `output`. Collective.
GroupByTotals group_by(const std::shared_ptr<detail::Session>& session, io::TableFiles& table,
                       const GroupByQuery& query, io::Output& output);

}  // namespace fanin::table
