#include "job.hpp"
#include "synthetic.hpp"

namespace fanin::jobs {
namespace {

void add_seed(const Command& command, std::int64_t& seed) {
  command.option({"--seed", "N", "The same seed gives the same data on any number of ranks (default: 1)"},
                 seed, 0);
}

void add_generate_table(const Command& parent) {
  const auto arguments = std::make_shared<SyntheticTable>();
  SyntheticTable& table = *arguments;
  const Command command =
      parent.subcommand("table", "db-benchmark's group-by table: keys id1 to id6, and values v1 to v3",
                        "  mpirun -n 4 fanin generate table -o table.csv\n"
                        "  fanin generate table --rows 1e6 --keys long --missing 5 -o table.h5\n");
  command.option({"--rows", "N", "(default: 1e7)"}, table.rows, 0);
  command.option(
      {"--groups", "N", "Values of id1, id2, id4 and id5; id3 and id6 have rows / N (default: 100)"},
      table.groups, 1);
  command.option({"--missing", "PERCENT", "The share of cells that are missing (default: 0)"},
                 table.missing_percent);
  command.flag("--sorted", table.sorted, "Order the rows by the numbers in id1, id2 and id3");
  command.option({"--keys",
                  "",
                  "long: id1 to id3 are Zipf-skewed, of 30 to 100 bytes, and often need quotes",
                  false,
                  {"plain", "long"}},
                 [&table](const std::string& keys) { table.long_keys = keys == "long"; });
  add_seed(command, table.seed);
  command.common().output.add_to(command);
  command.runs([arguments, &common = command.common()](Context& ctx) {
    const double percent = arguments->missing_percent;
    if (percent < 0 || percent > 100) throw usage_error("--missing must be from 0 to 100");
    const std::uint64_t rows =
        synthetic_table(ctx, *arguments).save(common.output.path, common.output_options());
    report(ctx, common, counted(rows, "row") + " written");
  });
}

void add_generate_text(const Command& parent) {
  const auto arguments = std::make_shared<SyntheticText>();
  SyntheticText& text = *arguments;
  const Command command =
      parent.subcommand("text", "Lines of made-up words whose frequencies follow Zipf's law",
                        "  mpirun -n 4 fanin generate text --bytes 2G -o words.txt\n");
  command.option({"--bytes", "SIZE", "The most to write (default: 500M)"},
                 [&text](const std::string& size) { text.bytes = parse_size(size, "--bytes"); });
  command.option({"--vocabulary", "N", "The number of words to draw from (default: 1e6)"}, text.vocabulary,
                 1);
  add_seed(command, text.seed);
  command.option({"-o,--output", "FILE", "(default: standard output)"}, command.common().output.path);
  command.runs([arguments, &common = command.common()](Context& ctx) {
    const std::string path = common.output.path == "-" ? "" : common.output.path;
    const std::uint64_t lines =
        synthetic_text(ctx, *arguments).save_text(path, {.overwrite = common.overwrite});
    report(ctx, common, counted(lines, "line") + " written");
  });
}

}  // namespace

void add_generate(const Command& program) {
  const Command command = program.subcommand("generate", "Make a table or a text to try and to benchmark on");
  add_generate_table(command);
  add_generate_text(command);
}

}  // namespace fanin::jobs
