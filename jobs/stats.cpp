#include "numeric.hpp"

namespace fanin::jobs {
namespace {

struct StatsArguments : NumericArguments {
  bool correlations = false;
};

}  // namespace

void add_stats(const Command& program) {
  const auto arguments = std::make_shared<StatsArguments>();
  const Command command = program.subcommand(
      "stats", "Count, missing, mean, std, min and max of every column, or their correlations",
      "  mpirun -n 4 fanin stats readings.csv\n"
      "  fanin stats snap.0.hdf5 --table /PartType0 --columns Density,Velocities --corr\n");
  command.flag("--corr", arguments->correlations, "Give the matrix of Pearson's correlations instead");
  arguments->add_to(command, {"--columns", "COLUMNS", "With commas or repeated (default: all)"});
  command.runs([arguments, &common = command.common()](Context& ctx) {
    arguments->run(ctx, common, [&](io::TableFiles& files, const table::ModelOptions& options) {
      return (arguments->correlations ? table::correlation_matrix : table::column_statistics)(ctx.session(),
                                                                                              files, options);
    });
  });
}

}  // namespace fanin::jobs
