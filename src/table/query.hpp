#pragma once

#include "fanin/table.hpp"
#include "table/relations/relation.hpp"

namespace fanin::table {

/// Whether a table's rows are the groups of its last `group_by`, each at most once.
enum class Groups { none, some, all };

/// What a `Table` points to.
struct Query {
  std::shared_ptr<detail::Session> session;
  Binder binder;
  /// A hash of its operations and their arguments, so that ranks notice when they work on different tables.
  std::uint64_t identity = 0;
  Groups groups = Groups::none;

  static const Query& of(const Table& table) { return *table.query_; }
  /// The table that `next` makes of this one. `arguments` is the hash of the operation's.
  Table then(Binder next, const char* operation, std::uint64_t arguments,
             Groups next_groups = Groups::none) const;
  /// Starts an action. `finish` may change the relation, and may throw. Collective.
  RelationPtr bind(const char* action, const Names& hints = {},
                   const std::function<void(RelationPtr&)>& finish = {}) const;
};

/// All listed columns, with cells as they were written.
Requests all_requests(const Columns& listed);

}  // namespace fanin::table
