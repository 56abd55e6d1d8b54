#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "fanin/strings.hpp"

// The options of a table's `stats`, `logreg` and `kmeans`. An N x k column stands for its components.

namespace fanin {

/// Is told on every rank what a job has done, such as "1,000 rows, 5 features; converged after 12
/// iterations".
using OnSummary = std::function<void(const std::string&)>;

struct StatsOptions {
  Strings columns;  ///< By default, all.
  Strings ignore;
  bool corr = false;         ///< Gives the matrix of Pearson's correlations instead.
  std::optional<int> depth;  ///< Of the tree along which partitions merge.
  OnSummary on_summary;
};

struct LogregOptions {
  std::string label;
  /// The label that counts as 1, while all others count as 0. Without it, labels must be 0 or 1.
  std::optional<std::string> positive;
  Strings features;  ///< By default, all numeric columns but the label.
  Strings ignore;
  /// The loss is the sum of the rows' log losses, plus this times half the squared coefficients.
  double l2 = 1;
  /// For the steepest slope of the mean loss, in terms of standardised features.
  double tolerance = 1e-7;
  std::int64_t max_iterations = 1000;
  /// Leaves out a row with a missing value, which otherwise stops the job.
  bool drop_missing = false;
  std::optional<int> depth;
  OnSummary on_summary;
};

struct KmeansOptions {
  static constexpr std::int64_t most_clusters = 10'000;

  std::int64_t clusters = 0;  ///< It may be left out if there are centres to start from.
  Strings features;           ///< By default, all numeric columns.
  Strings ignore;
  std::int64_t seed = 1;
  /// It stops when the squared moves of the centres sum to this times the features' mean variance.
  double tolerance = 1e-4;
  std::int64_t max_iterations = 300;
  bool drop_missing = false;
  std::optional<int> depth;
  OnSummary on_summary;
};

}  // namespace fanin
