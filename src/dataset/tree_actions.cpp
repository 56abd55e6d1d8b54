#include "fanin/detail/dataset/tree_actions.hpp"

namespace fanin::detail {

Partial run_reduction(Node& node, const char* action, Reduction reduction, FunctionRef<Partial(int)> fold) {
  check_depth(reduction.depth.levels);  // Before any shuffle runs.
  reduction.ends_operation = true;
  Partial result;
  node.run_action(action, [&] {
    result = reduce_along_tree(node.runtime(), node.placement(), node.own_partitions(), reduction, fold);
  });
  return result;
}

}  // namespace fanin::detail
