#include "job.hpp"

namespace fanin::jobs {
namespace {

void show_schema(detail::Runtime& runtime, const TableArguments& table) {
  const auto output = io::open_output(runtime, {.format = io::Format::lines});
  const std::string description = io::find_table(runtime, table.files, table.options)->describe();
  output->start({{"line", io::Kind::text}});
  if (runtime.comm.rank() == 0 && !description.empty()) {
    const detail::ByteBuffer padded(description);
    const std::string_view lines = padded.view().substr(0, padded.size() - 1);  // The output ends the last.
    const io::Column column{.present = bit(io::Kind::text), .texts = &lines};
    output->write(0, 1, {&column, 1});
  }
  output->commit();
}

}  // namespace

void add_schema(const Command& program) {
  const auto table = std::make_shared<TableArguments>();
  const Command command = program.subcommand(
      "schema", "Show the first input's tables, columns, types and attributes, or its header and separator",
      "  fanin schema snap.0.hdf5\n"
      "  fanin schema snap.0.hdf5 --table /PartType0\n"
      "  fanin schema sales.csv\n");
  table->add_to(command, false);
  command.runs(on_runtime([table](detail::Runtime& runtime) { show_schema(runtime, *table); }));
}

}  // namespace fanin::jobs
