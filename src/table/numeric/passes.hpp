#pragma once

#include "fanin/dataset/tree_actions.hpp"
#include "fanin/io/source.hpp"

namespace fanin::table {

/// Some columns of a table, and passes over its partitions whose results merge along a tree.
class Passes {
 public:
  /// Collective.
  Passes(const std::shared_ptr<detail::Session>& session, io::TableFiles& files,
         const std::vector<io::ColumnRequest>& requests, int depth);

  detail::Node& node() const { return *node_; }
  /// For use inside `aggregate`.
  void read(int partition, detail::FunctionRef<void(const io::Batch&)> visit) const;

  /// A `tree_aggregate` with a neutral zero, in which `fold(accumulator, partition)` adds a whole partition.
  template <class C, class Fold, class Comb>
  C aggregate(const char* name, const C& zero, Fold fold, Comb comb) const {
    detail::TypedMerger<C, Comb> merger(comb);
    const detail::Partial result = detail::run_reduction(
        *node_, name, {merger, depth_, &zero, detail::ZeroAt::nowhere}, [&](int partition) {
          auto folded = std::make_shared<C>(zero);
          fold(*folded, partition);
          return folded;
        });
    if (!result) return zero;
    return std::move(*static_cast<C*>(result.get()));
  }

 private:
  detail::NodePtr node_;
  int depth_;
};

}  // namespace fanin::table
