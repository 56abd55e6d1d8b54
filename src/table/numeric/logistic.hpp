#pragma once

#include <vector>

#include "table/numeric/features.hpp"
#include "table/numeric/jobs.hpp"

namespace fanin::table {

/// The progress of a fit. A resumed fit replays these steps without passes over the data. That restores the
/// L-BFGS history, so the result is identical to that of an uninterrupted fit.
struct LogisticState {
  std::vector<std::vector<double>> passes;  ///< What each pass summed.

  void serialize(auto& archive, unsigned /*version*/) { archive& passes; }
};

struct LogisticFit {
  std::vector<double> coefficients;  ///< For each feature, then the intercept.
  std::int64_t iterations = 0;
  double log_loss = 0;  ///< The mean, without the penalty.
  double accuracy = 0;
  double steepest_slope = 0;
  bool converged = false;
};

/// Minimises the loss by L-BFGS. The last column is the label, and must have both values. `on_pass` is called
/// whenever `state` has grown. Collective.
LogisticFit fit_logistic(Features& data, const Spread& spread, const LogregOptions& options,
                         LogisticState& state, detail::FunctionRef<void()> on_pass);

}  // namespace fanin::table
