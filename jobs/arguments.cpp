#include "arguments.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace fanin::jobs {

char delimiter_named(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space" || text == "blank") return ' ';
  if (text.size() == 1) return text[0];
  throw usage_error(
      fmt::format("--delimiter: {} is not one character, \"tab\" or \"space\"", in_quotes(text)));
}

void TableArguments::add_to(const Command& command) {
  command.option({"files", "FILE",
                  "Text, Parquet, HDF5 or netCDF: files, globs, folders, or - for standard input", true},
                 files);
  const Command input = command.group("Input");
  input.option({"--table", "PATH", "HDF5: the group of columns or compound dataset (default: /)"},
               options.table);
  input.option({"--delimiter", "CHAR",
                "The separator, \"tab\", or \"space\" for runs of blanks (default: from the data)"},
               [this](const std::string& text) { options.delimiter = delimiter_named(text); });
  input.option({"--skip", "N", "Lines above the header (default: from the data)"}, options.skip, 0);
  input.option(
      {"--skip-after-header", "N", "Rows under the header that are not data (default: units and rules)"},
      options.skip_after_header, 0);
  input.option({"--skip-footer", "N", "Lines at each file's end that are not data, such as totals"},
               options.skip_footer, 0);
  input.option({"--comment", "TEXT", "Skip the lines that start with TEXT"}, options.comment);
  input.flag("--no-header{false}", options.header, "There is no header: columns are c1, c2, ...");
  input.flag("--row-names", options.row_names, "Rows start with a name that the header lacks, as in R");
  input.flag("--decimal-comma", options.decimal_comma, "Numbers are written as 1,5");
  input.option({"--quotes", "MODE", "Whether double quotes enclose fields", false, {"csv", "none"}},
               [this](const std::string& text) {
                 options.quotes = text == "csv" ? ReadOptions::Quotes::csv : ReadOptions::Quotes::none;
               });
  input.option({"--missing", "TEXT", "Another marker of missing values, besides NA, NaN and NULL"},
               options.missing);
  input.option({"--bad-rows", "FILE", "Write malformed rows here and continue (default: stop at the first)"},
               options.bad_rows);
}

ReadOptions CommonArguments::read_options() const {
  ReadOptions options = input.options;
  options.partitions = partitions;
  options.overwrite = overwrite;
  return options;
}

OutputOptions CommonArguments::output_options() const {
  // Under a launcher, standard output looks like a terminal even when it is a file.
  const bool to_terminal =
      (output.path.empty() || output.path == "-") && !launched_rank() && isatty(STDOUT_FILENO) != 0;
  return {overwrite, output.pretty || to_terminal, command_line, checkpoint};
}

void OutputArguments::add_to(const Command& command) {
  command.option(
      {"-o,--output", "FILE",
       "A .csv, .tsv, .h5, .nc or .parquet file; with / after it, a folder of parts (default: standard "
       "output)"},
      [this](const std::string& named) {
        if (path != "-" && path != named)
          throw usage_error("a command has one result, that of its last step, but -o names two files");
        path = named;
      });
  command.flag("--pretty", pretty, "An aligned table, for people");
}

void add_checkpoint_options(const Command& command) {
  const Command resuming = command.group("Resuming");
  resuming.option({"--checkpoint", "DIR",
                   "Save progress here, and resume from it. On SIGUSR1: save, and end with status 75"},
                  command.common().checkpoint);
  resuming.option({"--checkpoint-every", "SECONDS", "How often to save (default: 300)"},
                  command.common().context.checkpoint_seconds);
}

}  // namespace fanin::jobs
