#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fanin/detail/dataset/files.hpp"
#include "table/columns.hpp"
#include "table/expression/syntax.hpp"
#include "table/rows/execution.hpp"

// A `Table` is a function that binds its operations to their input's columns. Each action calls it again, and
// gets a tree of relations: the query plan. The action then opens the root. Each relation requests only the
// columns that it needs from its inputs, and builds the engine's nodes on the way back up.

namespace fanin::table {

/// How a consumer depends on the order of its rows.
enum class Order {
  any,
  repeatable,  ///< It must be the same in each run, but a grid may come chunk by chunk.
  exact,
};

/// What may differ between two runs on the same ranks without changing a consumer's values. Work stealing
/// makes both the ranks of rows and the order of groups differ.
enum class Leeway {
  none,   ///< As for a variance, or a user's function.
  ranks,  ///< Any rank may have a row, but the order of all rows must repeat, as for `limit`.
  all,
};

/// What a consumer wants of a relation.
struct Demand {
  Execution& execution;
  Requests requests;
  Order order = Order::exact;
  bool read_twice = false;  ///< The consumer may compute a partition more than once.
  int depth = 0;            ///< In the plan that `explain` shows.
  /// How files' partitions are best shared, if their rows come straight to the consumer.
  detail::Dealing dealing = detail::Dealing::in_blocks;
  /// The consumer's values do not depend on where files are cut, so the cuts may follow the ranks.
  bool split_by_ranks = false;
  Leeway leeway = Leeway::none;

  /// The demand of an action that hands all rows to its caller, in their order.
  static Demand of_result(Execution& execution, Requests requests) {
    return {.execution = execution,
            .requests = std::move(requests),
            .split_by_ranks = true,
            .leeway = Leeway::all};
  }

  bool ordered() const { return order != Order::any; }
  /// The same demand on an input, for other columns.
  Demand of_input(Requests others) const {
    return {execution, std::move(others), order, read_twice, depth + 1, dealing, split_by_ranks, leeway};
  }
  /// The demand of a blocking operation, which reads its whole input once, in any order, before its first
  /// output row.
  Demand of_drained_input(Requests others) const {
    return {execution, std::move(others), Order::any, false, depth + 1};
  }
  /// The same for an operation that shuffles its input, so that any rank may read any part of it.
  Demand of_shuffled_input(Requests others, bool steals) const {
    Demand demand = of_drained_input(std::move(others));
    demand.dealing = detail::Dealing::by_weight;
    demand.split_by_ranks = true;
    demand.leeway = steals ? Leeway::all : Leeway::none;
    return demand;
  }
  /// Adds a line to the plan.
  void describe(const std::string& line) const { execution.describe(depth, line); }
};

/// An opened relation. The node's records are `io::Batch`es, with one column for each request.
struct Stream {
  detail::NodePtr node;
  /// The size of the files that it reads, if that is a useful estimate of its own size.
  std::optional<std::uint64_t> bytes;
  /// A partition's number of rows, if that is known without reading it.
  std::function<std::optional<std::uint64_t>(int)> rows;
};

/// A node of the query plan, whose columns are known. It belongs to one action.
class Relation {
 public:
  virtual ~Relation() = default;

  const Columns& columns() const { return columns_; }
  /// Collective. It may run the right side of a join, to measure its size.
  virtual Stream open(const Demand& demand) = 0;

  /// Whether `take_filter` can ever push a condition below an operation that does real work.
  virtual bool pushes_filters() const { return false; }
  /// Predicate pushdown: applies the condition as early as it can, or returns false to leave it to the
  /// caller.
  virtual bool take_filter(const expression::Syntax& /*condition*/) { return false; }
  /// A hint that only so many of the first rows will be used.
  virtual void expect_limit(std::uint64_t /*rows*/) {}
  /// Throws the error for a name that none of its columns has. Collective.
  [[noreturn]] virtual void refuse_column(const std::string& name) { throw no_column(columns_, name); }

 protected:
  Columns columns_;
};

using RelationPtr = std::unique_ptr<Relation>;

/// Builds an operation's relation. `hints` are the names that later operations use. They help to find a text
/// table's header, and reveal columns that a table provides only by name. Collective.
using Binder = std::function<RelationPtr(const Names& hints)>;

}  // namespace fanin::table
