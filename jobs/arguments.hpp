#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "command.hpp"
#include "fanin/comm/runtime.hpp"
#include "fanin/io/output.hpp"
#include "fanin/io/source.hpp"
#include "fanin/table.hpp"

namespace fanin::jobs {

struct CommonArguments;

/// The input files of a table, and how to read them.
struct TableArguments {
  std::vector<std::string> files;
  ReadOptions options;

  void add_to(const Command& command);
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

/// What all steps of a command share.
struct CommonArguments {
  Options context;
  std::optional<int> partitions;
  std::optional<int> ranks;  ///< To launch.
  bool overwrite = false;
  bool quiet = false;
  bool explain = false;
  std::string checkpoint;
  std::string command_line;
  TableArguments input;
  OutputArguments output;
  std::vector<Command::Step> steps;  ///< Those before the last.

  ReadOptions read_options() const;
  OutputOptions output_options() const;
};

/// Adds `--checkpoint` and `--checkpoint-every`.
void add_checkpoint_options(const Command& command);
char delimiter_named(const std::string& text);

}  // namespace fanin::jobs
