#pragma once

#include "tree/route.hpp"
#include "tree/walk.hpp"

namespace fanin::detail {

/// What starts each message of a tree whose accumulators travel whole.
struct Label {
  enum class Form : std::int32_t {
    absent,    ///< There is no value.
    encoded,   ///< By `Merger::save`.
    raw,       ///< A vector's own bytes.
    withheld,  ///< The value is too large for this pass, or depends on one that is.
  };

  Form form = Form::absent;
  std::int32_t hops = 0;
  std::int32_t merged_round = 0;  ///< On the way up: see `Slot`.
  std::int32_t in_head = 1;       ///< Otherwise a body follows.
  std::uint64_t bytes = 0;
  AccumulatorSizes sizes;  ///< All that the sender knows of.
  RankRange range;         ///< On the way down: the ranks that get the result through the receiver.
};

/// An accumulator as bytes, which can be sent any number of times.
class Parcel {
 public:
  Parcel() = default;
  Parcel(Merger& merger, const Partial& value);
  /// Receives the body too, if there is one. Otherwise it refers to `head`.
  Parcel(TreeWalk& walk, Pass& pass, const Pass::Head& head);

  /// The caller fills in the rest of `label`. Up to `room` bytes go in the head.
  void send(TreeWalk& walk, Pass& pass, int level, int to, std::size_t room) const;
  /// Runs the user's code, if the type has its own `serialize`.
  Partial unpack(Merger& merger) const;

  Label label;

 private:
  std::string_view bytes_;
  Partial owner_;  ///< The vector itself, if the form is raw.
};

}  // namespace fanin::detail
