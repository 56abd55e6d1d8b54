#include "table/groupby/query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "fanin/base/error.hpp"

namespace fanin::table {
namespace {

/// In the order of `Aggregate::Function`, from `count` on.
constexpr std::array<std::string_view, 13> function_names{"count",
                                                          "sum",
                                                          "mean",
                                                          "min",
                                                          "max",
                                                          "var",
                                                          "std",
                                                          "corr",
                                                          "median",
                                                          "quantile",
                                                          "top",
                                                          "count_distinct",
                                                          "approx_distinct"};
constexpr int most_top_values = 1000;

}  // namespace

Aggregate Aggregate::parse(const std::string& text) {
  const auto mistake = [&](const std::string& cause) {
    return detail::usage_error(fmt::format("--agg {}: {}", detail::in_quotes(text), cause));
  };
  if (text == "count") return {.name = text};
  const std::string function = text.substr(0, text.find(':'));
  const auto* known = std::ranges::find(function_names, function);
  if (known == function_names.end()) {
    throw mistake(fmt::format("expected count or FUNC:COLUMN, where FUNC is one of {}",
                              fmt::join(function_names, ", ")));
  }
  const std::string rest = text.substr(std::min(text.size(), function.size() + 1));
  if (rest.empty()) throw mistake(fmt::format("a column is needed, as in {}:COLUMN", function));
  for (const std::string_view name : function_names) {
    if (rest.find(fmt::format(",{}:", name)) != std::string::npos)
      throw mistake("repeat --agg for each aggregate");
  }
  Aggregate aggregate{
      static_cast<Function>(known - function_names.begin() + 1), {rest}, 0.5, function + "_" + rest};
  if (aggregate.function != Function::corr && aggregate.function != Function::quantile &&
      aggregate.function != Function::top)
    return aggregate;

  const std::size_t colon = rest.rfind(':');
  const std::string column = rest.substr(0, colon);
  const std::string last = colon == std::string::npos ? "" : rest.substr(colon + 1);
  aggregate.columns = {column};
  aggregate.name = fmt::format("{}_{}_{}", function, column, last);
  double& number = aggregate.parameter;
  const auto [end, error] = std::from_chars(last.data(), last.data() + last.size(), number);
  const bool numeric = error == std::errc() && end == last.data() + last.size();
  if (aggregate.function == Function::corr) {
    if (last.empty()) throw mistake("two columns are needed, as in corr:A:B");
    aggregate.columns.push_back(last);
  } else if (aggregate.function == Function::quantile) {
    if (!numeric || !(number >= 0 && number <= 1))
      throw mistake("expected quantile:COLUMN:Q, with Q from 0 to 1");
  } else if (!numeric || !(number >= 1 && number <= most_top_values) || number != std::floor(number)) {
    throw mistake(fmt::format("expected top:COLUMN:N, with N from 1 to {}", most_top_values));
  }
  return aggregate;
}

}  // namespace fanin::table
