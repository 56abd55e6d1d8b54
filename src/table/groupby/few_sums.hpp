#pragma once

#include <span>
#include <vector>

#include "fanin/exact_sum.hpp"
#include "table/groupby/state.hpp"

namespace fanin::table {

/// Sums floats in few groups exactly, with no test on each addition. Every value is cut in two at one binary
/// place, so that for some thousands of rows the upper parts add up without rounding, and so do the lower
/// ones.
class FewSums {
 public:
  /// Where values are cut. Both are powers of two.
  struct Cut {
    double bound = 0;  ///< Above every value.
    double rows = 0;   ///< So many may be added between flushes.
  };

  /// Gets parts of the groups' sums, by group.
  using Take = detail::FunctionRef<void(std::span<const detail::TwoDoubles>)>;

  /// Adds nothing and returns false if the groups are too many for this to pay, or the values too far apart.
  bool add(const GroupedBatch& rows, const io::Number* values, Take take);
  /// Hands on all that it holds.
  void flush(Take take);

  std::size_t bytes() const { return sums_.size() * sizeof(detail::TwoDoubles); }
  void clear() {
    sums_.clear();
    rows_ = 0;
  }

 private:
  /// Chooses the place of the cut for these values and their like. Returns false if there is none.
  bool start(const double* values, std::size_t count, std::size_t groups);

  std::vector<detail::TwoDoubles> sums_;
  std::size_t rows_ = 0;
  Cut cut_;
  /// With very few groups, the stride between four copies of the sums. Using them round-robin breaks the
  /// dependency between additions.
  std::size_t apart_ = 0;
};

}  // namespace fanin::table
