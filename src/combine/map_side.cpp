#include "fanin/detail/combine/map_side.hpp"

#include <algorithm>

#include "fanin/detail/combine/group_index.hpp"

namespace fanin::detail {
namespace {

// Staging pays only if rows are short, and so many that each cache line of the state is used several times.
constexpr std::size_t most_staged_row_bytes = 32;
constexpr std::size_t least_staged_bytes = 32 << 20;
constexpr std::size_t staged_bytes_per_state_byte = 2;

bool allow_staging(const CombineLimits& limits) {
  return limits.plain_row_bytes > 0 && limits.plain_row_bytes <= most_staged_row_bytes &&
         limits.state_bytes >= 2 * least_staged_bytes;
}

}  // namespace

MapSide::MapSide(CombineState& state, Buckets& buckets, bool may_combine)
    : state_(state),
      buckets_(buckets),
      memory_(buckets.store().memory()),
      limits_(state.limits(memory_.budget())),
      policy_(limits_),
      charge_(memory_),
      may_combine_(may_combine) {}

std::size_t MapSide::add(FunctionRef<std::size_t()> combine, FunctionRef<std::size_t(Buckets&)> write) {
  const PhaseTimer timer(memory_.recorder(), Phase::combining);
  return policy_.misses_cache() && allow_staging(limits_) ? stage(write) : combine_or_bypass(combine, write);
}

std::size_t MapSide::combine_or_bypass(FunctionRef<std::size_t()> combine,
                                       FunctionRef<std::size_t(Buckets&)> write) {
  Counts& counts = memory_.recorder().stage();
  if (!may_combine_ || !policy_.combining()) {
    const std::size_t rows = write(buckets_);
    policy_.bypassed(rows);
    counts.shuffle_records += rows;
    counts.records_bypassed += may_combine_ ? rows : 0;
    buckets_used_ = true;
    return rows;
  }
  const std::size_t rows = combine();
  const std::size_t bytes = state_.bytes();
  charge_.set(bytes);
  if (const auto verdict = policy_.combined(rows, state_.groups(), bytes);
      verdict != CombinePolicy::Verdict::go_on) {
    ++counts.map_flushes;
    counts.combine_bypasses += verdict == CombinePolicy::Verdict::flush_and_bypass;
    drain_state();
  }
  return rows;
}

std::size_t MapSide::stage(FunctionRef<std::size_t(Buckets&)> write) {
  if (!staged_) staged_.emplace(memory_, 1, GroupIndex::regions, Buckets::by_slot);
  const std::size_t rows = write(*staged_);
  staged_bytes_ += rows * limits_.plain_row_bytes;
  if (staged_bytes_ >=
      std::clamp(staged_bytes_per_state_byte * state_.bytes(), least_staged_bytes, limits_.state_bytes / 2))
    add_staged();
  return rows;
}

void MapSide::add_staged() {
  if (std::exchange(staged_bytes_, 0) == 0) return;
  const PhaseTimer timer(memory_.recorder(), Phase::combining);
  for (std::size_t region = 0; region < GroupIndex::regions; ++region) {
    const std::size_t list = Buckets::list(region, Section::values);
    staged_->store().read(list, [&](std::string_view bytes) {
      for (ByteReader block(bytes); !block.done();) {
        const auto rows_taken = [&, left = block.left()] {
          return (left - block.left()) / limits_.plain_row_bytes;
        };
        combine_or_bypass(
            [&] { return state_.absorb(Section::values, block), rows_taken(); },
            [&](Buckets& into) { return state_.scatter(Section::values, block, into), rows_taken(); });
      }
    });
    staged_->store().clear(list);
  }
}

void MapSide::add_encoded(Section section, std::string_view block) {
  for (ByteReader records(block); !records.done();) state_.scatter(section, records, buckets_);
  buckets_used_ = true;
}

void MapSide::flush() {
  add_staged();
  drain_state();
}

void MapSide::drain_state() {
  const PhaseTimer timer(memory_.recorder(), Phase::combining);
  memory_.recorder().stage().shuffle_records += state_.groups();
  state_.drain(buckets_);
  state_.clear();
  charge_.set(0);
  buckets_used_ = true;
}

void MapSide::finish_locally() {
  add_staged();
  if (!buckets_used_) return state_.finish();
  flush();
  buckets_.read_once = true;
  reduce_partition(state_, buckets_, 0);
}

}  // namespace fanin::detail
