#pragma once

#include <cstddef>
#include <cstdint>

namespace fanin::detail {

struct CombineLimits {
  std::size_t state_bytes;
  /// A state that fills up must have merged this many rows into each group.
  double least_rows_per_group = 1.5;
  /// The size of a row in a bucket, if rows are plain bytes, and so cheap to partition. Otherwise 0.
  std::size_t plain_row_bytes = 0;
};

/// Decides whether combining on the map side pays. It looks only at counts, so runs repeat exactly.
class CombinePolicy {
 public:
  enum class Verdict { go_on, flush, flush_and_bypass };

  explicit CombinePolicy(CombineLimits limits) : limits_(limits) {}

  bool combining() const { return rows_to_bypass_ == 0; }
  /// Whether the state is worth keeping, but most look-ups in it miss the cache.
  bool misses_cache() const { return misses_cache_; }
  /// After `rows` more rows went into the state, which now has this size.
  Verdict combined(std::size_t rows, std::size_t groups, std::size_t bytes);
  void bypassed(std::size_t rows);

 private:
  /// The first verdict comes at this many groups, when the state is about to leave the cache.
  static constexpr std::size_t first_trial_groups = 1 << 16;
  /// A bypass lasts this many times as long as the trial before it. Then a trial of twice the size follows,
  /// since input drifts, and keys that come round in a long cycle look all new at first.
  static constexpr std::uint64_t bypass_factor = 32;

  /// A core's share of the last-level cache, when all cores are busy.
  static constexpr std::size_t cache_bytes = 4 << 20;

  Verdict flush(bool bypass);

  CombineLimits limits_;
  std::size_t trial_groups_ = first_trial_groups;
  std::size_t next_look_groups_ = first_trial_groups / 2;
  std::uint64_t rows_ = 0;
  std::uint64_t rows_at_last_look_ = 0;
  std::size_t groups_at_last_look_ = 0;
  std::uint64_t rows_to_bypass_ = 0;
  bool misses_cache_ = false;
};

}  // namespace fanin::detail
