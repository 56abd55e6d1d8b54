#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <variant>
#include <vector>

// A table as a vector of rows, and each operation written in the plainest way.

namespace fanin::testing {

/// The alternatives are in the order of `order_by`.
using Cell = std::variant<std::monostate, std::int64_t, std::string>;
using Row = std::vector<Cell>;
using Positions = std::vector<std::size_t>;

inline bool is_missing(const Cell& cell) { return cell.index() == 0; }

inline Row cells_at(const Row& row, const Positions& positions) {
  Row cells;
  for (const std::size_t position : positions) cells.push_back(row[position]);
  return cells;
}

inline Row side_by_side(Row left, const Row& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

struct PlainColumn {
  std::string name;
  bool text = false;
};

struct PlainAggregate {
  std::string function;  ///< "count", "sum", "min", "max" or "count_distinct".
  std::size_t column;
  std::string name;

  Cell of(const std::vector<const Row*>& group) const {
    std::multiset<Cell> values;
    for (const Row* row : group) {
      if (!is_missing((*row)[column])) values.insert((*row)[column]);
    }
    if (function == "count") return std::ssize(values);
    if (function == "count_distinct") return std::ssize(std::set(values.begin(), values.end()));
    if (values.empty()) return {};
    if (function != "sum") return function == "min" ? *values.begin() : *values.rbegin();
    std::int64_t sum = 0;
    for (const Cell& value : values) sum += std::get<std::int64_t>(value);
    return sum;
  }
};

struct PlainTable {
  std::vector<PlainColumn> columns;
  std::vector<Row> rows;
  bool ordered = true;  ///< Whether the real table promises this order.

  /// Adds a column of numbers, or replaces the one of that name.
  void let(const std::string& name, const std::function<Cell(const Row&)>& value) {
    const std::size_t position = std::ranges::find(columns, name, &PlainColumn::name) - columns.begin();
    columns.resize(std::max(columns.size(), position + 1));
    columns[position] = {name};
    for (Row& row : rows) {
      Cell cell = value(row);
      row.resize(columns.size());
      row[position] = std::move(cell);
    }
  }

  void select(const Positions& positions) {
    columns = columns_at(positions);
    for (Row& row : rows) row = cells_at(row, positions);
  }

  void group_by(const Positions& keys, const std::vector<PlainAggregate>& aggregates) {
    std::vector<Row> grouped;
    for (const auto& [key, results] : groups(keys, aggregates)) grouped.push_back(side_by_side(key, results));
    columns = with_results(columns_at(keys), aggregates);
    rows = std::move(grouped);
    ordered = keys.empty();
  }

  void transform(const Positions& keys, const std::vector<PlainAggregate>& aggregates) {
    const std::map<Row, Row> results = groups(keys, aggregates);
    columns = with_results(columns, aggregates);
    for (Row& row : rows) row = side_by_side(row, results.at(cells_at(row, keys)));
  }

  /// On keys with different names.
  void join(const PlainTable& other, const Positions& keys, const Positions& other_keys,
            const std::string& how) {
    std::map<Row, std::vector<const Row*>> partners;
    for (const Row& row : other.rows) {
      const Row key = cells_at(row, other_keys);
      if (std::ranges::none_of(key, is_missing)) partners[key].push_back(&row);
    }
    const bool filters = how == "semi" || how == "anti";
    std::vector<Row> joined;
    std::set<Row> matched;
    for (const Row& row : rows) {
      const auto found = partners.find(cells_at(row, keys));
      if (filters) {
        if ((found != partners.end()) == (how == "semi")) joined.push_back(row);
      } else if (found != partners.end()) {
        matched.insert(found->first);
        for (const Row* partner : found->second) joined.push_back(side_by_side(row, *partner));
      } else if (how != "inner") {
        joined.push_back(side_by_side(row, Row(other.columns.size())));
      }
    }
    for (const Row& row : other.rows) {
      if (how == "full" && !matched.contains(cells_at(row, other_keys)))
        joined.push_back(side_by_side(Row(columns.size()), row));
    }
    if (!filters) columns.insert(columns.end(), other.columns.begin(), other.columns.end());
    rows = std::move(joined);
    ordered = ordered && how == "lookup";
  }

  /// Each key is a position, and whether it is descending.
  void order_by(const std::vector<std::pair<std::size_t, bool>>& keys) {
    std::ranges::sort(rows, [&](const Row& one, const Row& other) {
      for (const auto& [position, descending] : keys) {
        if (one[position] != other[position]) return (one[position] < other[position]) != descending;
      }
      return one < other;
    });
    ordered = true;
  }

 private:
  std::vector<PlainColumn> columns_at(const Positions& positions) const {
    std::vector<PlainColumn> chosen;
    for (const std::size_t position : positions) chosen.push_back(columns[position]);
    return chosen;
  }

  std::vector<PlainColumn> with_results(std::vector<PlainColumn> first,
                                        const std::vector<PlainAggregate>& aggregates) const {
    for (const auto& [function, column, name] : aggregates)
      first.push_back({name, columns[column].text && !function.starts_with("count")});
    return first;
  }

  std::map<Row, Row> groups(const Positions& keys, const std::vector<PlainAggregate>& aggregates) const {
    std::map<Row, std::vector<const Row*>> members;
    if (keys.empty()) members.try_emplace({});
    for (const Row& row : rows) members[cells_at(row, keys)].push_back(&row);
    std::map<Row, Row> results;
    for (const auto& [key, group] : members) {
      Row& own = results[key];
      for (const PlainAggregate& aggregate : aggregates) own.push_back(aggregate.of(group));
    }
    return results;
  }
};

}  // namespace fanin::testing
