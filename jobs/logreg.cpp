#include <fmt/core.h>

#include "fanin/dataset/context.hpp"
#include "numeric.hpp"
#include "result.hpp"
#include "table/numeric/logistic.hpp"

namespace fanin::jobs {
namespace {

struct LogregArguments : ModelArguments {
  std::string label;
  std::optional<std::string> positive;
  table::LogisticOptions fit;
};

void require_both_labels(const table::Features& data, const table::Spread& spread,
                         const LogregArguments& arguments) {
  if (spread.variances.back() > 0) return;
  throw detail::input_error(fmt::format(
      "{} of the {} has the label {} in column {}, but both kinds are needed",
      spread.means.back() == 0 ? "none" : "each", counted(data.rows(), "row"),
      arguments.positive ? detail::in_quotes(*arguments.positive) : "1", detail::in_quotes(arguments.label)));
}

void warn_of_doubts(detail::Runtime& runtime, const table::LogisticFit& fit,
                    const table::LogisticOptions& options) {
  if (!fit.converged) {
    warn(runtime, fmt::format("not converged: the steepest slope is {:.2g}, above --tolerance {} ({})",
                              fit.steepest_slope, options.tolerance,
                              fit.iterations < options.most_iterations ? "rounding allows no further step"
                                                                       : "raise --max-iterations"));
  }
  if (options.l2 == 0 && fit.accuracy == 1) {
    warn(
        runtime,
        "the features separate the labels perfectly, so with --l2 0 the coefficients have no finite optimum");
  }
}

void logreg(const std::shared_ptr<detail::Session>& session, const LogregArguments& arguments,
            const CommonArguments& common) {
  require_not_negative("--l2", arguments.fit.l2);
  require_not_negative("--tolerance", arguments.fit.tolerance);
  detail::Runtime& runtime = session->runtime;
  const auto output = arguments.output.open(runtime, common);
  const auto files = arguments.table.find(runtime, common);
  table::FeatureSpec spec = arguments.features(runtime, *files, arguments.label);
  spec.positive = arguments.positive;
  table::Features data(session, *files, spec);
  const std::string input = describe_features(data, spec.names.size());
  const table::Spread spread = data.spread();
  require_both_labels(data, spread, arguments);

  table::LogisticState state;
  auto checkpoint = arguments.open_checkpoint("logreg", data, detail::hash_key(arguments.fit.l2));
  checkpoint.restore(state);
  const double start = runtime.recorder.elapsed_seconds();
  const table::LogisticFit fit =
      table::fit_logistic(data, spread, arguments.fit, state, [&] { checkpoint.offer(state); });
  const std::string iterations =
      describe_iterations(fit.converged, fit.iterations, runtime.recorder.elapsed_seconds() - start);

  write_result(runtime, *output, {{"term", io::Kind::text}, {"coefficient", io::Kind::real}},
               fit.coefficients.size(), [&](std::size_t row, std::size_t column) -> io::Value {
                 if (column == 1) return fit.coefficients[row];
                 return row < spec.names.size() ? std::string_view(spec.names[row]) : "(intercept)";
               });
  checkpoint.remove();
  warn_of_doubts(runtime, fit, arguments.fit);
  report(runtime, common,
         fmt::format("{}; {}; log loss {:.6g}, accuracy {:.4g}; done", input, iterations, fit.log_loss,
                     fit.accuracy));
}

}  // namespace

void add_logreg(const Command& program) {
  const auto arguments = std::make_shared<LogregArguments>();
  const Command command =
      program.subcommand("logreg", "Fit a logistic regression with an L2 penalty",
                         "  mpirun -n 4 fanin logreg trials.csv --label cured --features dose,age\n"
                         "  fanin logreg events.h5 --label kind --positive signal --l2 0.1 -o model.csv\n");
  command.option({"--label", "COLUMN", "What to predict: 0 or 1, unless --positive is given", true},
                 arguments->label);
  command.option({"--positive", "VALUE", "The label that counts as 1; all others count as 0"},
                 [&positive = arguments->positive](const std::string& text) { positive = text; });
  command.option({"--l2", "STRENGTH", "The penalty; scikit-learn's C is its inverse (default: 1)"},
                 arguments->fit.l2);
  command.option({"--tolerance", "X", "Stop when no slope of the mean loss is steeper (default: 1e-7)"},
                 arguments->fit.tolerance);
  command.option({"--max-iterations", "N", "(default: 1000)"}, arguments->fit.most_iterations, 0, INT32_MAX);
  arguments->add_to(command);
  command.runs(
      [arguments, &common = command.common()](Context& ctx) { logreg(ctx.session(), *arguments, common); });
}

}  // namespace fanin::jobs
