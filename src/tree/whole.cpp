// Accumulators that travel whole: one pass up to the root, and down again.
//
// The best route depends on their size, which no rank knows of the others. So without a given depth, the
// first pass is a *trial*. It takes the route for small accumulators, and large ones are withheld. If the
// root misses any, it sends down the largest size in place of a result. A second pass then does the merges
// that are left.

#include <climits>

#include "tree/parcel.hpp"

namespace fanin::detail {
namespace {

/// A trial withholds what does not fit into a head.
constexpr std::size_t small_bytes = Pass::usual_head_bytes - sizeof(Label);
/// The size for which the route of a trial is planned.
constexpr std::size_t typical_small_bytes = 256;
/// Once the size is known, up to this much travels in the head, which saves a latency at the price of a copy.
constexpr std::size_t most_head_bytes = 32 << 10;

/// A subtree's value on its way up.
struct Slot {
  Partial value;
  /// A trial has merged the tree above it up to this round, and the result is in `value`. The other inputs of
  /// those merges are left without a value, and with `spent`.
  int merged_round = 0;
  int hops = 0;
  bool blocked = false;          ///< In a trial: it lacks an input that was withheld.
  std::optional<Parcel> packed;  ///< Kept from a trial.

  static constexpr int spent = INT_MAX;
};

class WholeExchange {
 public:
  explicit WholeExchange(TreeWalk& walk)
      : walk_(walk),
        merger_(walk.reduction.merger),
        router_(walk.shape, walk.placement, walk.hosts),
        sizes_(AccumulatorSizes::of(walk)),
        slots_(walk.slots.size()) {
    for (std::size_t i = 0; i < slots_.size(); ++i) slots_[i].value = std::move(walk.slots[i]);
  }

  TreeResult run() {
    const int rank = walk_.comm.rank();
    const bool by_levels = walk_.reduction.depth.given;
    trial_ = !by_levels && walk_.comm.size() > 2;  // Two ranks have no choice of route.
    if (!trial_ && merger_.element_bytes() != 0) {
      std::array ends{sizes_.largest, ~sizes_.smallest};
      Pass::max(walk_.comm, walk_.step(), ends);
      sizes_ = {ends[0], ~ends[1]};
      if (sizes_.suit_segments(walk_.hosts)) return in_segments();
    }
    std::optional<TreeResult> result =
        take_pass(by_levels ? router_.climb_by_levels(rank, walk_.held)
                            : router_.climb_for_size(rank, walk_.held, typical_small_bytes));
    if (result) return std::move(*result);

    if (sizes_.suit_segments(walk_.hosts))
      return in_segments();  // All were withheld, so none has been merged.
    trial_ = false;
    if (sizes_.largest <= most_head_bytes) room_ = std::max<std::size_t>(sizes_.largest, small_bytes);
    return std::move(*take_pass(router_.climb_for_size(rank, walk_.held, sizes_.largest)));
  }

 private:
  using Kind = Climb::Operation::Kind;

  TreeResult in_segments() {
    for (std::size_t i = 0; i < slots_.size(); ++i) walk_.slots[i] = std::move(slots_[i].value);
    slots_.clear();
    return exchange_segments(walk_, sizes_.largest);
  }

  /// Returns nothing after a trial that has withheld something.
  std::optional<TreeResult> take_pass(const Climb& climb) {
    Pass pass(walk_.comm, walk_.step(), sizeof(Label) + room_);
    ++walk_.route.passes;
    if (!trial_) exchange_receipts(pass);
    const bool is_root = walk_.comm.rank() == walk_.placement.owner(0);
    for (const Climb::Task& task : climb.tasks) {
      for (const Climb::Operation& operation : task.operations) {
        if (operation.kind == Kind::push_received) pass.expect_head(operation.operand, ascent_tag);
      }
    }
    for (const int child : climb.idle_children) pass.expect_head(child, ascent_tag);

    for (const Climb::Task& task : climb.tasks) task.to ? send_up(pass, task) : merge_stop(pass, task);
    for (std::size_t left = climb.idle_children.size(); left > 0; --left)
      sizes_.merge(load<Label>(pass.next_head().bytes().data()).sizes);
    if (climb.idle_parent) {
      Parcel nothing;
      nothing.label.sizes = sizes_;
      nothing.send(walk_, pass, 0, *climb.idle_parent, room_);
    }

    if (!is_root) pass.expect_head(Pass::any_rank, descent_tag);
    Parcel result = is_root ? result_parcel() : Parcel(walk_, pass, pass.next_head());
    sizes_ = result.label.sizes;
    walk_.route.hops = result.label.hops;
    send_down(pass, result);
    pass.finish();
    if (result.label.form == Label::Form::withheld) return std::nullopt;
    // Unpacking comes last, so that the pass has succeeded on all ranks or on none.
    return TreeResult{is_root ? std::move(slots_.front().value) : result.unpack(merger_),
                      merger_.loads_plainly() && result.label.bytes <= small_bytes};
  }

  /// After a trial, ranks that have sent a value learn whether it was merged, or must be sent again.
  void exchange_receipts(Pass& pass) {
    for (const auto& [to, merged] : receipts_) pass.send_head(to, receipt_tag, merged ? "merged" : "");
    for (const Climb::Task& task : offers_) pass.expect_head(*task.to, receipt_tag);
    for (const Climb::Task& task : offers_) {
      if (!pass.next_head().bytes().empty()) slots_[task.slot] = {.merged_round = Slot::spent};
    }
    for (Slot& slot : slots_) slot.blocked = false;
  }

  void send_up(Pass& pass, const Climb::Task& task) {
    Slot& slot = slots_[task.slot];
    Parcel parcel;
    if (!slot.blocked) parcel = slot.packed ? std::move(*slot.packed) : Parcel(merger_, slot.value);
    slot.packed.reset();
    if (!trial_) {
      slot.value.reset();
    } else if (slot.blocked || parcel.label.bytes > small_bytes) {
      sizes_.largest = std::max(sizes_.largest, parcel.label.bytes);
      if (!slot.blocked) slot.packed = std::exchange(parcel, {});
      parcel.label.form = Label::Form::withheld;
    } else {
      offers_.push_back(task);
    }
    parcel.label.hops = slot.hops + 1;
    parcel.label.merged_round = slot.merged_round;
    parcel.label.sizes = sizes_;
    parcel.send(walk_, pass, task.level, *task.to, room_);
    walk_.charge(task.level);
  }

  /// A trial looks at all inputs before it merges any. Returns their heads, or nothing if the stop must wait.
  std::optional<std::vector<Pass::Head>> try_inputs(Pass& pass, const Climb::Task& task) {
    std::vector<Pass::Head> heads;
    const std::size_t first_receipt = receipts_.size();
    bool complete = true;
    for (const Climb::Operation& operation : task.operations) {
      if (operation.kind == Kind::push_slot && slots_[operation.operand].blocked) complete = false;
      if (operation.kind != Kind::push_received) continue;
      const auto label = load<Label>(heads.emplace_back(std::move(pass.next_head())).bytes().data());
      sizes_.merge(label.sizes);
      if (label.form == Label::Form::withheld) {
        complete = false;
      } else {
        receipts_.emplace_back(operation.operand, true);
      }
    }
    if (complete) return heads;
    for (auto& [to, merged] : std::span(receipts_).subspan(first_receipt)) merged = false;
    return std::nullopt;
  }

  void merge_stop(Pass& pass, const Climb::Task& task) {
    const auto heads = trial_ ? try_inputs(pass, task) : std::nullopt;
    if (trial_ && !heads) {
      slots_[task.slot].blocked = true;
      return walk_.charge(task.level);
    }
    int received = 0;
    stack_.reserve(walk_.shape.rounds() + 1);
    for (const auto [kind, level, operand] : task.operations) {
      if (kind == Kind::push_slot) {
        stack_.push_back(std::exchange(slots_[operand], {.merged_round = Slot::spent}));
        stack_.back().packed.reset();
      } else if (kind == Kind::push_received) {
        const Parcel parcel(walk_, pass, heads ? (*heads)[received] : pass.next_head());
        stack_.push_back({parcel.unpack(merger_), parcel.label.merged_round, parcel.label.hops});
        ++received;
      } else if (kind == Kind::merge) {
        Slot& left = stack_[stack_.size() - 2];
        walk_.merge(left.value, std::move(stack_.back().value));
        left.hops = std::max(left.hops, stack_.back().hops);
        stack_.pop_back();
      } else if (walk_.shape.round_of({.level = level + 1}) > stack_.back().merged_round) {
        walk_.finish_node(level + 1, stack_.back().value);
      }
    }
    slots_[task.slot] = std::move(stack_.back());
    stack_.clear();
    if (trial_) slots_[task.slot].merged_round = task.round;
    walk_.route.fan_in = std::max(walk_.route.fan_in, received);
    walk_.charge(task.level);
  }

  Parcel result_parcel() {
    const Slot& root = slots_.front();
    Parcel parcel(merger_, root.blocked ? nullptr : root.value);
    if (root.blocked) parcel.label.form = Label::Form::withheld;
    parcel.label.hops = root.hops;
    parcel.label.sizes = sizes_;
    parcel.label.range = {0, walk_.comm.size()};
    return parcel;
  }

  void send_down(Pass& pass, Parcel& result) {
    const bool large = result.label.bytes > small_bytes;
    for (RankRange own = result.label.range; own.end - own.begin > 1;) {
      for (const RankRange part :
           split_for_descent(own, walk_.comm.rank(), walk_.hosts, sizeof(Label) + result.label.bytes)) {
        result.label.range = part;
        result.send(walk_, pass, TreeWalk::no_level, part.begin, room_);
      }
      if (large) pass.finish_sends();  // Those with the most ranks to pass it on to get the link first.
    }
  }

  TreeWalk& walk_;
  Merger& merger_;
  Router router_;
  AccumulatorSizes sizes_;
  std::vector<Slot> slots_;
  std::vector<Slot> stack_;
  bool trial_ = false;
  std::size_t room_ = small_bytes;   ///< For an accumulator in a head.
  std::vector<Climb::Task> offers_;  ///< The values that this rank has sent in a trial.
  std::vector<std::pair<int, bool>>
      receipts_;  ///< For those that it got: the sender, and whether it was merged.
};

}  // namespace

TreeResult exchange_whole(TreeWalk& walk) { return WholeExchange(walk).run(); }

}  // namespace fanin::detail
