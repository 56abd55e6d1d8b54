// Long vectors, merged element by element. Segments take different routes, so all ranks share the merging,
// and each sends and receives about one vector's length each way. A few segments at a time go up and come
// down again, in place, while they are still in cache.
//
// Within a host a segment goes through an outbox, and the message just says where. Each window
// of segments uses one half of the outbox. By the time a rank has finished the next window, every other rank
// has contributed to that, and so has done with this half.

#include <algorithm>
#include <bit>

#include "tree/schedule.hpp"
#include "tree/walk.hpp"

namespace fanin::detail {
namespace {

constexpr std::size_t least_segment_bytes = 2 << 10;
constexpr std::size_t most_segment_bytes = 256 << 10;
constexpr std::size_t most_shared_bytes = 128 << 10;
/// Each route costs a rank some messages, and beyond this many they save it few bytes.
constexpr unsigned most_routes = 16;

/// Its four bits repeat, so that any four rounds in a row part the segments, whichever first leave a rank.
std::uint64_t route_of(std::size_t segment) { return segment % most_routes * 0x1111111111111111; }

class SegmentExchange {
 public:
  SegmentExchange(TreeWalk& walk, std::size_t bytes, Outboxes* outboxes)
      : walk_(walk),
        outboxes_(outboxes),
        merger_(walk.reduction.merger),
        bytes_(bytes),
        window_size_(std::min(std::bit_ceil<unsigned>(walk.comm.size()), most_routes)) {
    const std::size_t element = merger_.element_bytes();
    // A window must fit into half an outbox twice: on its way up, and down.
    const bool on_one_host = outboxes != nullptr && walk.hosts.names.size() == 1;
    const std::size_t most = on_one_host
                                 ? std::min(Outboxes::half_bytes / 2 / window_size_, most_shared_bytes)
                                 : most_segment_bytes;
    const std::size_t wanted = std::clamp((bytes - 1) / window_size_ + 1, least_segment_bytes, most);
    segment_bytes_ = (wanted + element - 1) / element * element;
    incoming_.room(segment_bytes_ + element);
    result_ = walk.slots.empty() ? merger_.with_raw_bytes(bytes) : walk.slots.front();
  }

  Partial run() {
    pass_.emplace(walk_.comm, walk_.step());
    for (std::size_t offset = 0; offset < bytes_;) {
      for (window_.clear(); window_.size() < window_size_ && offset < bytes_; offset += segment_bytes_) {
        window_.push_back({offset, std::min(segment_bytes_, bytes_ - offset),
                           plan_ascent(walk_.shape, walk_.placement, walk_.comm.rank(), walk_.held,
                                       route_of(offset / segment_bytes_))});
      }
      if (outboxes_ != nullptr) outboxes_->switch_halves();
      walk_.charge(TreeWalk::no_level);
      for (int round = 0; round < walk_.shape.rounds(); ++round) ascend(round);
      pass_->finish_sends();  // The result overwrites what they read.
      for (const Segment& segment : window_) {
        const int slot = segment.ascent.root_slot;
        if (slot > 0)
          std::copy_n(part(walk_.slots[slot].get(), segment), segment.size, part(result_.get(), segment));
      }
      for (int round = 0; round < descent_rounds(walk_.comm.size()); ++round) descend(round);
    }
    pass_->finish();
    return result_;
  }

 private:
  /// Where a segment lies in shared memory. Such a message stands in for the segment.
  struct Place {
    std::int64_t rank;  ///< Whose outbox it is.
    std::uint64_t offset;
  };

  struct Segment {
    std::size_t offset;
    std::size_t size;
    Ascent ascent;
    std::vector<Place> received;  ///< On the way up.
  };

  /// An element's alignment divides its size.
  char* incoming_room() {
    const std::size_t alignment = std::size_t{1} << std::countr_zero(merger_.element_bytes());
    return incoming_.data() + -reinterpret_cast<std::uintptr_t>(incoming_.data()) % alignment;
  }

  char* part(const void* vector, const Segment& segment) const {
    return merger_.raw_bytes(vector).data() + segment.offset;
  }

  /// Copies a segment to shared memory, if `to` can read it there.
  std::optional<Place> share(int to, std::string_view bytes, Segment& segment, bool is_result) {
    if (outboxes_ == nullptr || !outboxes_->reaches(to) || bytes.size() < least_segment_bytes)
      return std::nullopt;
    // The result goes back in the place where `to` left its part. Each rank then writes only to cache lines
    // that it has just read, which halves their moves between processors.
    const auto lent = std::ranges::find(segment.received, to, &Place::rank);
    if (is_result && lent != segment.received.end()) {
      Outboxes::copy(bytes, outboxes_->find(to, lent->offset));
      return *lent;
    }
    const std::optional<std::uint64_t> offset = outboxes_->leave(bytes);
    return offset ? std::optional(Place{walk_.comm.rank(), *offset}) : std::nullopt;
  }

  void send(int level, int to, const Partial& vector, Segment& segment) {
    const bool is_result = level == TreeWalk::no_level;
    const int tag = is_result ? descent_tag : ascent_tag;
    const std::string_view bytes(part(vector.get(), segment), segment.size);
    if (const std::optional<Place> place = share(to, bytes, segment, is_result)) {
      pass_->send_body(to, tag, {reinterpret_cast<const char*>(&*place), sizeof *place}, nullptr);
    } else {
      pass_->send_body(to, tag, bytes, vector);
    }
    walk_.count_sent(level, to, bytes.size());
  }

  /// Returns where the segment is: in `room`, or in an outbox.
  const char* receive(int tag, int from, char* room, Segment& segment) {
    walk_.count_received(segment.size);
    if (pass_->receive_body(from, tag, {room, segment.size}) == segment.size) return room;
    const auto place = load<Place>(room);
    if (tag == ascent_tag) segment.received.push_back(place);
    return outboxes_->find(static_cast<int>(place.rank), place.offset);
  }

  void ascend(int round) {
    for (const bool sending : {true, false}) {
      for (Segment& segment : window_) {
        for (const TreeStep& step :
             std::ranges::equal_range(segment.ascent.steps, round, {}, &TreeStep::round)) {
          if ((step.kind == TreeStep::Kind::send) == sending) take_step(step, segment);
        }
      }
    }
  }

  void take_step(const TreeStep& step, Segment& segment) {
    const Partial& vector = walk_.slots[step.slot];
    char* own = part(vector.get(), segment);
    const auto received = [&] { return receive(ascent_tag, step.other, incoming_room(), segment); };
    switch (step.kind) {
      case TreeStep::Kind::send: send(step.level, step.other, vector, segment); break;
      case TreeStep::Kind::receive_left: merger_.merge_into_right(received(), own, segment.size); break;
      case TreeStep::Kind::receive_right: merger_.merge_into_left(own, received(), segment.size); break;
      case TreeStep::Kind::merge:
        merger_.merge_into_left(own, part(walk_.slots[step.other].get(), segment), segment.size);
        break;
      case TreeStep::Kind::finish_node:
        if (walk_.zero_joins(step.level + 1) && !merger_.raw_bytes(walk_.reduction.zero).empty()) {
          merger_.merge_into_right(part(walk_.reduction.zero, segment), own, segment.size);
        }
        break;
    }
    walk_.charge(step.level);
  }

  void descend(int round) {
    for (const auto doing : {DescentStep::Kind::send, DescentStep::Kind::receive}) {
      for (Segment& segment : window_) {
        const auto [kind, other] =
            plan_descent(walk_.comm.size(), segment.ascent.root_rank, walk_.comm.rank(), round);
        if (kind != doing) continue;
        char* place = part(result_.get(), segment);
        if (kind == DescentStep::Kind::send) {
          send(TreeWalk::no_level, other, result_, segment);
        } else if (const char* found = receive(descent_tag, other, place, segment); found != place) {
          Outboxes::copy({found, segment.size}, place);
        }
      }
    }
  }

  TreeWalk& walk_;
  Outboxes* outboxes_;
  Merger& merger_;
  std::size_t bytes_;
  std::size_t window_size_;
  std::size_t segment_bytes_;
  std::vector<Segment> window_;
  ByteBuffer incoming_;  ///< Not a vector, which would be zeroed.
  Partial result_;
  std::optional<Pass> pass_;
};

}  // namespace

TreeResult exchange_segments(TreeWalk& walk, std::size_t bytes) {
  walk.route.kind = "segments";
  walk.route.fan_in = 1;
  walk.route.hops = descent_rounds(std::min(walk.comm.size(), walk.placement.partitions()));
  ++walk.route.passes;
  // The result depends on every rank that has a partition. One without could have failed unheard.
  const bool hears_all = walk.placement.idle_ranks(walk.comm.size()).empty();
  Outboxes* outboxes = hears_all ? Pass::outboxes(walk.comm, walk.hosts) : nullptr;
  return {SegmentExchange(walk, bytes, outboxes).run(), hears_all};
}

}  // namespace fanin::detail
