#pragma once

#include "bindings/calls.hpp"

// Parses lists of "name=value" into the C++ option structs. An unknown name or a bad value is a usage error.

namespace fanin::bindings {

struct ContextOptions : Options {
  bool progress_as_bar = false;
};

struct BatchTreeOptions : BatchOptions, TreeOptions {};

ContextOptions context_options(fanin_list list);
ReadOptions read_options(fanin_list list);
GroupOptions group_options(fanin_list list);
JoinOptions join_options(fanin_list list);
StatsOptions stats_options(fanin_list list);
LogregOptions logreg_options(fanin_list list);
KmeansOptions kmeans_options(fanin_list list);
OutputOptions output_options(fanin_list list);
ArrowOptions arrow_options(fanin_list list);
BatchOptions batch_options(fanin_list list);
BatchTreeOptions batch_tree_options(fanin_list list);

}  // namespace fanin::bindings
