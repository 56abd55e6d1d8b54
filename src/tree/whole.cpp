#include <algorithm>

#include "tree/walk.hpp"

namespace fanin::detail {
namespace {

/// From this size, a vector is sent from where it lies, at the price of a second message.
constexpr std::size_t uncopied_from_bytes = 4096;

/// An accumulator that is ready to be sent, any number of times.
class Parcel {
 public:
  Parcel(Merger& merger, Partial value) : head_(std::make_shared<ByteBuffer>()) {
    const std::span<char> raw = value ? merger.raw_bytes(value.get()) : std::span<char>();
    const Form form = !value ? Form::absent : raw.size() < uncopied_from_bytes ? Form::encoded : Form::raw;
    encode(*head_, form);
    if (form == Form::encoded) merger.save(*head_, value.get());
    if (form == Form::raw) {
      raw_ = {raw.data(), raw.size()};
      raw_owner_ = std::move(value);
    }
  }

  void send(TreeWalk& walk, int level, int to) const {
    walk.send(level, to, head_->view(), head_);
    if (raw_owner_) walk.send(level, to, raw_, raw_owner_);
  }

  static Partial receive(TreeWalk& walk, int level, int from) {
    Merger& merger = walk.reduction.merger;
    ByteBuffer head;
    walk.receive(level, from, [&](std::size_t size) { return head.extend(size); });
    const auto form = load<Form>(head.data());
    if (form == Form::encoded) return merger.load(head.view().substr(sizeof form));
    Partial value;
    if (form == Form::raw) {
      walk.receive(level, from, [&](std::size_t size) {
        value = merger.with_raw_bytes(size);
        return merger.raw_bytes(value.get()).data();
      });
    }
    return value;
  }

 private:
  enum class Form : char { absent, encoded, raw };

  std::shared_ptr<ByteBuffer> head_;
  std::string_view raw_;
  Partial raw_owner_;
};

void take_whole_step(TreeWalk& walk, const TreeStep& step) {
  Partial& value = walk.slots[step.slot];
  switch (step.kind) {
    case TreeStep::Kind::send:
      Parcel(walk.reduction.merger, std::move(value)).send(walk, step.level, step.other);
      break;
    case TreeStep::Kind::receive_left:  // Route 0 keeps every merge on its left side.
    case TreeStep::Kind::receive_right:
      walk.merge(value, Parcel::receive(walk, step.level, step.other));
      break;
    case TreeStep::Kind::merge: walk.merge(value, std::move(walk.slots[step.other])); break;
    case TreeStep::Kind::finish_node: walk.finish_node(step.level + 1, value); break;
  }
  walk.charge(step.level);
}

}  // namespace

Partial exchange_whole(TreeWalk& walk) {
  const Ascent ascent = walk.ascent(0);
  for (const TreeStep& step : ascent.steps) take_whole_step(walk, step);

  Partial result = ascent.root_slot < 0 ? nullptr : std::move(walk.slots[ascent.root_slot]);
  std::optional<Parcel> parcel;
  for (int round = 0; round < descent_rounds(walk.comm.size()); ++round) {
    const auto [kind, other] = plan_descent(walk.comm.size(), ascent.root_rank, walk.comm.rank(), round);
    if (kind == DescentStep::Kind::receive) result = Parcel::receive(walk, TreeWalk::no_level, other);
    if (kind == DescentStep::Kind::send) {
      if (!parcel) parcel.emplace(walk.reduction.merger, result);
      parcel->send(walk, TreeWalk::no_level, other);
    }
  }
  return result;
}

}  // namespace fanin::detail
