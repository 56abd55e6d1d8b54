#include "numeric.hpp"

namespace fanin::jobs {

void NumericArguments::add_to(const Command& command, const Command::Spec& choosing) {
  command.option(choosing, chosen);
  command.option({"--ignore", "COLUMNS", "Columns to leave out, with commas or repeated"}, ignored);
  command.option({"--depth", "N", "Of the tree along which partitions merge (default: 2)"}, depth, 1,
                 INT32_MAX);
  output.add_to(command);
  table.add_to(command);
}

void NumericArguments::add_to_model(const Command& command) {
  command.flag("--drop-missing", drop_missing,
               "Leave out rows with a missing value, which otherwise stop the job");
  add_to(command, {"--features", "COLUMNS", "With commas or repeated (default: all numeric columns)"});
  add_checkpoint_options(command, checkpoint);
}

void NumericArguments::run(
    Context& ctx, const CommonArguments& common,
    detail::FunctionRef<table::NumericResult(io::TableFiles&, const table::ModelOptions&)> job) const {
  detail::Runtime& runtime = ctx.runtime();
  const auto writer = output.open(runtime, common);
  const auto files = table.find(runtime, common);
  const table::NumericResult result =
      job(*files, {{column_names(chosen, *files), column_names(ignored, *files), static_cast<int>(depth)},
                   drop_missing,
                   checkpoint});
  runtime.comm.collectively("the result", [&] {
    writer->start(result.header);
    if (runtime.comm.rank() != 0) return;
    result.each_batch(
        [&](std::size_t rows, std::span<const io::Column> columns) { writer->write(0, rows, columns); });
  });
  writer->commit();
  if (!checkpoint.empty()) ctx.remove_checkpoint(checkpoint);
  report(runtime, common, result.summary);
}

}  // namespace fanin::jobs
