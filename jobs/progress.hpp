#pragma once

#include "fanin/comm/runtime.hpp"

namespace fanin::jobs {

/// Shows how far a long job has come, on rank 0's standard error: as a bar on a terminal, and otherwise as
/// an occasional line. Input is shared evenly, so rank 0's part stands for the whole.
class Progress {
 public:
  Progress(detail::Runtime& runtime, bool quiet);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

 private:
  void show();

  detail::Runtime& runtime_;
  bool on_terminal_;
  bool bar_shown_ = false;
  double next_seconds_;
};

}  // namespace fanin::jobs
