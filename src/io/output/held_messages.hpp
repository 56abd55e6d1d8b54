#pragma once

#include <cstddef>
#include <optional>

#include "fanin/detail/base/file.hpp"

namespace fanin::io::output {

/// Keeps messages from cutting a printed result under Open MPI 5. Its launcher reads a rank's standard output
/// in pieces, and keeps a piece's unfinished last line for later. If the rank's standard error has a line
/// first, the launcher moves those bytes there. So all that this process writes to standard error is held
/// back from the result's first byte until the launcher has had time to read its last.
class HeldMessages {
 public:
  HeldMessages() = default;
  HeldMessages(const HeldMessages&) = delete;
  HeldMessages& operator=(const HeldMessages&) = delete;
  ~HeldMessages();

  /// Call it before each write to standard output. Under any other launcher it does nothing.
  void before_printing(std::size_t bytes);

 private:
  std::optional<detail::File> held_;
  std::optional<detail::File> standard_error_;
  std::size_t printed_bytes_ = 0;
};

}  // namespace fanin::io::output
