#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "fanin/detail/base/file.hpp"
#include "fanin/detail/comm/placement.hpp"
#include "fanin/detail/comm/runtime.hpp"
#include "io/output/spool.hpp"

namespace fanin::io::output {

/// This rank's share of a text file that grows while its parts are produced.
///
/// A part starts where the one before it ends. So the owner of each part sends its end to the owner of the
/// next, as soon as it knows its own start and size. Nobody waits for that until all its parts are produced:
/// text whose place is not known yet stays in a spool.
class GrowingText {
 public:
  /// Part 0 starts at `first_offset`. For use inside `collectively`, after a vote.
  GrowingText(detail::Runtime& runtime, const detail::File& file, detail::Placement parts,
              std::uint64_t first_offset);

  /// Calls `produce` for each of this rank's parts, which calls `write`. Collective.
  void write_parts(detail::FunctionRef<void(int)> produce);
  void write(std::string_view text);

 private:
  /// Adjacent parts of this rank.
  struct Run {
    int first_part;
    std::optional<int> end_part;  ///< Known once all are produced.
    std::optional<std::uint64_t> offset;
    std::uint64_t size = 0;
    std::uint64_t written = 0;
    std::unique_ptr<Spool> waiting;
  };

  /// Learns and passes on the offsets that it can, and writes what has its place.
  void advance(bool waits);
  bool learn_offset(Run& run, bool waits);
  void write_waiting(Run& run);

  detail::Runtime& runtime_;
  const detail::File& file_;
  detail::Placement parts_;
  std::uint64_t first_offset_;
  std::deque<Run> runs_;  ///< Those that are not wholly written.
  std::uint64_t bytes_since_advance_ = 0;
  detail::ByteBuffer piece_;
};

}  // namespace fanin::io::output
