#include "fanin/detail/combine/map_side.hpp"

namespace fanin::detail {

MapSide::MapSide(CombineState& state, Buckets& buckets, bool may_combine)
    : state_(state),
      buckets_(buckets),
      memory_(buckets.store().memory()),
      policy_(state.limits(memory_.budget())),
      charge_(memory_),
      may_combine_(may_combine) {}

std::size_t MapSide::add(FunctionRef<std::size_t()> combine, FunctionRef<std::size_t()> bypass) {
  const PhaseTimer timer(memory_.recorder(), Phase::combining);
  Counts& counts = memory_.recorder().stage();
  if (!may_combine_ || !policy_.combining()) {
    const std::size_t rows = bypass();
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
    flush();
  }
  return rows;
}

void MapSide::add_encoded(Section section, std::string_view block) {
  for (ByteReader records(block); !records.done();) state_.scatter(section, records, buckets_);
  buckets_used_ = true;
}

void MapSide::flush() {
  const PhaseTimer timer(memory_.recorder(), Phase::combining);
  memory_.recorder().stage().shuffle_records += state_.groups();
  state_.drain(buckets_);
  state_.clear();
  charge_.set(0);
  buckets_used_ = true;
}

void MapSide::finish_locally() {
  if (!buckets_used_) return state_.finish();
  flush();
  buckets_.read_once = true;
  reduce_partition(state_, buckets_, 0);
}

}  // namespace fanin::detail
