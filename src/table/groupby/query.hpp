#pragma once

#include <optional>
#include <string>
#include <vector>

namespace fanin::table {

/// One `--agg`.
struct Aggregate {
  enum class Function {
    rows,
    count,
    sum,
    mean,
    min,
    max,
    var,
    std,
    corr,
    median,
    quantile,
    top,
    count_distinct,
    approx_distinct
  };

  Function function = Function::rows;
  std::vector<std::string> columns;
  double parameter = 0;  ///< The quantile, or how many top values.
  std::string name;      ///< Of the result column.

  /// Reads "count", "FUNC:COLUMN", "quantile:COLUMN:Q", "top:COLUMN:N" or "corr:A:B". Throws a usage error.
  static Aggregate parse(const std::string& text);
};

struct GroupByQuery {
  std::vector<std::string> keys;
  std::vector<Aggregate> aggregates;
  std::optional<std::string> weight;
  bool sort = false;
  std::string checkpoint;  ///< A folder, if the job is to be resumable.
};

}  // namespace fanin::table
