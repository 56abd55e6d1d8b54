#pragma once

#include "fanin/detail/comm/runtime.hpp"

namespace fanin::detail {

/// Shows how far a long job has come, on rank 0's standard error: as a bar on a terminal, and otherwise as
/// an occasional line. Input is shared evenly, so rank 0's part stands for the whole.
class Progress {
 public:
  /// It shows nothing unless `Options::progress` is set. A `watcher` is called on every tick of every rank,
  /// and gets the text in place of standard error.
  explicit Progress(Runtime& runtime, bool as_bar = false,
                    std::function<void(const std::string&)> watcher = {});
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

 private:
  /// Mostly nothing.
  std::string next_text();

  Runtime& runtime_;
  std::function<void(const std::string&)> watcher_;
  // What the context had done before.
  double start_seconds_;
  std::uint64_t bytes_read_before_;
  std::uint64_t bytes_expected_before_;
  bool on_terminal_;
  bool bar_shown_ = false;
  double next_seconds_;
};

}  // namespace fanin::detail
