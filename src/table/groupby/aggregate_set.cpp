#include "table/groupby/aggregate_set.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/letter_case.hpp"

namespace fanin::table {
namespace {

using Function = Aggregate::Function;

bool uses(const GroupByQuery& query, Function function) {
  return std::ranges::count(query.aggregates, function, &Aggregate::function) > 0;
}

bool takes_weight_of_query(const Aggregate& aggregate) {
  return aggregate.takes_weight() && !aggregate.weight;
}

void check_weight_of_query(const GroupByQuery& query, const std::string& weight) {
  if (std::ranges::none_of(query.aggregates, takes_weight_of_query)) {
    throw detail::usage_error(fmt::format(
        "{} applies to sum, mean, var, std, pvar, pstd, corr, median and quantile, and the query has "
        "none of them without a weight of its own",
        detail::setting("weight")));
  }
  for (const Aggregate& aggregate : query.aggregates) {
    if (aggregate.function != Function::sum || aggregate.weight ||
        !io::equal_ignoring_case(aggregate.columns[0], weight))
      continue;
    throw detail::usage_error(fmt::format(
        "{0} would make sum:{1} a sum of squares. Leave it out, and weight each aggregate by itself, as in "
        "mean:X@{2} (or sum:{1}@{2}, if squares are meant)",
        detail::setting("weight"), aggregate.columns[0], weight));
  }
}

/// Checkpoints of format 1 name only the query's weight, and it then applied to four functions.
std::string definition_of(const Aggregate& aggregate, const GroupByQuery& query) {
  const bool newly_weighted = aggregate.function == Function::corr ||
                              aggregate.function == Function::median ||
                              aggregate.function == Function::quantile;
  const auto weight = aggregate.weight || !newly_weighted ? aggregate.weight : query.weight;
  return aggregate.default_name() + (weight ? '\0' + *weight : "");
}

}  // namespace

AggregateSet::AggregateSet(const GroupByQuery& query) {
  if (query.weight) check_weight_of_query(query, *query.weight);
  for (const Aggregate& aggregate : query.aggregates) add(aggregate, query);
}

void AggregateSet::add(const Aggregate& aggregate, const GroupByQuery& query) {
  const auto numbers = [&](std::size_t index = 0) {
    return input(aggregate.columns[index], io::Reading::number);
  };
  const auto values = [&] { return input(aggregate.columns[0], io::Reading::any); };
  // The order in which inputs are added is part of a checkpoint's fingerprint.
  const auto weight = [&] { return weight_input(aggregate, query); };
  definitions.emplace_back(definition_of(aggregate, query), aggregate.parameter);
  switch (aggregate.function) {
    case Function::rows:  // Each distinct value comes to the storage as a row too, which must not count.
      return uses(query, Function::count_distinct) ? add_value_count(*this, aggregate.name, marker({}))
                                                   : add_row_count(*this, aggregate.name);
    case Function::count: return add_value_count(*this, aggregate.name, values());
    case Function::count_distinct:
      return add_value_count(*this, aggregate.name, marker({{aggregate.columns[0], io::Reading::any}}));
    case Function::approx_distinct: return add_approx_distinct(*this, aggregate, values());
    case Function::sum:
    case Function::mean: {
      const std::size_t weights_input = weight();
      return add_sum(*this, aggregate, numbers(), weights_input);
    }
    case Function::min:
    case Function::max: return add_extreme(*this, aggregate, ordered_input(aggregate.columns[0]));
    case Function::argmin:
    case Function::argmax: {
      const std::size_t ordered = ordered_input(aggregate.columns[0]);
      return add_extreme_row(*this, aggregate, ordered, input(aggregate.columns[1], io::Reading::key));
    }
    case Function::var:
    case Function::std:
    case Function::pvar:
    case Function::pstd: {
      const std::size_t weights_input = weight();
      return add_variance(*this, aggregate, numbers(), weights_input);
    }
    case Function::corr: {
      const std::size_t first = numbers(0);
      const std::size_t second = numbers(1);
      return add_correlation(*this, aggregate, first, second, weight());
    }
    case Function::median:
    case Function::quantile: {
      const std::size_t weights_input = weight();
      return weights_input == no_input ? add_quantile(*this, aggregate, numbers())
                                       : add_weighted_quantile(*this, aggregate, numbers(), weights_input);
    }
    case Function::top: return add_top(*this, aggregate, numbers());
  }
}

std::size_t AggregateSet::input(const std::string& column, io::Reading reading) {
  const auto known = std::ranges::find_if(inputs, [&](const auto& request) {
    return request && request->name == column &&
           (request->reading == io::Reading::key) == (reading == io::Reading::key);
  });
  if (known == inputs.end()) {
    inputs.emplace_back(io::ColumnRequest{column, reading});
    return inputs.size() - 1;
  }
  if (reading == io::Reading::number) (*known)->reading = reading;
  return known - inputs.begin();
}

std::size_t AggregateSet::ordered_input(const std::string& column) {
  const std::size_t ordered = ordered_inputs.emplace_back(input(column, io::Reading::any));
  text_orders_.try_emplace(ordered, std::make_unique<TextOrder>());
  return ordered;
}

TextOrder* AggregateSet::text_order(std::size_t input) const {
  const auto found = text_orders_.find(input);
  return found != text_orders_.end() ? found->second.get() : nullptr;
}

std::size_t AggregateSet::weight_input(const Aggregate& aggregate, const GroupByQuery& query) {
  const std::optional<std::string>& column = aggregate.weight ? aggregate.weight : query.weight;
  if (!column) return no_input;
  const std::size_t index = input(*column, io::Reading::number);
  auto weight = std::ranges::find(weights, index, &Weight::input);
  if (weight == weights.end()) weight = weights.insert(weight, {index, ""});
  if (aggregate.function != Function::sum && aggregate.function != Function::mean)
    weight->refused_negative_by = aggregate.name;
  return index;
}

std::size_t AggregateSet::marker(const std::optional<io::ColumnRequest>& distinct_of) {
  inputs.emplace_back();
  return markers.emplace_back(Marker{inputs.size() - 1, distinct_of}).input;
}

}  // namespace fanin::table
