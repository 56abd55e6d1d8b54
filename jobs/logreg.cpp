#include "numeric.hpp"

namespace fanin::jobs {

void add_logreg(const Command& program) {
  const auto arguments = std::make_shared<LogregOptions>();
  const Command command =
      program.subcommand("logreg", "Fit a logistic regression with an L2 penalty",
                         "  mpirun -n 4 fanin logreg trials.csv --label cured --features dose,age\n"
                         "  fanin logreg events.h5 --label kind --positive signal --l2 0.1 -o model.csv\n");
  command.option({"--label", "COLUMN", "What to predict: 0 or 1, unless --positive is given", true},
                 arguments->label);
  command.option({"--positive", "VALUE", "The label that counts as 1; all others count as 0"},
                 [&positive = arguments->positive](const std::string& text) { positive = text; });
  command.option({"--l2", "STRENGTH", "The penalty; scikit-learn's C is its inverse (default: 1)"},
                 arguments->l2);
  command.option({"--tolerance", "X", "Stop when the mean loss's gradient is below X (default: 1e-7)"},
                 arguments->tolerance);
  command.option({"--max-iterations", "N", "(default: 1000)"}, arguments->max_iterations, 0, INT32_MAX);
  runs_as_model_step(command, arguments,
                     [arguments](Context& /*ctx*/, const Table& table) { return table.logreg(*arguments); });
}

}  // namespace fanin::jobs
