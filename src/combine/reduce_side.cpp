#include <algorithm>
#include <utility>

#include "base/limits.hpp"
#include "fanin/detail/combine/aggregation_state.hpp"
#include "fanin/detail/combine/group_index.hpp"
#include "fanin/error.hpp"

namespace fanin::detail {
namespace {

/// Adjacent buckets are reduced together until they have this many bytes, and a split aims at parts of it.
constexpr std::uint64_t unit_bytes = 256 << 10;
constexpr std::size_t least_parts = 8;
/// A state of many groups that has left the cache, and is on its way to four times that size, is given up.
constexpr std::size_t cache_bytes = 2 << 20;
constexpr std::size_t many_groups = 1024;

/// Some adjacent buckets on their way through a state.
class Unit {
 public:
  Unit(ReduceState& state, Buckets& buckets, std::size_t first)
      : state_(state), buckets_(buckets), memory_(buckets.store().memory()), first_(first), end_(first) {}

  std::size_t end() const { return end_; }
  std::uint64_t bytes() const { return bytes_[0] + bytes_[1]; }

  /// Takes in the next bucket, unless that would make a unit of several too large.
  bool grow() {
    const std::uint64_t first = buckets_.bytes(end_, Section::first);
    const std::uint64_t second = buckets_.bytes(end_, Section::second);
    if (bytes() > 0 && bytes() + first + second > unit_bytes) return false;
    if (first + second > 0) indivisible_ = bytes() == 0 && buckets_.indivisible(end_);
    bytes_ = {bytes_[0] + first, bytes_[1] + second};
    ++end_;
    return true;
  }

  /// `too_many_bytes` is how much of an earlier unit it took to outgrow the state. One that has clearly more
  /// is split without a try.
  void reduce(std::uint64_t& too_many_bytes) {
    if (!indivisible_ && bytes() / 5 * 4 > too_many_bytes) return split();
    Charge charge(memory_);
    if (fill(memory_.budget().working_set(), charge)) return finish();
    too_many_bytes = absorbed_;
    state_.abandon();
    charge.set(0);
    if (!indivisible_) return split();

    ++memory_.recorder().stage().oversized_groups;
    if (state_.finish_in_passes([&](Section section, auto visit) { replay(section, visit); }))
      return state_.clear();
    memory_.release_blocks();
    if (fill(memory_.budget().lone_group(), charge)) return finish();
    throw Error(state_.too_large(format_size(memory_.budget().lone_group())));
  }

 private:
  void replay(Section section, FunctionRef<void(std::string_view)> visit) {
    for (std::size_t bucket = first_; bucket < end_; ++bucket)
      buckets_.store().read(Buckets::list(bucket, section), visit);
  }

  /// Whether the state has grown by so much over a share of a section. That of a join does not grow once it
  /// emits.
  bool better_split(std::size_t growth, double share) const {
    return growth > cache_bytes && growth > 4 * cache_bytes * share && !indivisible_ &&
           state_.groups() >= many_groups;
  }

  /// Returns false as soon as the state passes `limit`, or a split would pay.
  bool fill(std::size_t limit, Charge& charge) {
    const PhaseTimer timer(memory_.recorder(), Phase::merging);
    const Section leading = state_.start(bytes_[0], bytes_[1]);
    for (const Section section : {leading, leading == Section::first ? Section::second : Section::first}) {
      const std::size_t bytes_before = state_.bytes();
      const std::uint64_t absorbed_before = absorbed_;
      for (std::size_t bucket = first_; bucket < end_; ++bucket) {
        BlockStore::Reader reader(buckets_.store(), Buckets::list(bucket, section));
        for (ByteReader block(reader.next()); !block.done();) {
          memory_.check();
          const std::size_t left = block.left();
          state_.absorb(section, block);
          absorbed_ += left - block.left();
          const std::size_t bytes = state_.bytes();
          charge.set(bytes);
          const double share =
              static_cast<double>(absorbed_ - absorbed_before) / bytes_[static_cast<std::size_t>(section)];
          if (bytes > limit || state_.groups() > GroupIndex::most_groups ||
              better_split(bytes - std::min(bytes, bytes_before), share))
            return false;
          if (block.done()) block = ByteReader(reader.next());
        }
      }
    }
    return true;
  }

  void release() {
    for (std::size_t bucket = first_; bucket < end_; ++bucket) buckets_.done_with(bucket);
  }

  void finish() {
    release();
    state_.finish();
    state_.clear();
  }

  void split() {
    ++memory_.recorder().stage().bucket_splits;
    const std::size_t count =
        std::clamp(bytes() / unit_bytes, least_parts, Buckets::fan_out(memory_.budget(), 1));
    Buckets parts(memory_, 1, count, buckets_.level() + 1);
    parts.read_once = true;
    for (const Section section : {Section::first, Section::second}) {
      const PhaseTimer timer(memory_.recorder(), Phase::merging);
      replay(section, [&](std::string_view bytes) {
        for (ByteReader block(bytes); !block.done();) state_.scatter(section, block, parts);
      });
    }
    release();
    std::uint64_t too_many_bytes = UINT64_MAX;
    for (std::size_t bucket = 0; bucket < count; ++bucket) {  // One by one, or they might join up again.
      Unit part(state_, parts, bucket);
      part.grow();
      if (part.bytes() > 0) part.reduce(too_many_bytes);
    }
  }

  ReduceState& state_;
  Buckets& buckets_;
  Memory& memory_;
  std::size_t first_;
  std::size_t end_;
  std::array<std::uint64_t, Buckets::sections> bytes_{};
  std::uint64_t absorbed_ = 0;
  bool indivisible_ = false;
};

/// A state whose results are combiners, which go back to the buckets.
class Recombining final : public ReduceState {
 public:
  Recombining(CombineState& state, Buckets& buckets) : state_(state), buckets_(buckets) {}

  std::size_t groups() const override { return state_.groups(); }
  std::size_t bytes() const override { return state_.bytes(); }
  void clear() override { state_.clear(); }
  Section start(std::uint64_t first_bytes, std::uint64_t second_bytes) override {
    return state_.start(first_bytes, second_bytes);
  }
  void absorb(Section section, ByteReader& block) override { state_.absorb(section, block); }
  void scatter(Section section, ByteReader& block, Buckets& into) override {
    state_.scatter(section, block, into);
  }
  void abandon() override { state_.abandon(); }
  void finish() override { state_.drain(buckets_); }
  std::string too_large(const std::string& limit) const override { return state_.too_large(limit); }

 private:
  CombineState& state_;
  Buckets& buckets_;
};

}  // namespace

// With `read_once`, a unit empties its buckets before its state finishes. So the combiners can take their
// place.
void recombine_bucket(CombineState& state, Buckets& buckets, std::size_t bucket) {
  Recombining recombining(state, buckets);
  const bool read_once = std::exchange(buckets.read_once, true);
  reduce_buckets(recombining, buckets, bucket, bucket + 1);
  buckets.read_once = read_once;
}

void reduce_buckets(ReduceState& state, Buckets& buckets, std::size_t first, std::size_t end) {
  std::uint64_t too_many_bytes = UINT64_MAX;
  for (std::size_t next = first; next < end;) {
    Unit unit(state, buckets, next);
    while (unit.end() < end && unit.grow()) {
    }
    if (unit.bytes() > 0) unit.reduce(too_many_bytes);
    next = unit.end();
  }
}

}  // namespace fanin::detail
