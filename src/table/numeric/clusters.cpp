#include "table/numeric/clusters.hpp"

namespace fanin::table {

void NearestCentres::find(const Tiles& tiles, std::span<const double> centres, double* sums) {
  if (indices.size() < tiles.rows + tile_rows) {
    indices.resize(tiles.rows + tile_rows);
    distances.resize(tiles.rows + tile_rows);
  }
  find_nearest(tiles, centres, indices.data(), distances.data(), sums);
}

Clusters gather_clusters(Features& data, std::span<const double> centres, bool with_sums) {
  const std::size_t count = centres.size() / data.columns();
  const std::size_t values = with_sums ? centres.size() : 0;
  NearestCentres nearest;
  const std::vector<double> totals =
      data.sums("clusters", values + count + 1, 1, [&](const Tiles& tiles, double* sums) {
        nearest.find(tiles, centres, with_sums ? sums : nullptr);
        double inertia = sums[values + count];
        for (std::size_t row = 0; row < tiles.rows; ++row) {
          ++sums[values + nearest.indices[row]];
          inertia += nearest.distances[row];
        }
        sums[values + count] = inertia;
      });
  const auto sizes = totals.begin() + static_cast<std::ptrdiff_t>(values);
  return {{sizes, totals.end() - 1}, {totals.begin(), sizes}, totals.back()};
}

void lloyd_iteration(Features& data, double settled_below, LloydState& state) {
  const Clusters clusters = gather_clusters(data, state.centres, true);
  double moved = 0;
  for (std::size_t i = 0; i < state.centres.size(); ++i) {
    const double size = clusters.sizes[i / data.columns()];
    if (size == 0) continue;
    const double before = std::exchange(state.centres[i], clusters.sums[i] / size);
    moved += (state.centres[i] - before) * (state.centres[i] - before);
  }
  ++state.iterations;
  state.converged = moved <= settled_below;
}

}  // namespace fanin::table
