#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "fanin/detail/base/function_ref.hpp"
#include "fanin/detail/codec/stream.hpp"
#include "fanin/detail/combine/buckets.hpp"
#include "fanin/detail/combine/combine_policy.hpp"

namespace fanin::detail {

/// Keys with their combiners, as the reduce side sees them. The typed operators, joins and the program's
/// group-by each have one; all share the `GroupIndex` inside it and the spilling around it.
class ReduceState {
 public:
  /// Passes all of a bucket's blocks in one section to a visitor, as often as it is called.
  using Replay = FunctionRef<void(Section, FunctionRef<void(std::string_view)>)>;

  virtual ~ReduceState() = default;

  virtual std::size_t groups() const = 0;
  /// With the heap memory of keys and state.
  virtual std::size_t bytes() const = 0;
  virtual void clear() = 0;

  /// Which section to absorb first, given their sizes in bytes.
  virtual Section start(std::uint64_t /*first_bytes*/, std::uint64_t /*second_bytes*/) {
    return Section::first;
  }
  /// Takes one batch of records from the block.
  virtual void absorb(Section section, ByteReader& block) = 0;
  /// Copies one batch of records from the block to where `into` wants their keys.
  virtual void scatter(Section section, ByteReader& block, Buckets& into) = 0;
  /// Gives up what it has absorbed since `start`, which it will be given again.
  virtual void abandon() { clear(); }
  /// Hands on the results.
  virtual void finish() = 0;

  /// For one key whose state does not fit: hands on its result without holding it, or returns false.
  virtual bool finish_in_passes(Replay /*replay*/) { return false; }
  /// The message for such a key, the first in the state, if it passes `limit` too.
  virtual std::string too_large(const std::string& limit) const = 0;
};

/// A state that also combines on the map side.
class CombineState : public ReduceState {
 public:
  virtual CombineLimits limits(const Budget& budget) const { return {budget.working_set()}; }
  /// Writes every group to the combiners' section.
  virtual void drain(Buckets& into) = 0;
};

/// Runs some adjacent buckets through `state`, one cache-sized group of them at a time. One that outgrows
/// the state's share of memory, or by far the cache, is split by its hashes, which always makes progress,
/// until the parts fit.
void reduce_buckets(ReduceState& state, Buckets& buckets, std::size_t first, std::size_t end);

/// Replaces a bucket's records by one combiner for each key. `state` must be empty, and is so afterwards.
void recombine_bucket(CombineState& state, Buckets& buckets, std::size_t bucket);

inline void reduce_partition(ReduceState& state, Buckets& buckets, int partition) {
  reduce_buckets(state, buckets, partition * buckets.per_partition(),
                 (partition + 1) * buckets.per_partition());
}

}  // namespace fanin::detail
