#include "job.hpp"
#include "steps.hpp"

namespace fanin::jobs {

void add_select(const Command& program) {
  const auto columns = std::make_shared<std::vector<std::string>>();
  const Command command = program.subcommand(
      "select", "Filter rows, and choose or compute columns",
      "  fanin select events.h5 --where 'energy>100' --columns id,energy --order-by energy:desc --limit 10\n"
      "  fanin select jobs.txt --join projects.csv --on Account -o jobs-by-faculty.csv\n");
  command.option({"--columns", "COLUMNS",
                  "Columns or expressions, with commas or repeated; NAME= names one (default: all)"},
                 *columns);
  runs_as_step(command, std::make_shared<StepInput>(), [columns](Context& /*ctx*/, const Table& table) {
    return columns->empty() ? table : table.select(*columns);
  });
}

}  // namespace fanin::jobs
