#include "numeric.hpp"

namespace fanin::jobs {

void add_stats(const Command& program) {
  const auto arguments = std::make_shared<StatsOptions>();
  const Command command = program.subcommand(
      "stats", "Count, missing, mean, std, min and max of every column, or their correlations",
      "  mpirun -n 4 fanin stats readings.csv\n"
      "  fanin stats snap.0.hdf5 --table /PartType0 --columns Density,Velocities --corr\n");
  command.flag("--corr", arguments->corr, "Give the matrix of Pearson's correlations instead");
  command.option({"--columns", "COLUMNS", "Columns or expressions, with commas or repeated (default: all)"},
                 arguments->columns.list);
  runs_as_numeric_step(command, arguments,
                       [arguments](Context& /*ctx*/, const Table& table) { return table.stats(*arguments); });
}

}  // namespace fanin::jobs
