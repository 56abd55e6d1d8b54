#pragma once

#include "fanin/table.hpp"
#include "table/groupby/group_by.hpp"
#include "table/relations/operands.hpp"

namespace fanin::table {

/// The keys and aggregates of a `group_by` or a `transform`, bound to their input.
class Aggregation {
 public:
  /// What is left of it when only some results are needed.
  struct Pruned {
    GroupByQuery query;
    Requests inputs;
    std::vector<std::size_t> positions;  ///< For each of `columns()` that is left, where it is in the result.
  };

  /// It adds columns to `input` for its expressions.
  Aggregation(RelationPtr& input, const Names& keys, const Names& aggregates, GroupOptions options);
  static void add_hints(Names& hints, const Names& keys, const Names& aggregates,
                        const GroupOptions& options);

  /// The keys, then the aggregates' results.
  const Columns& columns() const { return columns_; }
  /// The input's columns.
  const Names& keys() const { return query_.keys; }
  std::string describe(const Pruned& pruned) const;

  /// `needed` are positions in `columns()`.
  Pruned prune(const std::vector<std::size_t>& needed) const;
  /// `stream` has the pruned aggregation's inputs. Returns null if the input must be opened again, because a
  /// column has turned out to need another reading. Collective.
  detail::NodePtr run(const Stream& stream, const Pruned& pruned, const Demand& demand);

 private:
  void add_aggregate(const Aggregate& written, Operands& operands);
  void describe_results();
  /// Makes the distinct counts of a text table's column compare its cells as they are written.
  void count_as_written(const std::string& column);
  bool counts_cells_by_value(const GroupByQuery& query) const;

  RelationPtr& input_;
  GroupOptions options_;
  GroupByQuery query_;
  Columns columns_;
  std::vector<std::size_t> aggregate_of_result_;
  Columns codes_;  ///< The inputs that are counted as written.
};

/// Whether the ranks of a group-by may steal each other's splits.
inline bool may_steal(const GroupByQuery& query, const Demand& demand) {
  return demand.leeway == Leeway::all && is_order_free(query);
}

}  // namespace fanin::table
