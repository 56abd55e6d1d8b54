#include "job.hpp"

namespace fanin::jobs {
namespace {

void show_schema(Context& ctx, const TableArguments& table) {
  print_text(ctx, ctx.describe_table(table.files, table.options));
}

}  // namespace

void add_schema(const Command& program) {
  const auto table = std::make_shared<TableArguments>();
  const Command command = program.subcommand(
      "schema", "Show the first input's tables, columns, types and attributes, or its header and separator",
      "  fanin schema snap.0.hdf5\n"
      "  fanin schema snap.0.hdf5 --table /PartType0\n"
      "  fanin schema sales.csv\n");
  table->add_to(command);
  command.runs([table](Context& ctx) { show_schema(ctx, *table); });
}

}  // namespace fanin::jobs
