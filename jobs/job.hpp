#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "command.hpp"
#include "fanin/comm/runtime.hpp"
#include "fanin/io/output.hpp"
#include "fanin/io/source.hpp"

namespace fanin::jobs {

/// What every job takes.
struct CommonArguments {
  Options context;
  std::optional<int> partitions;
  bool overwrite = false;
  bool quiet = false;
  std::string command_line;
};

/// The input files of a table, and how to read them.
struct TableArguments {
  std::vector<std::string> files;
  ReadOptions options;
  std::vector<std::string> lets;
  std::vector<std::string> wheres;

  void add_to(const Command& command, bool with_expressions = true);
  std::unique_ptr<io::TableFiles> find(detail::Runtime& runtime, const CommonArguments& common) const;
};

/// Where a result goes.
struct OutputArguments {
  std::string path;
  bool pretty = false;

  void add_to(const Command& command);
  io::OutputSpec spec(const CommonArguments& common) const;
  /// Refuses an existing file at once, and with `--overwrite` one that is among the `inputs`. Collective.
  std::unique_ptr<io::Output> open(detail::Runtime& runtime, const CommonArguments& common,
                                   const std::vector<std::string>& inputs) const;
};

/// Adds `--checkpoint` and `--checkpoint-every`.
void add_checkpoint_options(const Command& command, std::string& folder);

/// Column names from arguments that are lists with commas. One that is exactly a column's name is not split,
/// and neither are commas inside brackets.
std::vector<std::string> column_names(const std::vector<std::string>& arguments, io::TableFiles& table,
                                      std::vector<std::string> hints = {});

/// Rank 0 writes "fanin: `text` in 1.23 s" to standard error, unless the job is quiet.
void report(detail::Runtime& runtime, const CommonArguments& common, const std::string& text);

/// Rank 0 writes a line to standard error, even if the job is quiet.
void warn(detail::Runtime& runtime, const std::string& text);

/// Writes a result that every rank has. Of columns with one name, the earlier ones get a "_" added.
void write_result(detail::Runtime& runtime, io::Output& output, std::vector<io::OutputColumn> header,
                  std::size_t rows, detail::FunctionRef<io::Value(std::size_t row, std::size_t column)> cell);

/// "1 row" or "12,345 rows".
std::string counted(std::uint64_t count, const std::string& noun);

/// A job's body, for jobs that need no datasets and so need not compile them.
Command::Body on_runtime(std::function<void(detail::Runtime&)> body);

void add_generate(const Command& program);
void add_groupby(const Command& program);
void add_kmeans(const Command& program);
void add_logreg(const Command& program);
void add_schema(const Command& program);
void add_stats(const Command& program);
void add_wordcount(const Command& program);

}  // namespace fanin::jobs
