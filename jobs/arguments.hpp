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
  /// Refuses an existing file at once. Collective.
  std::unique_ptr<io::Output> open(detail::Runtime& runtime, const CommonArguments& common) const;
};

/// Adds `--checkpoint` and `--checkpoint-every`.
void add_checkpoint_options(const Command& command, std::string& folder);

/// Column names from arguments that are lists with commas. One that is exactly a column's name is not split,
/// and neither are commas inside brackets.
std::vector<std::string> column_names(const std::vector<std::string>& arguments, io::TableFiles& table,
                                      std::vector<std::string> hints = {});

}  // namespace fanin::jobs
