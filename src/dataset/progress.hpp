#pragma once

#include "fanin/detail/comm/runtime.hpp"

namespace fanin::detail {

/// Shows how far a long job has come, on rank 0's standard error: as a bar on a terminal, and otherwise as
/// an occasional line. Input is shared evenly, so rank 0's part stands for the whole.
class Progress {
 public:
  /// It does nothing unless `Options::progress` is set.
  explicit Progress(Runtime& runtime);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

 private:
  void show();

  Runtime& runtime_;
  bool on_terminal_;
  bool bar_shown_ = false;
  double next_seconds_;
};

}  // namespace fanin::detail
