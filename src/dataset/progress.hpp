#pragma once

#include "dataset/reading_totals.hpp"
#include "fanin/detail/comm/runtime.hpp"

namespace fanin::detail {

/// Shows how far a long job has come, on rank 0's standard error: as a bar on a terminal, and otherwise as
/// an occasional line. It counts what all ranks have read.
class Progress {
 public:
  /// It shows nothing unless `Options::progress` is set. A `watcher` is called on every tick of every rank,
  /// and gets the text in place of standard error.
  explicit Progress(Runtime& runtime, bool as_bar = false,
                    std::function<void(const std::string&)> watcher = {});
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Ends the progress of a context for good. Call it inside `collectively` before the context goes.
  static void end(Runtime& runtime);

 private:
  /// Mostly nothing.
  std::string next_text();

  Runtime& runtime_;
  std::function<void(const std::string&)> watcher_;
  double start_seconds_;
  ReadingTotals totals_;
  double next_update_seconds_;
  bool on_terminal_;
  bool bar_shown_ = false;
  double next_seconds_;
};

}  // namespace fanin::detail
