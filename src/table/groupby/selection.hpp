#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "table/groupby/ordered_number.hpp"

// Finding one value by its place in the order, among values that are held or that pass by.

namespace fanin::table {

/// Moves the value of rank `rank` to its place, with no greater one before it and no lesser one after.
template <class Value>
void select_rank(std::span<Value> values, std::size_t rank) {
  // Partitioning without branches is several times faster, but has no bound on its steps.
  for (int steps = 0; values.size() > 8 && steps < 50; ++steps) {
    const Value first = values[values.size() / 4];
    const Value second = values[values.size() / 2];
    const Value pivot =
        std::max(std::min(first, second), std::min(std::max(first, second), values[values.size() / 4 * 3]));
    const auto partition = [&](auto comes_first) {
      std::size_t count = 0;
#pragma GCC unroll 4
      for (Value& place : values) {
        const Value value = place;
        place = std::exchange(values[count], value);
        count += comes_first(value);
      }
      return count;
    };
    std::size_t cut = partition([pivot](Value value) { return value < pivot; });
    if (cut == 0) {  // The pivot is the least value, and may repeat.
      cut = partition([pivot](Value value) { return !(pivot < value); });
      if (rank < cut) return;
    }
    values = rank < cut ? values.first(cut) : values.subspan(cut);
    rank -= rank < cut ? 0 : cut;
  }
  std::nth_element(values.begin(), values.begin() + rank, values.end());
}

/// The range of some values, and their count or the sum of their weights.
template <class Mass>
struct ValueRange {
  OrderedNumber least{~detail::Uint128{0}};
  OrderedNumber most;
  Mass mass{};

  bool empty() const { return most < least; }
  template <class Weight>
  void add(OrderedNumber value, Weight weight) {
    least = std::min(least, value);
    most = std::max(most, value);
    mass += weight;
  }
};

/// Finds the least value at which the mass up to it reaches a target, without holding the values. Each pass
/// narrows the range `Bins` times.
template <class Mass, std::size_t Bins>
class HistogramSearch {
 public:
  HistogramSearch(OrderedNumber least, OrderedNumber most) : least_(least.bits), most_(most.bits) {
    start_pass();
  }

  bool done() const { return least_ == most_; }
  OrderedNumber found() const { return {least_}; }

  template <class Weight>
  void see(OrderedNumber value, Weight weight) {
    if (done() || value.bits < least_ || value.bits > most_) return;
    bins_[static_cast<std::size_t>((value.bits - least_) >> shift_)].add(value, weight);
  }
  /// `reaches(mass)` must hold for the mass of all values, and for any mass above one that it holds for.
  template <class Reaches>
  void end_pass(Reaches reaches) {
    if (done()) return;
    for (const ValueRange<Mass>& bin : bins_) {
      if (bin.empty()) continue;
      least_ = bin.least.bits;
      most_ = bin.most.bits;
      if (reaches(below_ + bin.mass)) break;
      below_ += bin.mass;
    }
    start_pass();
  }

 private:
  void start_pass() {
    for (shift_ = 0; (most_ - least_) >> shift_ >= Bins;) ++shift_;
    bins_.assign(Bins, {});
  }

  detail::Uint128 least_;
  detail::Uint128 most_;
  Mass below_{};
  int shift_ = 0;
  std::vector<ValueRange<Mass>> bins_;
};

}  // namespace fanin::table
