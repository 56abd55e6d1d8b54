#include "fanin/dataset/context.hpp"
#include "job.hpp"
#include "table/groupby/group_by.hpp"

namespace fanin::jobs {
namespace {

struct GroupByArguments {
  TableArguments input;
  OutputArguments output;
  std::vector<std::string> by;
  std::vector<std::string> aggregates;
  table::GroupByQuery query;
};

void groupby(Context& ctx, const GroupByArguments& arguments, const CommonArguments& common) {
  table::GroupByQuery query = arguments.query;
  const auto output = arguments.output.open(ctx.runtime(), common);
  const auto files = arguments.input.find(ctx.runtime(), common);
  const auto is_column = [&](const std::string& name) {
    return name.find_first_of(":@,'\"`") != std::string::npos &&
           std::ranges::count(files->columns({name}), name, &io::ColumnInfo::name) > 0;
  };
  std::vector<std::string> aggregated;
  for (const std::string& text : arguments.aggregates) {
    const auto& columns = query.aggregates.emplace_back(table::Aggregate::parse(text, is_column)).columns;
    aggregated.insert(aggregated.end(), columns.begin(), columns.end());
  }
  if (query.aggregates.empty()) query.aggregates.push_back(table::Aggregate::parse("count"));

  query.keys = column_names(arguments.by, *files, aggregated);
  const auto [rows, groups] = table::group_by(ctx.session(), *files, query, *output);
  if (!query.checkpoint.empty()) ctx.remove_checkpoint(query.checkpoint);
  report(
      ctx.runtime(), common,
      counted(rows, "row") + (arguments.input.wheres.empty() ? ", " : " kept, ") + counted(groups, "group"));
}

}  // namespace

void add_groupby(const Command& program) {
  const auto arguments = std::make_shared<GroupByArguments>();
  const Command command = program.subcommand(
      "groupby", "Aggregate a table's rows by key",
      "  mpirun -n 4 fanin groupby sales.csv --by region,item --agg count --agg sum:price -o totals.csv\n"
      "  mpirun -n 4 fanin groupby snap/ --table /PartType0 --by 'bin(Coordinates[2],0.5)' --agg "
      "mean:Density\n"
      "  fanin groupby runs.tsv --where 'seconds>60' --by host --agg quantile:seconds:0.9 --sort\n");
  command.option(
      {"--by", "COLUMNS", "The keys, with commas or repeated; also bin(COLUMN,WIDTH) (default: one group)"},
      arguments->by);
  command.option({"--agg", "[NAME=]FUNC:COLUMN[@WEIGHT]",
                  "An aggregate; repeat it for more (default: count). One of: count,\n"
                  "count:C, sum:C, mean:C, min:C, max:C, var:C, std:C, pvar:C, pstd:C,\n"
                  "median:C, quantile:C:Q, top:C:N, corr:A:B, argmin:C:V, argmax:C:V,\n"
                  "count_distinct:C, approx_distinct:C"},
                 arguments->aggregates);
  command.option({"--weight", "COLUMN", "Weights for every aggregate that can take them and has no @"},
                 [&weight = arguments->query.weight](const std::string& column) { weight = column; });
  command.flag("--sort", arguments->query.sort, "Order by key: empty, then numbers, then text");
  arguments->output.add_to(command);
  arguments->input.add_to(command);
  add_checkpoint_options(command, arguments->query.checkpoint);
  command.runs([arguments, &common = command.common()](Context& ctx) { groupby(ctx, *arguments, common); });
}

}  // namespace fanin::jobs
