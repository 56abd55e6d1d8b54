#include "job.hpp"
#include "steps.hpp"

namespace fanin::jobs {
namespace {

struct GroupArguments {
  std::vector<std::string> keys;
  std::vector<std::string> aggregates;
  GroupOptions options;
  std::uint64_t rows_grouped = 0;

  void add_to(const Command& command) {
    command.option({"--by", "KEYS",
                    "Columns or expressions, with commas or repeated; NAME= names one (default: one group)"},
                   keys);
    command.option({"--agg", "FUNC:X",
                    "An aggregate; repeat it for more (default: count). One of: count,\n"
                    "count:X, sum:X, mean:X, min:X, max:X, var:X, std:X, pvar:X, pstd:X,\n"
                    "median:X, quantile:X:Q, top:X:N, corr:X:Y, argmin:X:V, argmax:X:V,\n"
                    "count_distinct:X, approx_distinct:X. X is a column or an expression.\n"
                    "The prefix NAME= names the result, and the suffix @W weights it"},
                   aggregates);
    command.option({"--weight", "W", "Weights every aggregate that can take a weight and has none"},
                   [this](const std::string& column) { options.weight = column; });
    command.option({"--depth", "N", "Of the tree along which few groups merge (default: the fastest route)"},
                   options.depth, 1);
  }

  Strings aggregates_or_count() const { return aggregates.empty() ? Strings("count") : Strings(aggregates); }
};

}  // namespace

void add_groupby(const Command& program) {
  const auto arguments = std::make_shared<GroupArguments>();
  const auto input = std::make_shared<StepInput>();
  const Command command = program.subcommand(
      "groupby", "One row for each group, with its aggregates",
      "  mpirun -n 4 fanin groupby sales.csv --by region,item --agg count --agg sum:price -o totals.csv\n"
      "  fanin groupby snap/ --table /PartType0 --by 'z=bin(Coordinates[2],0.5)' --agg "
      "mean:Temperature@Masses\n"
      "  fanin groupby jobs.txt --join projects.csv --on Account --by Faculty --agg "
      "hours=sum:CPUTimeRAW/3600\n");
  arguments->add_to(command);
  command.flag("--sort", arguments->options.sort, "Order by key: empty, then numbers, then text");
  arguments->options.on_grouped = [&grouped = arguments->rows_grouped](std::uint64_t rows) {
    grouped = rows;
  };
  runs_as_step(
      command, input,
      [arguments](Context& /*ctx*/, const Table& table) {
        return table.group_by(arguments->keys, arguments->aggregates_or_count(), arguments->options);
      },
      [arguments, input](std::uint64_t groups) {
        return counted(arguments->rows_grouped, "row") + (input->filters() ? " kept, " : ", ") +
               counted(groups, "group");
      });
}

void add_transform(const Command& program) {
  const auto arguments = std::make_shared<GroupArguments>();
  const Command command = program.subcommand(
      "transform", "Add each group's aggregates to its rows",
      "  fanin transform tas/ --by 'month(time),lat,lon' --agg normal=mean:tas \\\n"
      "      then groupby --by 'year=year(time),lat,lon' --agg anomaly=mean:tas-normal -o anomalies.h5\n");
  arguments->add_to(command);
  runs_as_step(command, std::make_shared<StepInput>(), [arguments](Context& /*ctx*/, const Table& table) {
    return table.transform(arguments->keys, arguments->aggregates_or_count(), arguments->options);
  });
}

}  // namespace fanin::jobs
