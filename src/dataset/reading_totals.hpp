#pragma once

#include <array>
#include <cstdint>

#include "fanin/detail/comm/runtime.hpp"

namespace fanin::detail {

/// How far some ranks have read.
struct ReadingTotal {
  std::uint64_t read_bytes = 0;
  std::uint64_t expected_bytes = 0;
  std::int64_t stage = -1;  ///< The latest in which any of them is reading.

  bool operator==(const ReadingTotal&) const = default;
};

/// Sums what the ranks have read along a tree, while they work. Nobody waits: each rank tells its parent the
/// total of its subtree now and then. So rank 0 hears from 4 ranks at most, however many there are.
///
/// Unlike other messages, a report may outlast the operation that sent it. `discard_reports` takes the last
/// ones.
class ReadingTotals {
 public:
  /// It counts from now on.
  explicit ReadingTotals(Runtime& runtime);

  /// The total of this rank's subtree, as last heard, and of all ranks on rank 0. With `tells`, the parent
  /// gets it too. Local, for use inside `collectively`.
  ReadingTotal update(bool tells);

  /// Receives the reports that are still under way. No rank may `update` afterwards. Collective.
  static void discard_reports(Communicator& comm);

 private:
  static constexpr int fan_in = 4;

  Runtime& runtime_;
  /// The last stage before it began. It is the same on all ranks, and tells late reports from current ones.
  std::int64_t epoch_;
  ReadingTotal before_;
  ReadingTotal told_;
  std::array<ReadingTotal, fan_in> children_;
};

}  // namespace fanin::detail
