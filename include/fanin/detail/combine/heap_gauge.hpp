#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "fanin/detail/codec/heap_bytes.hpp"

namespace fanin::detail {

/// Follows the heap memory of a table's combiners. They are all measured now and then, at a constant cost
/// per row, and in between are taken to grow as they did before.
class HeapGauge {
 public:
  std::size_t bytes() const { return measured_ + static_cast<std::size_t>(rate_ * (rows_ - rows_measured_)); }
  /// How many rows may be added at once, without a leap in memory if each makes a new group.
  std::size_t step() const { return step_; }

  template <class Measure>
  void added(std::size_t rows, std::size_t groups, Measure measure) {
    rows_ += rows;
    if (rows_ < next_measurement_ && bytes() <= measured_ + measured_ / 2 + slack_bytes) return;
    const std::size_t now = measure();
    const double lately = static_cast<double>(now - std::min(now, measured_)) / (rows_ - rows_measured_);
    rate_ = std::max(lately, static_cast<double>(now) / rows_);
    measured_ = now;
    rows_measured_ = rows_;
    next_measurement_ =
        rows_ + std::min<std::uint64_t>(3 * rows_, rows_per_group_measured * groups + batch_rows);
    step_ =
        rows_per_batch(1 + std::max(static_cast<std::size_t>(rate_), groups < rows_ / 2 ? 0 : now / groups));
  }

  void clear() { *this = HeapGauge(); }

 private:
  static constexpr std::size_t slack_bytes = 256 << 10;
  static constexpr std::size_t rows_per_group_measured = 8;

  std::size_t measured_ = 0;
  double rate_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t rows_measured_ = 0;
  std::uint64_t next_measurement_ = 0;
  std::size_t step_ = 4;
};

}  // namespace fanin::detail
