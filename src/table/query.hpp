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
  /// A hash of the operations and their arguments, which detects ranks that work on different tables.
  std::uint64_t identity = 0;
  Groups groups = Groups::none;

  static const Query& of(const Table& table) { return *table.query_; }
  /// Returns this table with one more operation, which `next` binds. `arguments` is a hash of the operation's
  /// arguments.
  Table then(Binder next, const char* operation, std::uint64_t arguments,
             Groups next_groups = Groups::none) const;
  /// Starts an action. `finish` may change the relation, and may throw. Collective.
  RelationPtr bind(const char* action, const Names& hints = {},
                   const std::function<void(RelationPtr&)>& finish = {}) const;
};

/// All listed columns, with cells as they were written.
Requests all_requests(const Columns& listed);

}  // namespace fanin::table
