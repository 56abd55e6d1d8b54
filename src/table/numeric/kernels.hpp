#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// The inner loops of the numeric jobs. Row r of a tile always adds to lane r % `tile_rows`,
// however wide the CPU's vectors are. So all CPUs with fused multiply-add give the same bits.

namespace fanin::table {

inline constexpr std::size_t tile_rows = 16;

/// Rows of numbers, in column-major tiles of `tile_rows` rows. The last tile is padded with finite rows,
/// which are ignored.
struct Tiles {
  const double* data;
  std::size_t rows;
  std::size_t columns;
  std::uint64_t first_row;  ///< In the whole table.

  /// The address of a row's first column. The stride between its columns is `tile_rows`.
  const double* start_of(std::size_t row) const {
    return data + row / tile_rows * tile_rows * columns + row % tile_rows;
  }
  void append_row(std::size_t row, std::vector<double>& out) const {
    for (std::size_t column = 0; column < columns; ++column) out.push_back(start_of(row)[column * tile_rows]);
  }
};

// `lanes` has `tile_rows` partial sums for each result, and is added to.

/// The sum of each column's deviations from `centre`, then the sum of each one's squared deviations.
void add_deviations(const Tiles& tiles, const double* centre, double* lanes);

/// The last column is the label, 0 or 1. A row's log-odds are the dot product of `weights` with its
/// deviations from `centre`, plus a final weight, the intercept. The results are the log loss's gradient, the
/// log loss, and the number of misclassified rows.
void add_log_loss(const Tiles& tiles, const double* centre, const double* weights, double* lanes);

/// Finds each row's nearest centre, the first on ties, and the squared distance to it. Both outputs are
/// written for whole tiles. Unless `sums` is null, each row is also added to its centre's sums.
void find_nearest(const Tiles& tiles, std::span<const double> centres, std::uint32_t* nearest,
                  double* distances, double* sums);

}  // namespace fanin::table
