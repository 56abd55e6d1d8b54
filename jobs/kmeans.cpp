#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "fanin/dataset/context.hpp"
#include "numeric.hpp"
#include "result.hpp"
#include "table/numeric/clusters.hpp"

namespace fanin::jobs {
namespace {

struct KmeansArguments : ModelArguments {
  std::int64_t clusters = 0;
  std::string start;
  std::int64_t seed = 1;
  double tolerance = 1e-4;
  std::int64_t most_iterations = 300;
};

std::vector<double> read_centres(const std::shared_ptr<detail::Session>& session,
                                 const KmeansArguments& arguments, const std::vector<std::string>& names) {
  table::Features centres(session, *io::find_table(session->runtime, {arguments.start}, {}),
                          {.names = names});
  const auto count = static_cast<std::int64_t>(centres.rows());
  if (arguments.clusters != 0 ? count != arguments.clusters : count < 1 || count > table::most_clusters) {
    throw detail::input_error(
        fmt::format("--init: {} has {}, but {}", detail::printable(arguments.start), counted(count, "row"),
                    arguments.clusters != 0 ? fmt::format("-k is {}", arguments.clusters)
                                            : fmt::format("needs from 1 to {}", table::most_clusters)));
  }
  return centres.collect();
}

void write_centres(detail::Runtime& runtime, io::Output& output, const std::vector<std::string>& names,
                   const std::vector<double>& centres, const std::vector<double>& sizes) {
  std::vector<io::OutputColumn> header{{"cluster"}, {"size"}};
  for (const std::string& name : names) header.push_back({name, io::Kind::real});
  write_result(runtime, output, header, sizes.size(), [&](std::size_t row, std::size_t column) -> io::Value {
    if (column >= 2) return centres[row * names.size() + column - 2];
    return column == 0 ? static_cast<std::int64_t>(row) : static_cast<std::int64_t>(sizes[row]);
  });
}

void kmeans(const std::shared_ptr<detail::Session>& session, const KmeansArguments& arguments,
            const CommonArguments& common) {
  if (arguments.clusters == 0 && arguments.start.empty())
    throw detail::usage_error("kmeans needs -k or --init");
  require_not_negative("--tolerance", arguments.tolerance);
  detail::Runtime& runtime = session->runtime;
  const auto output = arguments.output.open(runtime, common);
  const auto files = arguments.table.find(runtime, common);
  const table::FeatureSpec spec = arguments.features(runtime, *files);
  table::LloydState state;
  if (!arguments.start.empty()) state.centres = read_centres(session, arguments, spec.names);
  table::Features data(session, *files, spec);
  const std::string input = describe_features(data, spec.names.size());
  const std::vector<double> variances = data.spread().variances;
  const double settled_below = arguments.tolerance *
                               std::accumulate(variances.begin(), variances.end(), 0.0) /
                               static_cast<double>(variances.size());
  auto checkpoint = arguments.open_checkpoint(
      "kmeans", data,
      detail::hash_key(std::tuple(state.centres, arguments.clusters, arguments.seed, arguments.tolerance)));
  checkpoint.restore(state);
  if (state.centres.empty()) state.centres = table::seed_centres(data, arguments.clusters, arguments.seed);

  const double start = runtime.recorder.elapsed_seconds();
  while (!state.converged && state.iterations < arguments.most_iterations) {
    table::lloyd_iteration(data, settled_below, state);
    checkpoint.offer(state);
  }
  const std::string iterations =
      describe_iterations(state.converged, state.iterations, runtime.recorder.elapsed_seconds() - start);
  const table::Clusters clusters = table::gather_clusters(data, state.centres, false);

  write_centres(runtime, *output, spec.names, state.centres, clusters.sizes);
  checkpoint.remove();
  if (!state.converged && state.iterations > 0)
    warn(runtime, "not converged: the centres are still moving (raise --max-iterations)");
  if (const auto empty = std::ranges::count(clusters.sizes, 0))
    warn(runtime, fmt::format("no row is nearest to {}", counted(empty, "centre")));
  report(runtime, common, fmt::format("{}; {}; inertia {:.10g}; done", input, iterations, clusters.inertia));
}

}  // namespace

void add_kmeans(const Command& program) {
  const auto arguments = std::make_shared<KmeansArguments>();
  const Command command = program.subcommand(
      "kmeans", "Find the centres of k clusters",
      "  mpirun -n 4 fanin kmeans snap.*.hdf5 --table /PartType1 --features Coordinates -k 20\n"
      "  fanin kmeans points.csv --ignore id --init centres.csv -o better.csv\n");
  command.option({"-k,--clusters", "N", "The number of clusters"}, arguments->clusters, 1,
                 table::most_clusters);
  command.option({"--init", "FILE",
                  "Centres to start from, such as an earlier result; input options do not apply to it"},
                 arguments->start);
  command.option({"--seed", "N", "For the start, which is drawn as in k-means++ (default: 1)"},
                 arguments->seed, 0);
  command.option(
      {"--tolerance", "X", "Stop when the squared moves sum to X times the mean variance (default: 1e-4)"},
      arguments->tolerance);
  command.option({"--max-iterations", "N", "0 gives the start itself (default: 300)"},
                 arguments->most_iterations, 0);
  arguments->add_to(command);
  command.runs(
      [arguments, &common = command.common()](Context& ctx) { kmeans(ctx.session(), *arguments, common); });
}

}  // namespace fanin::jobs
