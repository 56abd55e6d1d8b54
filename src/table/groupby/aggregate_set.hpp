#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "fanin/detail/io/output.hpp"
#include "fanin/detail/io/source.hpp"
#include "table/groupby/query.hpp"
#include "table/groupby/state.hpp"
#include "table/groupby/text_order.hpp"

namespace fanin::table {

/// A query taken apart: the columns to read, the states to keep, and how to get the results from those.
/// Aggregates share what they can: `sum:x` and `mean:x` read one column and keep one sum.
class AggregateSet {
 public:
  struct Result {
    io::OutputColumn column;
    std::function<void(std::size_t first_group, std::size_t count, io::ColumnBuffer&)> fill;
  };
  /// An input that is not read, but set by the group-by: a column of ones in the rows that it marks.
  struct Marker {
    std::size_t input;
    std::optional<io::ColumnRequest> distinct_of;  ///< Nothing for the table's own rows.
  };
  struct Weight {
    std::size_t input;
    std::string
        refused_negative_by;  ///< The name of a result that takes no negative weights, if there is one.
  };

  /// For an aggregator that only finds distinct keys.
  AggregateSet() = default;
  explicit AggregateSet(const GroupByQuery& query);

  std::vector<std::optional<io::ColumnRequest>> inputs;  ///< Nothing for a marker.
  std::vector<Marker> markers;
  std::vector<std::size_t> ordered_inputs;  ///< They must hold numbers or text, not both.
  std::vector<Weight> weights;
  std::vector<std::unique_ptr<BoundedState>> bounded;
  std::vector<std::unique_ptr<HolisticState>> holistic;
  std::vector<Result> results;
  std::vector<std::size_t> holistic_results;  ///< The positions in `results` of those from holistic states.
  /// What each aggregate computes, for a checkpoint's fingerprint.
  std::vector<std::pair<std::string, double>> definitions;

  /// The holistic ones first.
  const std::vector<State*>& states() const { return all_states_; }

  /// Null if it has no such state.
  template <class S, class... Inputs>
  S* find_state(Inputs... arguments) const {
    const auto found = states_.find({typeid(S).name(), {static_cast<std::size_t>(arguments)...}});
    return found != states_.end() ? static_cast<S*>(found->second) : nullptr;
  }

  /// What is known of the texts of an ordered input. `InputChecks` learns it, and states consult it. Null for
  /// other inputs.
  TextOrder* text_order(std::size_t input) const;

  // For the functions that add one aggregate each.

  /// The state of type `S` that is made from these arguments.
  template <class S, class... Inputs>
  S& state(Inputs... arguments) {
    State*& known = states_[{typeid(S).name(), {static_cast<std::size_t>(arguments)...}}];
    if (known == nullptr) {
      auto made = std::make_unique<S>(arguments...);
      known = made.get();
      if constexpr (std::derived_from<S, HolisticState>) {
        all_states_.insert(all_states_.begin() + std::ssize(holistic), known);
        holistic.push_back(std::move(made));
      } else {
        all_states_.push_back(known);
        bounded.push_back(std::move(made));
      }
    }
    return static_cast<S&>(*known);
  }

  /// `set(column, row, group)` writes one group's result.
  template <class Set>
  void add_result(std::string name, io::Kind kind, Set set) {
    results.push_back(
        {{std::move(name), kind}, [set](std::size_t first, std::size_t count, io::ColumnBuffer& column) {
           column.clear();
           for (std::size_t row = 0; row < count; ++row) set(column, row, first + row);
         }});
  }

 private:
  void add(const Aggregate& aggregate, const GroupByQuery& query);
  std::size_t input(const std::string& column, io::Reading reading);
  std::size_t ordered_input(const std::string& column);
  std::size_t weight_input(const Aggregate& aggregate, const GroupByQuery& query);
  std::size_t marker(const std::optional<io::ColumnRequest>& distinct_of);

  std::map<std::pair<std::string, std::vector<std::size_t>>, State*> states_;
  std::vector<State*> all_states_;
  std::map<std::size_t, std::unique_ptr<TextOrder>> text_orders_;
};

/// Stands for the weight of an aggregate without one.
inline constexpr std::size_t no_input = SIZE_MAX;

// Each adds an aggregate's states and results to a set.
void add_row_count(AggregateSet& aggregates, const std::string& name);
void add_value_count(AggregateSet& aggregates, const std::string& name, std::size_t input);
void add_sum(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input, std::size_t weight);
void add_extreme(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input);
void add_extreme_row(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t ordered,
                     std::size_t value);
void add_variance(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input,
                  std::size_t weight);
void add_correlation(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t first,
                     std::size_t second, std::size_t weight);
void add_quantile(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input);
void add_weighted_quantile(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input,
                           std::size_t weight);
void add_top(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input);
void add_approx_distinct(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input);

}  // namespace fanin::table
