#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "command.hpp"
#include "fanin/fanin.hpp"

namespace fanin::jobs {

inline Error usage_error(const std::string& cause) { return Error(cause, Error::Kind::usage); }

/// The input files of a table, and how to read them.
struct TableArguments {
  std::vector<std::string> files;
  ReadOptions options;

  void add_to(const Command& command);
};

/// Where a result goes.
struct OutputArguments {
  std::string path = "-";
  bool pretty = false;

  void add_to(const Command& command);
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
