// Initialises k-means in the manner of k-means||. A few passes sample candidates, each row with a probability
// proportional to its squared distance from the candidates so far. Greedy k-means++ then picks among them.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fanin/detail/base/hash.hpp"
#include "table/numeric/clusters.hpp"

namespace fanin::table {
namespace {

constexpr int least_seeding_rounds = 4;
constexpr std::size_t draws_per_centre = 2;

/// From 0 up to, but not including, 1.
double unit_random(std::uint64_t stream, std::uint64_t index) {
  return static_cast<double>(detail::hash_words(detail::hash_words(index, stream)) >> 11) * 0x1p-53;
}

/// Weighted sampling without replacement: each row gets an exponential variate with its weight as the rate,
/// and the `count` smallest win. Returns them without duplicates. With no candidates, all weights are equal.
std::vector<std::vector<double>> draw_rows(Features& data, std::span<const double> candidates,
                                           std::size_t count, std::uint64_t stream) {
  using Draw = std::pair<double, std::vector<double>>;
  using Draws = std::vector<Draw>;  // A heap, with the latest in front.
  double too_late = INFINITY;       // A row cannot win once this rank has `count` smaller variates.
  const auto offer = [&](Draws& draws, Draw draw) {
    draws.push_back(std::move(draw));
    std::ranges::push_heap(draws);
    if (draws.size() <= count) return;
    std::ranges::pop_heap(draws);
    too_late = std::min(too_late, draws.back().first);
    draws.pop_back();
  };
  NearestCentres nearest;
  const auto add = [&](Draws& draws, const Tiles& tiles) {
    if (!candidates.empty()) nearest.find(tiles, candidates);
    for (std::size_t row = 0; row < tiles.rows; ++row) {
      const double weight = candidates.empty() ? 1 : nearest.distances[row];
      const double random = unit_random(stream, tiles.first_row + row);
      if (weight == 0 || random / weight > too_late) continue;  // The wait is no shorter than this.
      Draw draw{-std::log1p(-random) / weight, {}};
      tiles.append_row(row, draw.second);
      offer(draws, std::move(draw));
    }
  };
  Draws draws = data.aggregate("seeding", Draws(), add, [&](Draws& left, Draws right) {
    for (Draw& draw : right) offer(left, std::move(draw));
  });

  std::vector<std::vector<double>> rows(draws.size());
  std::ranges::transform(draws, rows.begin(), [](Draw& draw) { return std::move(draw.second); });
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

/// Greedy k-means++ on weighted points. Every rank computes the same result.
class CentrePicker {
 public:
  CentrePicker(std::span<const double> points, std::span<const double> weights)
      : points_(points), weights_(weights), columns_(points.size() / weights.size()) {}

  std::vector<double> pick(std::size_t count, std::uint64_t stream, detail::FunctionRef<void()> check) const {
    const int tries = 4 + static_cast<int>(std::log(count));
    std::vector<double> centres;
    std::vector<double> costs(weights_.size(), INFINITY);
    std::uint64_t draws = 0;
    for (std::size_t picked = 0; picked < count; ++picked) {
      check();
      std::vector<double> chances(costs.size());
      const std::span<const double> odds = picked == 0 ? weights_ : costs;
      std::partial_sum(odds.begin(), odds.end(), chances.begin());
      Choice best;
      for (int attempt = 0; attempt < tries; ++attempt) {
        const double target = unit_random(stream, draws++) * chances.back();
        Choice choice =
            choose(std::upper_bound(chances.begin(), chances.end() - 1, target) - chances.begin(), costs);
        if (attempt == 0 || choice.total < best.total) best = std::move(choice);
      }
      centres.insert(centres.end(), best.centre.begin(), best.centre.end());
      costs = std::move(best.costs);
    }
    return centres;
  }

 private:
  struct Choice {
    std::span<const double> centre;
    std::vector<double> costs;  ///< Each point's weight times its squared distance from the nearest centre.
    double total = 0;
  };

  Choice choose(std::size_t point, const std::vector<double>& costs) const {
    Choice choice{points_.subspan(point * columns_, columns_), costs};
    for (std::size_t other = 0; other < costs.size(); ++other) {
      double distance = 0;
      for (std::size_t i = 0; i < columns_; ++i) {
        const double difference = points_[other * columns_ + i] - choice.centre[i];
        distance += difference * difference;
      }
      choice.costs[other] = std::min(costs[other], weights_[other] * distance);
      choice.total += choice.costs[other];
    }
    return choice;
  }

  std::span<const double> points_;
  std::span<const double> weights_;
  std::size_t columns_;
};

}  // namespace

std::vector<double> seed_centres(Features& data, std::size_t count, std::uint64_t seed) {
  std::vector<double> candidates;
  std::uint64_t round = 0;
  for (; round < least_seeding_rounds || candidates.size() < count * data.columns(); ++round) {
    const auto rows = draw_rows(data, candidates, round == 0 ? 1 : draws_per_centre * count,
                                detail::hash_words(seed, round));
    if (rows.empty()) break;
    for (const std::vector<double>& row : rows) candidates.insert(candidates.end(), row.begin(), row.end());
  }
  if (const std::size_t found = candidates.size() / data.columns(); found < count) {
    throw detail::input_error(
        fmt::format("{} clusters need as many different rows, but there are only {}", count, found));
  }

  const std::vector<double> weights = gather_clusters(data, candidates, false).sizes;
  std::vector<double> centres;
  detail::Communicator& comm = data.runtime().comm;
  comm.collectively("seeding", [&] {
    centres = CentrePicker(candidates, weights).pick(count, detail::hash_words(seed, round + 1), [&] {
      comm.check();
    });
  });
  return centres;
}

}  // namespace fanin::table
