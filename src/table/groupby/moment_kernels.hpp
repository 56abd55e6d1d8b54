#pragma once

#include "table/groupby/run_kernels.hpp"

// The vector loops of variances: each value updates the moments of its own group.

namespace fanin::table {

/// The fields of `Moments<1>`, each in an array.
struct MomentArrays {
  double* weight;
  double* weight_pairs;  ///< Unused without weights.
  double* origin;
  double* mean;
  double* squares;
};
/// For values of weight 1.
void add_block_to_moments(Reals values, const Block& block, const MomentArrays& moments);
/// Value i goes to group `i & group_mask`.
void add_weighted_to_moments(Reals values, const double* weights, bool one_weight, std::size_t count,
                             std::size_t group_mask, const MomentArrays& moments);

}  // namespace fanin::table
