#include "fanin/detail/dataset/tree_actions.hpp"

namespace fanin::detail {

Partial run_reduction(Node& node, const char* action, const Reduction& reduction,
                      FunctionRef<Partial(int)> fold) {
  check_depth(reduction.depth);  // Before any shuffle runs.
  Partial result;
  node.run_action(action, [&] {
    result = reduce_along_tree(node.runtime(), node.placement(), node.own_partitions(), reduction, fold);
  });
  return result;
}

}  // namespace fanin::detail
