#include "table/numeric/logistic.hpp"

#include <lbfgs.h>

#include <algorithm>
#include <cmath>
#include <exception>

namespace fanin::table {
namespace {

/// The optimiser works on standardised features, where it needs far fewer steps. The penalty still applies to
/// the coefficients in their original units, so the optimum is unchanged.
class LogisticSearch {
 public:
  LogisticSearch(Features& data, const Spread& spread, const LogregOptions& options, LogisticState& state,
                 detail::FunctionRef<void()> on_pass)
      : data_(data),
        means_(spread.means),
        options_(options),
        state_(state),
        on_pass_(on_pass),
        features_(data.columns() - 1),
        rows_(static_cast<double>(data.rows())),
        scales_(data.columns(), 1) {
    for (std::size_t i = 0; i < features_; ++i) {
      // The log loss's second derivative is at most a quarter of the variance, and the penalty adds its own.
      const double curvature = spread.variances[i] + 4 * (options.l2 / rows_);
      if (curvature > 0) scales_[i] = std::sqrt(curvature);
    }
  }

  LogisticFit run() {
    const int size = static_cast<int>(scales_.size());
    const std::unique_ptr<double, void (*)(double*)> point(lbfgs_malloc(size), lbfgs_free);
    if (!point) throw std::bad_alloc();
    std::fill_n(point.get(), size, 0);
    const double positive_share = means_.back();
    point.get()[features_] = std::log(positive_share / (1 - positive_share));

    lbfgs_parameter_t parameters;
    lbfgs_parameter_init(&parameters);
    parameters.m = 30;       // A long L-BFGS history is cheap compared with a pass over the data.
    parameters.epsilon = 0;  // `on_step` decides.
    // Any other failure is that of a line search, which leaves `fit_` at the last step, as not converged.
    if (lbfgs(size, point.get(), nullptr, on_point, on_step, this, &parameters) == LBFGSERR_OUTOFMEMORY)
      throw std::bad_alloc();
    if (failure_) std::rethrow_exception(failure_);
    return fit_;
  }

 private:
  /// Exceptions must not propagate through libLBFGS, which is C. A zero gradient makes it stop.
  static double on_point(void* self, const double* point, double* slopes, int size,
                         double /*step*/) noexcept {
    auto& search = *static_cast<LogisticSearch*>(self);
    try {
      if (!search.failure_ && !search.finished_) return search.evaluate(point, slopes);
    } catch (...) {
      search.failure_ = std::current_exception();
    }
    std::fill_n(slopes, size, 0);
    return 0;
  }

  static int on_step(void* self, const double* /*point*/, const double* /*slopes*/, double /*loss*/,
                     double /*point_norm*/, double /*slope_norm*/, double /*step*/, int /*size*/,
                     int iteration, int /*tries*/) noexcept {
    auto& search = *static_cast<LogisticSearch*>(self);
    if (!search.failure_ && !search.finished_) search.accept_latest(iteration);
    return search.failure_ || search.finished_ ? LBFGS_STOP : 0;
  }

  void accept_latest(int iteration) noexcept {
    fit_ = std::move(latest_);
    fit_.iterations = iteration;
    fit_.converged = fit_.steepest_slope <= options_.tolerance;
    finished_ = fit_.converged || iteration >= options_.max_iterations;
  }

  double evaluate(const double* point, double* slopes) {
    std::vector<double> weights(scales_.size());
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = point[i] / scales_[i];
    if (passes_ == state_.passes.size()) {
      state_.passes.push_back(
          data_.sums("gradient", weights.size() + 2, tile_rows, [&](const Tiles& tiles, double* lanes) {
            add_log_loss(tiles, means_.data(), weights.data(), lanes);
          }));
      on_pass_();
    }
    const std::vector<double>& sums = state_.passes[passes_++];

    latest_ = {.coefficients = weights,
               .log_loss = sums[weights.size()] / rows_,
               .accuracy = 1 - sums.back() / rows_};
    double loss = latest_.log_loss;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const double pull = i < features_ ? options_.l2 / rows_ * weights[i] : 0;
      loss += pull * weights[i] / 2;
      slopes[i] = (sums[i] / rows_ + pull) / scales_[i];
      latest_.steepest_slope = std::max(latest_.steepest_slope, std::abs(slopes[i]));
      if (i < features_) latest_.coefficients.back() -= weights[i] * means_[i];
    }
    if (passes_ == 1) accept_latest(0);
    return loss;
  }

  Features& data_;
  const std::vector<double>& means_;
  const LogregOptions& options_;
  LogisticState& state_;
  detail::FunctionRef<void()> on_pass_;
  std::size_t features_;
  double rows_;
  std::vector<double> scales_;
  std::size_t passes_ = 0;
  LogisticFit latest_;  ///< At the point that was tried last.
  LogisticFit fit_;     ///< At the point that was accepted last.
  bool finished_ = false;
  std::exception_ptr failure_;
};

}  // namespace

LogisticFit fit_logistic(Features& data, const Spread& spread, const LogregOptions& options,
                         LogisticState& state, detail::FunctionRef<void()> on_pass) {
  return LogisticSearch(data, spread, options, state, on_pass).run();
}

}  // namespace fanin::table
