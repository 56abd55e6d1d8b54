// Long vectors, merged element by element. Segments take different routes, so all ranks share the merging,
// and each sends and receives about one vector's length each way. A few segments at a time go up and come
// down again, in place, while they are still in cache.

#include <algorithm>
#include <bit>

#include "tree/walk.hpp"

namespace fanin::detail {
namespace {

constexpr std::size_t least_segment_bytes = 4 << 10;
constexpr std::size_t most_segment_bytes = 256 << 10;
/// Each route costs a rank some messages, and beyond this many they save it few bytes.
constexpr unsigned most_routes = 16;

/// Its four bits repeat, so that any four rounds in a row part the segments, whichever first leave a rank.
std::uint64_t route_of(std::size_t segment) { return segment % most_routes * 0x1111111111111111; }

class SegmentExchange {
 public:
  SegmentExchange(TreeWalk& walk, std::size_t bytes)
      : walk_(walk),
        merger_(walk.reduction.merger),
        bytes_(bytes),
        window_size_(std::min(std::bit_ceil<unsigned>(walk.comm.size()), most_routes)) {
    const std::size_t element = merger_.element_bytes();
    const std::size_t wanted =
        std::clamp((bytes - 1) / window_size_ + 1, least_segment_bytes, most_segment_bytes);
    segment_bytes_ = (wanted + element - 1) / element * element;
    incoming_ = merger_.with_raw_bytes(segment_bytes_);
    result_ = walk.slots.empty() ? merger_.with_raw_bytes(bytes) : walk.slots.front();
  }

  Partial run() {
    for (std::size_t offset = 0; offset < bytes_;) {
      for (window_.clear(); window_.size() < window_size_ && offset < bytes_; offset += segment_bytes_) {
        window_.push_back({offset, std::min(segment_bytes_, bytes_ - offset),
                           walk_.ascent(route_of(offset / segment_bytes_))});
      }
      walk_.charge(TreeWalk::no_level);
      for (int round = 0; round < walk_.shape.rounds(); ++round) ascend(round);
      walk_.comm.finish_sends();  // The result overwrites what they read.
      for (const Segment& segment : window_) {
        const int slot = segment.ascent.root_slot;
        if (slot > 0)
          std::copy_n(part(walk_.slots[slot].get(), segment), segment.size, part(result_.get(), segment));
      }
      for (int round = 0; round < descent_rounds(walk_.comm.size()); ++round) descend(round);
    }
    return result_;
  }

 private:
  struct Segment {
    std::size_t offset;
    std::size_t size;
    Ascent ascent;
  };

  char* part(const void* vector, const Segment& segment) const {
    return merger_.raw_bytes(vector).data() + segment.offset;
  }

  void ascend(int round) {
    for (const bool sending : {true, false}) {
      for (const Segment& segment : window_) {
        for (const TreeStep& step :
             std::ranges::equal_range(segment.ascent.steps, round, {}, &TreeStep::round)) {
          if ((step.kind == TreeStep::Kind::send) == sending) take_step(step, segment);
        }
      }
    }
  }

  void take_step(const TreeStep& step, const Segment& segment) {
    const Partial& vector = walk_.slots[step.slot];
    char* own = part(vector.get(), segment);
    const auto received = [&] {
      char* room = merger_.raw_bytes(incoming_.get()).data();
      walk_.receive(step.level, step.other, [&](std::size_t /*size*/) { return room; });
      return room;
    };
    switch (step.kind) {
      case TreeStep::Kind::send: walk_.send(step.level, step.other, {own, segment.size}, vector); break;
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
      for (const Segment& segment : window_) {
        const auto [kind, other] =
            plan_descent(walk_.comm.size(), segment.ascent.root_rank, walk_.comm.rank(), round);
        if (kind != doing) continue;
        char* place = part(result_.get(), segment);
        if (kind == DescentStep::Kind::send) {
          walk_.send(TreeWalk::no_level, other, {place, segment.size}, result_);
        } else {
          walk_.receive(TreeWalk::no_level, other, [&](std::size_t /*size*/) { return place; });
        }
      }
    }
  }

  TreeWalk& walk_;
  Merger& merger_;
  std::size_t bytes_;
  std::size_t window_size_;
  std::size_t segment_bytes_;
  std::vector<Segment> window_;
  Partial incoming_;
  Partial result_;
};

}  // namespace

Partial exchange_segments(TreeWalk& walk, std::size_t bytes) { return SegmentExchange(walk, bytes).run(); }

}  // namespace fanin::detail
