#pragma once

#include <functional>
#include <span>
#include <vector>

#include "fanin/detail/base/block_store.hpp"
#include "fanin/detail/comm/runtime.hpp"
#include "fanin/exact_sum.hpp"
#include "table/groupby/group_runs.hpp"
#include "table/groupby/ordered_number.hpp"

namespace fanin::table {

struct WeightedValue {
  StoredNumber value;
  double weight;

  friend bool operator<(const WeightedValue& a, const WeightedValue& b) {
    return OrderedNumber(a.value) < OrderedNumber(b.value);
  }
};

/// Finds quantiles of groups that are too large for memory, or whose values lie on many ranks.
///
/// The values stay where they are, in blocks that can spill. Each pass makes a histogram of the range that
/// holds a quantile, sums it over the ranks, and narrows the range to one bin. A bin knows its least and its
/// greatest value, so the search ends as soon as those are equal, however often that value repeats.
class HistogramSearch {
 public:
  /// How many values there are, and the sum of their weights if they have any.
  struct Mass {
    std::uint64_t count = 0;
    ExactSum weight;
  };
  /// Asks for the least value at which this holds for the mass up to it. It must then hold for any greater
  /// mass. If it never holds, the greatest value is found.
  using Goal = std::function<bool(const Mass&)>;
  /// Lists the goals for a group that has values.
  using GoalsOf = detail::FunctionRef<std::vector<Goal>(const Mass& total)>;

  HistogramSearch(detail::Memory& memory, bool weighted);

  /// `Value` is `WeightedValue` if the search is weighted. Otherwise it is `float`, `double` or
  /// `StoredNumber`, in any mix.
  template <class Value>
  void add(Group group, std::span<const Value> values);

  /// Searches the values of this rank. With `all_ranks` it is collective, and searches theirs too. They must
  /// then number their groups alike.
  void run(std::size_t groups, detail::Runtime* all_ranks, GoalsOf goals_of);

  // These two are for after `run`.
  std::uint64_t count(std::size_t group) const { return totals_.bins[group].count; }
  OrderedNumber found(std::size_t group, std::size_t goal) const { return found_[group][goal]; }

 private:
  struct Bin {
    StoredNumber least = OrderedNumber{~detail::Uint128{0}};
    StoredNumber greatest;
    std::uint64_t count = 0;

    void include(OrderedNumber value);
  };
  struct Histogram {
    std::vector<Bin> bins;
    std::vector<ExactSum> weights;  ///< By bin. Empty unless the search is weighted.

    Mass mass(std::size_t bin) const;
    void serialize(auto& archive, unsigned /*version*/) { archive& bins& weights; }
  };
  /// The range of a group's values in which some of its goals lie. A group's windows do not overlap.
  struct Window {
    Group group;
    Bin range;
    Mass below;
    std::vector<std::size_t> goals;
    // Its part of the pass's histogram.
    std::size_t first_bin = 0;
    std::size_t bins = 0;
    int shift = 0;
  };

  void resize(Histogram& histogram, std::size_t bins) const;
  static void sum_over(detail::Runtime* all_ranks, Histogram& histogram);
  /// Ends the search for the window's goals if it has only one value. Otherwise the next pass takes it up.
  void open(Window window);
  void lay_out_bins(std::size_t ranks);
  /// With `drops_others`, it keeps only the values that are in a window.
  template <class Value>
  void fill_bins(bool drops_others);
  template <class Value>
  void count_values(const Window& window, std::span<const Value> values);
  void narrow(const Window& window);

  bool weighted_;
  detail::BlockStore store_;  ///< Two lists for each type of value, which take turns.
  std::size_t turn_ = 0;
  Histogram totals_;  ///< One bin for each group.
  std::vector<std::vector<Goal>> goals_;
  std::vector<std::vector<OrderedNumber>> found_;
  std::vector<Window> windows_;  ///< In the order of their groups.
  Histogram histogram_;
};

}  // namespace fanin::table
