#pragma once

#include "fanin/detail/dataset/tree_actions.hpp"
#include "table/numeric/jobs.hpp"

namespace fanin::table {

/// The memory that a job needs, apart from the reader's buffers and the blocks that can spill.
struct MemoryNeeds {
  std::size_t working_bytes = 0;
  std::size_t accumulator_bytes = 0;  ///< Of one accumulator. A rank holds several at a time.
};

/// Some columns of a table, and passes over its partitions whose results merge along a tree.
class Passes {
 public:
  /// Rejects a job that would exceed the memory limit, and names the budget that it needs. Collective.
  Passes(const JobInput& input, const std::vector<io::ColumnRequest>& requests, std::optional<int> depth,
         MemoryNeeds needs);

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
  std::optional<int> depth_;
};

}  // namespace fanin::table
