#pragma once

#include <algorithm>
#include <span>
#include <utility>

// Finding one value by its place in the order, among values that are in memory.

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

/// The values of rank `rank` and of the next, if there is one. `values` are not changed, and hold no NaN.
/// `scratch` has room for as many. Both must be padded, as `PaddedItems` are.
std::pair<float, float> select_neighbours(std::span<const float> values, std::size_t rank, float* scratch);
std::pair<double, double> select_neighbours(std::span<const double> values, std::size_t rank,
                                            double* scratch);

}  // namespace fanin::table
