#pragma once

#include <cmath>
#include <deque>
#include <fanin/fanin.hpp>
#include <random>

#include "plain_table.hpp"
#include "support/support.hpp"

// A real table beside its plain model. Each operation is applied to both.

namespace fanin::testing {

inline constexpr std::size_t least_memory = 4 << 20;
inline const std::vector<std::string> join_kinds{"lookup", "inner", "left", "full", "semi", "anti"};

inline std::string text_of(const Cell& cell) {
  if (const auto* number = std::get_if<std::int64_t>(&cell)) return std::to_string(*number);
  return is_missing(cell) ? "" : std::get<std::string>(cell);
}

/// A last column, `end`, keeps a row of missing values from being a blank line.
inline std::string csv_of(const PlainTable& plain) {
  std::string csv;
  for (const PlainColumn& column : plain.columns) csv += column.name + ",";
  csv += "end\n";
  for (const Row& row : plain.rows) {
    for (const Cell& cell : row) csv += text_of(cell) + ",";
    csv += "0\n";
  }
  return csv;
}

/// Whether a stage of this name has run.
inline bool has_run(const Context& ctx, const std::string& stage) {
  return std::ranges::count(ctx.metrics().stages, stage, &StageMetrics::name) > 0;
}

/// A count of all ranks together. Collective.
inline std::uint64_t total(std::uint64_t count) {
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  return count;
}

struct Twins {
  Table table;
  PlainTable plain;

  const std::string& name(std::size_t position) const { return plain.columns[position].name; }

  std::vector<std::string> names(const Positions& positions) const {
    std::vector<std::string> list;
    for (const std::size_t position : positions) list.push_back(name(position));
    return list;
  }

  void let(const std::string& column, const std::string& expression,
           const std::function<Cell(const Row&)>& value) {
    table = table.let(column, expression);
    plain.let(column, value);
  }

  void number_rows(const std::string& column) {
    std::int64_t next = 0;
    let(column, "row()", [&](const Row& /*row*/) { return next++; });
  }

  void where(const std::string& condition, const std::function<bool(const Row&)>& holds) {
    table = table.where(condition);
    std::erase_if(plain.rows, std::not_fn(holds));
  }

  /// `new_names`, if there are any, rename the columns.
  void select(const Positions& positions, const std::vector<std::string>& new_names = {}) {
    std::vector<std::string> list = names(positions);
    plain.select(positions);
    for (std::size_t i = 0; i < new_names.size(); ++i) {
      list[i] = new_names[i] + "=" + list[i];
      plain.columns[i].name = new_names[i];
    }
    table = table.select(list);
  }

  void group_by(const Positions& keys, const std::vector<PlainAggregate>& aggregates, bool sort = false) {
    table = table.group_by(names(keys), written(aggregates), {.sort = sort});
    plain.group_by(keys, aggregates);
    plain.ordered |= sort;
  }

  void transform(const Positions& keys, const std::vector<PlainAggregate>& aggregates) {
    table = table.transform(names(keys), written(aggregates));
    plain.transform(keys, aggregates);
  }

  void join(const Twins& other, const Positions& keys, const Positions& other_keys, const std::string& how) {
    std::vector<std::string> on;
    for (std::size_t i = 0; i < keys.size(); ++i)
      on.push_back(name(keys[i]) + "=" + other.name(other_keys[i]));
    table = table.join(other.table, {.on = on, .how = how});
    plain.join(other.plain, keys, other_keys, how);
  }

  void order_by(const std::vector<std::pair<std::size_t, bool>>& keys) {
    std::vector<std::string> list;
    list.reserve(keys.size());
    for (const auto& [position, descending] : keys)
      list.push_back(name(position) + (descending ? ":desc" : ""));
    table = table.order_by(list);
    plain.order_by(keys);
  }

  void limit(std::size_t rows) {
    table = table.limit(rows);
    plain.rows.resize(std::min(rows, plain.rows.size()));
  }

  /// `other` has the same columns, in the same order.
  void union_with(const Twins& other) {
    std::vector<std::string> reversed;
    for (const PlainColumn& column : other.plain.columns) reversed.insert(reversed.begin(), column.name);
    table = table.union_with(other.table.select(reversed));
    plain.rows.insert(plain.rows.end(), other.plain.rows.begin(), other.plain.rows.end());
    plain.ordered &= other.plain.ordered;
  }

  /// Collects the table, and compares it with its model.
  void check() const {
    const CollectedTable collected = table.collect();
    const Schema schema = collected.schema();
    ASSERT_EQ(schema.size(), plain.columns.size());
    std::vector<Row> got(collected.size());
    const auto append = [&](const auto& values) {
      for (std::size_t row = 0; row < got.size(); ++row)
        got[row].push_back(values[row] ? Cell(*values[row]) : Cell());
    };
    for (std::size_t i = 0; i < schema.size(); ++i) {
      ASSERT_EQ(schema[i].name, name(i));
      plain.columns[i].text ? append(collected.column<std::optional<std::string>>(name(i)))
                            : append(collected.column<std::optional<std::int64_t>>(name(i)));
    }
    std::vector<Row> expected = plain.rows;
    if (!plain.ordered) {
      std::ranges::sort(got);
      std::ranges::sort(expected);
    }
    const auto [own, wanted] = std::ranges::mismatch(got, expected);
    if (own == got.end() && wanted == expected.end()) return;
    ADD_FAILURE() << "row " << own - got.begin() << " of " << got.size() << " is "
                  << (own != got.end() ? shown(*own) : "absent") << ", but of " << expected.size()
                  << " it should be " << (wanted != expected.end() ? shown(*wanted) : "absent") << "\n"
                  << table.explain();
  }

 private:
  static std::string shown(const Row& row) {
    std::string line;
    for (const Cell& cell : row) line += "[" + text_of(cell).substr(0, 20) + "]";
    return line;
  }

  std::vector<std::string> written(const std::vector<PlainAggregate>& aggregates) const {
    std::vector<std::string> list;
    list.reserve(aggregates.size());
    for (const PlainAggregate& aggregate : aggregates)
      list.push_back(aggregate.name + "=" + aggregate.function + ":" + name(aggregate.column));
    return list;
  }
};

/// Makes real tables of plain ones, and keeps their arrays alive. All ranks must give it the same seed.
class Sources {
 public:
  Sources(const Context& ctx, unsigned seed) : ctx_(ctx), random_(seed), folder_(shared_folder()) {}

  /// From 0 up to, but not including, `end`.
  std::size_t below(std::size_t end) { return random_() % end; }
  std::string new_name() { return "c" + std::to_string(names_++); }

  /// The word for a number. Every fifth has `long_bytes` more.
  static std::string word(std::size_t number, std::size_t long_bytes = 0) {
    return "w" + std::to_string(number) + std::string(number % 5 == 0 ? long_bytes : 0, 'x');
  }

  /// The columns are a unique number, a number and a word that each have `keys` values, and another number.
  /// A tenth of the last three are missing.
  PlainTable random_rows(std::size_t rows, std::size_t keys, std::size_t long_bytes = 0) {
    PlainTable plain{{{new_name()}, {new_name()}, {new_name(), true}, {new_name()}}};
    const auto number = [&](std::size_t values) { return static_cast<std::int64_t>(below(values)) - 2; };
    for (std::size_t id = 0; id < rows; ++id) {
      Row& row = plain.rows.emplace_back(
          Row{static_cast<std::int64_t>(id), number(keys), word(below(keys), long_bytes), number(100)});
      for (std::size_t i = 1; i < row.size(); ++i) {
        if (below(10) == 0) row[i] = {};
      }
    }
    std::ranges::shuffle(plain.rows, random_);
    return plain;
  }

  Twins from_either(PlainTable plain) {
    return below(2) == 0 ? from_csv(std::move(plain)) : from_arrays(std::move(plain));
  }

  Twins from_csv(PlainTable plain) {
    const std::string csv = csv_of(plain);
    std::vector<std::string> names;
    names.reserve(plain.columns.size());
    for (const PlainColumn& column : plain.columns) names.push_back(column.name);
    const ReadOptions options{
        .partitions = 1 + static_cast<int>(below(9)), .skip_after_header = 0, .skip_footer = 0};
    return {ctx_.read_table(write_file(folder_ / (new_name() + ".csv"), csv), options).select(names),
            std::move(plain)};
  }

  /// The ranks get uneven shares, and often none.
  Twins from_arrays(PlainTable plain) {
    std::vector<std::size_t> cuts{0, plain.rows.size()};
    for (int rank = 1; rank < ctx_.size(); ++rank) cuts.push_back(plain.rows.size() * below(4) / 3);
    std::ranges::sort(cuts);
    const auto own =
        std::span(plain.rows).subspan(cuts[ctx_.rank()], cuts[ctx_.rank() + 1] - cuts[ctx_.rank()]);
    std::vector<NamedArray> arrays;
    for (std::size_t i = 0; i < plain.columns.size(); ++i) {
      auto& [texts, reals, integers] = storage_.emplace_back();
      for (const Row& row : own) {
        const auto* number = std::get_if<std::int64_t>(&row[i]);
        texts.push_back(text_of(row[i]));
        reals.push_back(number != nullptr ? static_cast<double>(*number) : std::nan(""));
        integers.push_back(number != nullptr ? *number : 0);
      }
      const bool has_gaps =
          std::ranges::any_of(plain.rows, [i](const Row& row) { return is_missing(row[i]); });
      arrays.push_back({plain.columns[i].name, plain.columns[i].text ? Array(texts)
                                               : has_gaps            ? Array(reals)
                                                                     : Array(integers)});
    }
    return {ctx_.from_arrays(arrays), std::move(plain)};
  }

 private:
  struct Storage {
    std::vector<std::string> texts;
    std::vector<double> reals;
    std::vector<std::int64_t> integers;
  };

  const Context& ctx_;
  std::mt19937 random_;
  std::filesystem::path folder_;
  int names_ = 0;
  std::deque<Storage> storage_;
};

}  // namespace fanin::testing
