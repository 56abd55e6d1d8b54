#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace fanin::table {

/// One aggregate of a query. Its columns and its weight are each a column's name or an expression.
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
    pvar,
    pstd,
    corr,
    median,
    quantile,
    top,
    argmin,
    argmax,
    count_distinct,
    approx_distinct
  };
  using IsColumn = std::function<bool(const std::string&)>;

  Function function = Function::rows;
  std::vector<std::string> columns;
  std::optional<std::string> weight;  ///< Its own, from `@W`.
  double parameter = 0;               ///< The quantile, or how many top values.
  std::string parameter_text;         ///< As it was written, if it was.
  std::string name;                   ///< Of the result column.
  bool named = false;                 ///< Whether the user gave that name.

  /// Reads `[NAME=]count` or `[NAME=]FUNC:X[:Y or :Q or :N][@W]`. A separator does not count inside quotes,
  /// back quotes, brackets or a string that `is_column` accepts. Throws a usage error.
  static Aggregate parse(const std::string& text, const IsColumn& is_column = {});

  /// Such as `mean_tas` or `quantile_x_0.9`. It leaves the weight out.
  std::string default_name() const;
  bool takes_weight() const;
};

struct GroupByQuery {
  std::vector<std::string> keys;
  std::vector<Aggregate> aggregates;
  std::optional<std::string> weight;
};

}  // namespace fanin::table
