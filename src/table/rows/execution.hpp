#pragma once

#include <memory>
#include <string>

#include "fanin/detail/dataset/node.hpp"

namespace fanin::table {

/// What the operations of one action share.
class Execution {
 public:
  enum class Purpose { run, explain };

  /// `checkpoint` is a folder, or empty.
  explicit Execution(std::shared_ptr<detail::Session> session, Purpose purpose = Purpose::run,
                     std::string checkpoint = {});

  const std::shared_ptr<detail::Session>& session() const { return session_; }
  detail::Runtime& runtime() const { return session_->runtime; }

  bool only_explains() const { return purpose_ == Purpose::explain; }
  void describe(int depth, const std::string& line);
  const std::string& plan() const { return plan_; }

  bool has_checkpoint() const { return !checkpoint_.empty(); }
  /// The folder in which the next stage saves its progress, or nothing if the action has no checkpoint.
  /// Stages must ask in the same order in every run.
  std::string next_checkpoint();
  /// The same for a stage that reads `input`. It gets none if that comes from an earlier stage.
  std::string next_checkpoint(const detail::Node& input);
  /// Collective.
  void remove_checkpoints() const;

  /// Takes memory for a broadcast table from the share that all of them have together, or returns false.
  bool reserve_broadcast(std::uint64_t bytes);
  /// Refuses batches of so many columns if their buffers would pass the memory limit.
  void check_width(std::size_t columns, std::size_t column_bytes = 100 << 10) const;
  /// Refuses more steps, in all of the action's expressions together, than there is memory for.
  void count_expression_steps(std::size_t steps);

  /// Whether an input is standard input or a pipe, which cannot be opened again.
  bool reads_stream = false;
  /// Whether an operation relies on a column's `epoch_calendar`, which must then hold in all files.
  bool uses_epoch_calendar = false;

 private:
  std::string checkpoint_of(int stage) const;

  std::shared_ptr<detail::Session> session_;
  Purpose purpose_;
  std::string plan_;
  std::string checkpoint_;
  int stages_ = 0;
  std::size_t expression_steps_ = 0;
  std::uint64_t broadcast_room_;
};

}  // namespace fanin::table
