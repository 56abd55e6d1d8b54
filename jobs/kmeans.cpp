#include "numeric.hpp"

namespace fanin::jobs {
namespace {

struct KmeansArguments : KmeansOptions {
  std::string start_path;
};

}  // namespace

void add_kmeans(const Command& program) {
  const auto arguments = std::make_shared<KmeansArguments>();
  const Command command = program.subcommand(
      "kmeans", "Find the centres of k clusters",
      "  mpirun -n 4 fanin kmeans snap.*.hdf5 --table /PartType1 --features Coordinates -k 20\n"
      "  fanin kmeans points.csv --ignore id --init centres.csv -o better.csv\n");
  command.option({"-k,--clusters", "N", "The number of clusters"}, arguments->clusters, 1,
                 KmeansOptions::most_clusters);
  command.option({"--init", "FILE",
                  "Centres to start from, such as an earlier result; input options do not apply to it"},
                 arguments->start_path);
  command.option({"--seed", "N", "Seed for the k-means++ initialisation (default: 1)"}, arguments->seed, 0);
  command.option(
      {"--tolerance", "X", "Stop when the squared moves sum to X times the mean variance (default: 1e-4)"},
      arguments->tolerance);
  command.option({"--max-iterations", "N", "0 gives the initial centres (default: 300)"},
                 arguments->max_iterations, 0);
  runs_as_model_step(command, arguments, [arguments](Context& ctx, const Table& table) {
    const std::string& path = arguments->start_path;
    return table.kmeans(*arguments, path.empty() ? std::nullopt : std::optional(ctx.read_table(path)));
  });
}

}  // namespace fanin::jobs
