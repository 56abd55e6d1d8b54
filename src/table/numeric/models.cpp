// Runs logreg and kmeans: checks the options, drives the passes, and builds the result.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "dataset/checkpoint_folder.hpp"
#include "fanin/wording.hpp"
#include "table/numeric/clusters.hpp"
#include "table/numeric/logistic.hpp"

namespace fanin::table {
namespace {

using detail::counted;
using detail::setting;

void require_not_negative(const char* name, double value) {
  if (value < 0) throw detail::usage_error(fmt::format("{} must not be negative", setting(name)));
}

/// `settings` is the hash of the job's own options that its iterations depend on.
detail::IterationCheckpoint open_checkpoint(const std::string& folder, const std::string& job,
                                            const Features& data, std::uint64_t settings) {
  const auto definition = data.definition();
  if (!folder.empty() && !definition)
    throw detail::usage_error(setting("checkpoint") + " needs files, not standard input or a pipe");
  return {data.runtime(), folder, job, detail::hash_words(definition.value_or(0), settings)};
}

/// Refuses features without rows. Returns "1,000 rows (3 rows with missing values left out), 5 features".
std::string describe_features(const Features& data, std::size_t features) {
  const std::string dropped = data.dropped_rows() == 0 ? ""
                                                       : fmt::format(" ({} with missing values left out)",
                                                                     counted(data.dropped_rows(), "row"));
  if (data.rows() == 0) throw detail::input_error("there are no rows to work on" + dropped);
  return fmt::format("{}{}, {}", counted(data.rows(), "row"), dropped, counted(features, "feature"));
}

/// "converged after 12 iterations of 12.3 ms".
std::string describe_iterations(bool converged, std::int64_t iterations, double seconds) {
  return fmt::format(
      "{} after {}{}", converged ? "converged" : "stopped", counted(iterations, "iteration"),
      iterations == 0 ? "" : fmt::format(" of {:.3g} ms", 1000 * seconds / static_cast<double>(iterations)));
}

void require_both_labels(const Features& data, const Spread& spread, const LogregOptions& options) {
  if (spread.variances.back() > 0) return;
  throw detail::input_error(fmt::format(
      "{} of the {} has the label {} in column {}, but both kinds are needed",
      spread.means.back() == 0 ? "none" : "each", counted(data.rows(), "row"),
      options.positive ? detail::in_quotes(*options.positive) : "1", detail::in_quotes(options.label)));
}

void warn_of_doubts(detail::Runtime& runtime, const LogisticFit& fit, const LogregOptions& options) {
  if (!fit.converged) {
    warn(runtime,
         fmt::format("not converged: the steepest slope is {:.2g}, above {} {} ({})", fit.steepest_slope,
                     setting("tolerance"), options.tolerance,
                     fit.iterations < options.max_iterations ? "rounding allows no further step"
                                                             : "raise " + setting("max_iterations")));
  }
  if (options.l2 == 0 && fit.accuracy == 1) {
    warn(runtime,
         fmt::format(
             "the features separate the labels perfectly, so with {} the coefficients have no finite optimum",
             setting("l2", std::int64_t{0})));
  }
}

std::vector<double> read_centres(const JobInput& init, const KmeansOptions& options, const Names& names) {
  Features centres(init, {.names = names});
  const auto count = static_cast<std::int64_t>(centres.rows());
  if (options.clusters != 0 ? count != options.clusters : count < 1 || count > KmeansOptions::most_clusters) {
    throw detail::input_error(
        fmt::format("the table of {} has {}, but {}", setting("init"), counted(count, "row"),
                    options.clusters != 0 ? fmt::format("{} is {}", setting("clusters"), options.clusters)
                                          : fmt::format("needs from 1 to {}", KmeansOptions::most_clusters)));
  }
  return centres.collect();
}

}  // namespace

NumericResult logreg(const JobInput& table, const Names& features, const LogregOptions& options,
                     const CheckpointFinder& find_checkpoint) {
  require_not_negative("l2", options.l2);
  require_not_negative("tolerance", options.tolerance);
  FeatureSpec spec{features, options.label, options.positive, options.drop_missing, options.depth};
  const std::size_t gradient_bytes = (spec.names.size() + 3) * sizeof(double);
  // The L-BFGS history, plus the sums of each pass. A fit seldom needs more than a thousand passes.
  spec.needs = {.working_bytes = gradient_bytes * (100 + std::min<std::size_t>(options.max_iterations, 1000)),
                .accumulator_bytes = gradient_bytes};
  Features data(table, spec);
  detail::Runtime& runtime = data.runtime();
  const std::string input = describe_features(data, spec.names.size());
  const Spread spread = data.spread();
  require_both_labels(data, spread, options);

  LogisticState state;
  auto checkpoint = open_checkpoint(find_checkpoint(), "logreg", data, detail::hash_key(options.l2));
  checkpoint.restore(state);
  const double start = runtime.recorder.elapsed_seconds();
  const LogisticFit fit = fit_logistic(data, spread, options, state, [&] { checkpoint.offer(state); });
  const std::string iterations =
      describe_iterations(fit.converged, fit.iterations, runtime.recorder.elapsed_seconds() - start);
  warn_of_doubts(runtime, fit, options);

  const auto cell = [names = spec.names, coefficients = fit.coefficients](std::size_t row,
                                                                          std::size_t column) -> io::Value {
    if (column == 1) return coefficients[row];
    return row < names.size() ? std::string_view(names[row]) : "(intercept)";
  };
  return {fit.coefficients.size(), cell,
          fmt::format("{}; {}; log loss {:.6g}, accuracy {:.4g}; done", input, iterations, fit.log_loss,
                      fit.accuracy)};
}

NumericResult kmeans(const JobInput& table, const Names& features, const KmeansOptions& options,
                     const JobInput& init, const CheckpointFinder& find_checkpoint) {
  if (options.clusters == 0 && !init.open)
    throw detail::usage_error(fmt::format("kmeans needs {} or {}", setting("clusters"), setting("init")));
  if (options.clusters < 0 || options.clusters > KmeansOptions::most_clusters)
    throw detail::usage_error(
        fmt::format("{} must be from 1 to {}", setting("clusters"), KmeansOptions::most_clusters));
  require_not_negative("tolerance", options.tolerance);
  FeatureSpec spec{.names = features, .drop_missing = options.drop_missing, .depth = options.depth};
  const std::size_t width = spec.names.size();
  LloydState state;
  if (init.open) state.centres = read_centres(init, options, spec.names);
  // Seeding draws 2k rows in a pass and keeps 6k, in an array that doubles. An iteration has a few times k.
  const std::size_t centres_bytes =
      std::max<std::size_t>(options.clusters * width, state.centres.size()) * sizeof(double);
  spec.needs = state.centres.empty() ? MemoryNeeds{16 * centres_bytes, 2 * centres_bytes}
                                     : MemoryNeeds{6 * centres_bytes, centres_bytes};
  Features data(table, spec);
  detail::Runtime& runtime = data.runtime();
  const std::string input = describe_features(data, width);
  const std::vector<double> variances = data.spread().variances;
  const double settled_below = options.tolerance * std::accumulate(variances.begin(), variances.end(), 0.0) /
                               static_cast<double>(variances.size());
  auto checkpoint = open_checkpoint(
      find_checkpoint(), "kmeans", data,
      detail::hash_key(std::tuple(state.centres, options.clusters, options.seed, options.tolerance)));
  checkpoint.restore(state);
  if (state.centres.empty()) state.centres = seed_centres(data, options.clusters, options.seed);

  const double start = runtime.recorder.elapsed_seconds();
  while (!state.converged && state.iterations < options.max_iterations) {
    lloyd_iteration(data, settled_below, state);
    checkpoint.offer(state);
  }
  const std::string iterations =
      describe_iterations(state.converged, state.iterations, runtime.recorder.elapsed_seconds() - start);
  const Clusters clusters = gather_clusters(data, state.centres, false);
  if (!state.converged && state.iterations > 0)
    warn(runtime,
         fmt::format("not converged: the centres are still moving (raise {})", setting("max_iterations")));
  if (const auto empty = std::ranges::count(clusters.sizes, 0))
    warn(runtime, fmt::format("no row is nearest to {}", counted(empty, "centre")));

  auto cell = [width, centres = std::move(state.centres), sizes = clusters.sizes](
                  std::size_t row, std::size_t column) -> io::Value {
    if (column >= 2) return centres[row * width + column - 2];
    return column == 0 ? static_cast<std::int64_t>(row) : static_cast<std::int64_t>(sizes[row]);
  };
  return {clusters.sizes.size(), std::move(cell),
          fmt::format("{}; {}; inertia {:.10g}; done", input, iterations, clusters.inertia)};
}

}  // namespace fanin::table
