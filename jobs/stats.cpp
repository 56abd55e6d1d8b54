#include <fmt/core.h>

#include "fanin/dataset/context.hpp"
#include "numeric.hpp"
#include "result.hpp"
#include "table/numeric/summary.hpp"

namespace fanin::jobs {
namespace {

struct StatsArguments : NumericArguments {
  bool correlations = false;
};

using Requests = std::vector<io::ColumnRequest>;

void write_statistics(detail::Runtime& runtime, io::Output& output, const Requests& columns,
                      const table::Summary& summary) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const table::ColumnSummary& column = summary.columns[i];
    if (2 * column.with_commas > column.texts) {
      warn(runtime,
           fmt::format(
               "column {} is only counted, since its numbers have commas (for 1,5 pass --decimal-comma)",
               detail::in_quotes(columns[i].name)));
      continue;
    }
    if (column.texts == 0 || column.numbers < column.texts) continue;
    warn(runtime,
         fmt::format(
             "column {} is only counted, since it has {} among {} (if that means missing, pass --missing)",
             detail::in_quotes(columns[i].name), counted(column.texts, "word"),
             counted(column.numbers, "number")));
  }
  using enum io::Kind;
  write_result(runtime, output,
               {{"column", text}, {"count"}, {"missing"}, {"mean", real}, {"std", real}, {"min"}, {"max"}},
               columns.size(), [&](std::size_t row, std::size_t field) {
                 const table::ColumnSummary& column = summary.columns[row];
                 return std::array<io::Value, 7>{columns[row].name,  column.numbers + column.texts,
                                                 column.missing,     column.mean(),
                                                 column.deviation(), column.least(),
                                                 column.greatest()}[field];
               });
}

void write_correlations(detail::Runtime& runtime, io::Output& output, const Requests& columns,
                        const table::Summary& summary) {
  std::vector<io::OutputColumn> header{{"column", io::Kind::text}};
  for (const io::ColumnRequest& column : columns) header.push_back({column.name, io::Kind::real});
  write_result(runtime, output, header, columns.size(), [&](std::size_t row, std::size_t column) {
    return column == 0 ? io::Value(columns[row].name) : summary.correlation(row, column - 1);
  });
}

void stats(const std::shared_ptr<detail::Session>& session, const StatsArguments& arguments,
           const CommonArguments& common) {
  detail::Runtime& runtime = session->runtime;
  const auto output = arguments.output.open(runtime, common);
  const auto files = arguments.table.find(runtime, common);
  const std::vector<io::ColumnInfo> columns = arguments.columns(*files);
  Requests requests;
  if (arguments.correlations) {
    for (const std::string& name : numeric_names(runtime, arguments, columns))
      requests.push_back({name, io::Reading::number});
    if (requests.size() > table::Summary::most_correlated_columns) {
      throw detail::usage_error(
          fmt::format("--corr takes at most {} columns, not {}: choose some with --columns",
                      table::Summary::most_correlated_columns, requests.size()));
    }
  } else {
    for (const io::ColumnInfo& column : columns)
      requests.push_back({column.name, column.numeric ? io::Reading::number : io::Reading::any});
  }

  const table::Passes passes(session, *files, requests, static_cast<int>(arguments.depth));
  const table::Summary summary = table::summarize(passes, requests.size(), arguments.correlations);
  (arguments.correlations ? write_correlations : write_statistics)(runtime, *output, requests, summary);
  report(runtime, common, counted(summary.rows, "row") + ", " + counted(requests.size(), "column"));
}

}  // namespace

void add_stats(const Command& program) {
  const auto arguments = std::make_shared<StatsArguments>();
  const Command command = program.subcommand(
      "stats", "Count, missing, mean, std, min and max of every column, or their correlations",
      "  mpirun -n 4 fanin stats readings.csv\n"
      "  fanin stats snap.0.hdf5 --table /PartType0 --columns Density,Velocities --corr\n");
  command.flag("--corr", arguments->correlations, "Give the matrix of Pearson's correlations instead");
  arguments->add_to(command, {"--columns", "COLUMNS", "With commas or repeated (default: all)"});
  command.runs(
      [arguments, &common = command.common()](Context& ctx) { stats(ctx.session(), *arguments, common); });
}

}  // namespace fanin::jobs
