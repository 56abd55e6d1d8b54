#include "table/groupby/aggregate_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace fanin::table {
namespace {

using Function = Aggregate::Function;

bool uses(const GroupByQuery& query, Function function) {
  return std::ranges::count(query.aggregates, function, &Aggregate::function) > 0;
}

}  // namespace

AggregateSet::AggregateSet(const GroupByQuery& query) {
  for (const Aggregate& aggregate : query.aggregates) add(aggregate, query);

  if (query.weight &&
      !std::ranges::any_of(std::array{Function::sum, Function::mean, Function::var, Function::std},
                           [&](Function function) { return uses(query, function); })) {
    throw detail::usage_error("--weight applies to sum, mean, var and std, and the query has none of them");
  }
  std::vector<std::string> names = query.keys;
  for (const Result& result : results) names.push_back(result.column.name);
  std::ranges::sort(names);
  if (const auto twin = std::ranges::adjacent_find(names); twin != names.end()) {
    throw detail::usage_error(
        fmt::format("the result would have two columns named {}", detail::in_quotes(*twin)));
  }
}

void AggregateSet::add(const Aggregate& aggregate, const GroupByQuery& query) {
  const auto numbers = [&](std::size_t index = 0) {
    return input(aggregate.columns[index], io::Reading::number);
  };
  const auto values = [&] { return input(aggregate.columns[0], io::Reading::any); };
  const auto weight = [&] {
    return query.weight ? *(weight_input = input(*query.weight, io::Reading::number)) : no_input;
  };
  definitions.emplace_back(aggregate.default_name(), aggregate.parameter);
  if (aggregate.weight) throw detail::usage_error("an aggregate cannot have a weight of its own");
  switch (aggregate.function) {
    case Function::pvar:
    case Function::pstd:
    case Function::argmin:
    case Function::argmax: throw detail::usage_error(aggregate.name + " is not supported");
    case Function::rows:  // Each distinct value comes to the storage as a row too, which must not count.
      return uses(query, Function::count_distinct) ? add_value_count(*this, aggregate.name, marker({}))
                                                   : add_row_count(*this, aggregate.name);
    case Function::count: return add_value_count(*this, aggregate.name, values());
    case Function::count_distinct:
      return add_value_count(*this, aggregate.name, marker({{aggregate.columns[0], io::Reading::any}}));
    case Function::approx_distinct: return add_approx_distinct(*this, aggregate, values());
    case Function::sum:
    case Function::mean: return add_sum(*this, aggregate, numbers(), weight());
    case Function::min:
    case Function::max: return add_extreme(*this, aggregate, ordered_inputs.emplace_back(values()));
    case Function::var:
    case Function::std:
      needs_positive_weights = true;
      return add_variance(*this, aggregate, numbers(), weight());
    case Function::corr: {
      const std::size_t first = numbers(0);
      return add_correlation(*this, aggregate, first, numbers(1));
    }
    case Function::median:
    case Function::quantile: return add_quantile(*this, aggregate, numbers());
    case Function::top: return add_top(*this, aggregate, numbers());
  }
}

std::size_t AggregateSet::input(const std::string& column, io::Reading reading) {
  const auto known =
      std::ranges::find_if(inputs, [&](const auto& request) { return request && request->name == column; });
  if (known == inputs.end()) {
    inputs.emplace_back(io::ColumnRequest{column, reading});
    return inputs.size() - 1;
  }
  if (reading == io::Reading::number) (*known)->reading = reading;
  return known - inputs.begin();
}

std::size_t AggregateSet::marker(const std::optional<io::ColumnRequest>& distinct_of) {
  inputs.emplace_back();
  return markers.emplace_back(Marker{inputs.size() - 1, distinct_of}).input;
}

}  // namespace fanin::table
