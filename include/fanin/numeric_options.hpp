#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "fanin/strings.hpp"

// The options of a table's `stats`, `logreg` and `kmeans`. An N x k column stands for its components.

namespace fanin {

/// Called on every rank with a summary of the job, such as "1,000 rows, 5 features; converged after 12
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
  /// The L2 penalty. The objective is the total log loss, plus `l2` times half the sum of the squared
  /// coefficients.
  double l2 = 1;
  /// Converged when no component of the mean loss's gradient exceeds this, for standardised features.
  double tolerance = 1e-7;
  std::int64_t max_iterations = 1000;
  /// Skips rows with a missing value, which are otherwise an error.
  bool drop_missing = false;
  std::optional<int> depth;
  OnSummary on_summary;
};

struct KmeansOptions {
  static constexpr std::int64_t most_clusters = 10'000;

  std::int64_t clusters = 0;  ///< Optional if initial centres are given.
  Strings features;           ///< By default, all numeric columns.
  Strings ignore;
  std::int64_t seed = 1;
  /// Converged when the centres' squared moves sum to at most this times the features' mean variance.
  double tolerance = 1e-4;
  std::int64_t max_iterations = 300;
  bool drop_missing = false;
  std::optional<int> depth;
  OnSummary on_summary;
};

}  // namespace fanin
