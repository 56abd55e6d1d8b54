#pragma once

#include <vector>

#include "table/numeric/features.hpp"

// k-means. Centres are stored row-major, with one value for each column. All calls are collective.

namespace fanin::table {

/// `count` different rows, spread out as by k-means++. They depend on the seed and on the rows and their
/// order, but not on the partitions. Throws if there are too few.
std::vector<double> seed_centres(Features& data, std::size_t count, std::uint64_t seed);

/// The totals of the rows that are assigned to each centre.
struct Clusters {
  std::vector<double> sizes;
  std::vector<double> sums;  ///< Laid out like the centres. Empty unless asked for.
  double inertia = 0;        ///< The sum of all rows' squared distances.
};
Clusters gather_clusters(Features& data, std::span<const double> centres, bool with_sums);

/// All that one iteration hands to the next.
struct LloydState {
  std::vector<double> centres;
  std::int64_t iterations = 0;
  bool converged = false;

  void serialize(auto& archive, unsigned /*version*/) { archive& centres& iterations& converged; }
};

/// Moves each centre to the mean of its rows. The centre of an empty cluster stays. It has converged when the
/// squared moves sum to at most `settled_below`.
void lloyd_iteration(Features& data, double settled_below, LloydState& state);

/// The results of `find_nearest`, in buffers that are reused.
struct NearestCentres {
  std::vector<std::uint32_t> indices;
  std::vector<double> distances;

  void find(const Tiles& tiles, std::span<const double> centres, double* sums = nullptr);
};

}  // namespace fanin::table
