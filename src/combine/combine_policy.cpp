#include "fanin/detail/combine/combine_policy.hpp"

#include <algorithm>

#include "fanin/detail/combine/group_index.hpp"

namespace fanin::detail {

CombinePolicy::Verdict CombinePolicy::combined(std::size_t rows, std::size_t groups, std::size_t bytes) {
  rows_ += rows;
  if (bytes > limits_.state_bytes || groups >= GroupIndex::most_groups) {
    return flush(static_cast<double>(rows_) < limits_.least_rows_per_group * groups);
  }
  if (groups < next_look_groups_) return Verdict::go_on;

  // Among K equally likely keys, a state of g groups is hit by g / K of the rows. So the share of hits
  // since the last look tells whether all keys would fit.
  const double hits = 1 - static_cast<double>(groups - groups_at_last_look_) / (rows_ - rows_at_last_look_);
  const double mean_groups = static_cast<double>(groups + groups_at_last_look_) / 2;
  const double room =
      std::min<double>(GroupIndex::most_groups, static_cast<double>(limits_.state_bytes) / bytes * groups);
  if (groups >= trial_groups_ && hits < 0.5 && mean_groups > hits * room) return flush(true);
  // Few hits also mean that there are no frequent keys, which would stay in cache however large the state
  // grew.
  misses_cache_ |= groups >= trial_groups_ && hits < 0.5 && bytes >= cache_bytes;
  rows_at_last_look_ = rows_;
  groups_at_last_look_ = groups;
  next_look_groups_ *= 2;
  return Verdict::go_on;
}

CombinePolicy::Verdict CombinePolicy::flush(bool bypass) {
  if (bypass) {
    rows_to_bypass_ = bypass_factor * rows_;
    trial_groups_ = std::min(2 * trial_groups_, GroupIndex::most_groups);
  }
  rows_ = rows_at_last_look_ = groups_at_last_look_ = 0;
  misses_cache_ = false;
  next_look_groups_ = trial_groups_ / 2;
  return bypass ? Verdict::flush_and_bypass : Verdict::flush;
}

void CombinePolicy::bypassed(std::size_t rows) {
  rows_to_bypass_ -= std::min<std::uint64_t>(rows_to_bypass_, rows);
}

}  // namespace fanin::detail
