#pragma once

#include "table/groupby/moment_kernels.hpp"
#include "table/groupby/moments.hpp"
#include "table/groupby/run_weights.hpp"

namespace fanin::table {

/// Takes the runs of a variance. It keeps the moments of consecutive groups field by field, for vector
/// updates.
class RunMoments {
 public:
  /// Returns false if the rows must go one by one. Runs of one group are merged into `moments` at once.
  bool update(const GroupedRuns& rows, std::size_t input, std::size_t weight,
              GroupField<Moments<1>>& moments);
  /// Merges all that it holds into `moments`.
  void flush(GroupStorage& storage, GroupField<Moments<1>>& moments);

 private:
  MomentArrays arrays(GroupStorage& storage, Group first);
  Moments<1> moments_at(const MomentArrays& arrays, std::size_t index) const;

  bool weighted_ = false;
  RunWeights weights_;
  std::array<GroupField<double>, 5> fields_;  ///< Those of `MomentArrays`.
};

}  // namespace fanin::table
