#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "command.hpp"
#include "fanin/fanin.hpp"

// What the steps of a pipeline share: their input, their joins and expressions, and their order and limit.

namespace fanin::jobs {

/// What comes before a step's own work.
class StepInput {
 public:
  /// Only a command's first step has files.
  void add_to(const Command& command);
  /// The step's input: its files, or else the previous step's table, with its joins, lets and filters
  /// applied.
  Table table(Context& ctx, const CommonArguments& common, const std::optional<Table>& before) const;
  bool filters() const { return !wheres_.empty(); }

 private:
  struct Join {
    std::vector<std::string> paths;
    JoinOptions options;
    ReadOptions reading;
    bool decimal_point = false;
  };

  void add_join_options(const Command& command);

  std::vector<Join> joins_;
  std::vector<std::string> lets_;
  std::vector<std::string> wheres_;
};

using StepWork = std::function<Table(Context&, const Table&)>;

/// Makes `command` a step that applies `work` to its input, then its order and limit. If it is the last step,
/// the table is saved, and `summary(rows)` gives the summary line.
void runs_as_step(const Command& command, const std::shared_ptr<StepInput>& input, StepWork work,
                  std::function<std::string(std::uint64_t)> summary = {});

}  // namespace fanin::jobs
