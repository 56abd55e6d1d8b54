#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "fanin/arrays.hpp"
#include "fanin/arrow_stream.hpp"
#include "fanin/collected_table.hpp"
#include "fanin/context.hpp"
#include "fanin/numeric_options.hpp"
#include "fanin/schema.hpp"
#include "fanin/strings.hpp"

namespace fanin {

namespace table {
struct Query;
}

struct GroupOptions {
  /// Weights every aggregate that can take a weight and has none of its own.
  std::optional<std::string> weight;
  /// Orders the groups by their keys.
  bool sort = false;
  /// Is told on every rank how many rows were grouped, each time that an action has grouped them.
  std::function<void(std::uint64_t)> on_grouped;
  /// Of the tree along which few groups merge, in place of a shuffle. Leave it out for the fastest route.
  std::optional<int> depth;
};

struct JoinOptions {
  /// Each is `KEY` or `LEFT=RIGHT`. Without any, two grids join on the dimensions that they share.
  Strings on;
  /// "lookup", in which every row must find exactly one partner, or SQL's "inner", "left", "full", "semi" or
  /// "anti".
  std::string how = "lookup";
  /// Prefixes the other table's columns: with "halo", `Mass` is `halo.Mass`.
  std::string name;
};

struct OutputOptions {
  bool overwrite = false;
  /// An aligned table for people, in place of the format that the path's ending names.
  bool pretty = false;
  /// Kept as an attribute in HDF5.
  std::string command;
  /// A folder where the action saves its progress through its input, for a later run to go on from. It is
  /// removed once the result is safe.
  std::string checkpoint;
};

struct ArrowOptions {
  enum class To {
    all,   ///< Every rank gets all rows.
    own,   ///< Each rank gets its own, with the same types on all.
    root,  ///< Rank 0 gets all rows, and the others none.
  };
  To to = To::all;
  /// Times and durations get Arrow's types for them. Otherwise they stay numbers with units.
  bool decode_times = true;
};

struct BatchOptions {
  std::size_t batch_rows = 1 << 16;  ///< The most. A batch never spans two partitions, and is never empty.
  bool decode_times = true;
};

/// Makes rows of a batch. The arrays must last until its next call.
using BatchMapper = std::function<std::vector<NamedArray>(ArrowStream batch)>;

/// Rows with named, typed columns, in partitions that are spread over the ranks. It is a cheap, copyable
/// handle.
///
/// Operations are lazy and local. Actions are collective: every rank must call the same ones on the same
/// tables. Each action reads its input anew, and only the columns that it needs.
///
/// Wherever a column may stand, an expression may. In a list, `NAME=` names the result, and commas may part
/// several columns in one string. A string that is exactly a column's name is that column.
class Table {
 public:
  explicit Table(std::shared_ptr<const table::Query> query) : query_(std::move(query)) {}

  // ---- Operations that keep the rows' order ----

  /// Adds a column, or replaces the one of that name.
  Table let(const std::string& name, const std::string& expression) const;
  /// The same from "NAME=EXPRESSION".
  Table let(const std::string& definition) const;
  Table where(const std::string& condition) const;
  Table select(const Strings& columns) const;
  /// Every row, with its group's aggregates beside it. With no keys, the whole table's.
  Table transform(const Strings& keys, const Strings& aggregates, const GroupOptions& options = {}) const;
  /// The first rows.
  Table limit(std::uint64_t rows) const;
  /// This table's rows, then the other's. Columns are matched by name.
  Table union_with(const Table& other) const;
  /// Keeps the rows that the first action computes, in memory or in the scratch folder, for later ones.
  Table cache() const;
  /// The rows that `mapper` makes of each batch. `columns` has their names, types and units.
  Table map_batches(BatchMapper mapper, const std::vector<NamedArray>& columns,
                    const BatchOptions& options = {}) const;

  // ---- Other operations ----

  /// One row for each group: its keys, then aggregates such as "count", "sum:x" or "T=mean:Temperature@Mass".
  Table group_by(const Strings& keys, const Strings& aggregates, const GroupOptions& options = {}) const;
  /// A lookup keeps this table's order. The other kinds promise none.
  Table join(const Table& other, const JoinOptions& options = {}) const;
  /// Missing values first, then numbers, text, durations and times. "x:desc" reverses. The other columns
  /// break ties, from left to right.
  Table order_by(const Strings& columns) const;

  // ---- Numeric jobs ----

  /// A row for each column: its name, count, missing, mean, std, min and max.
  Table stats(const StatsOptions& options = {}) const;
  /// A logistic regression: each `term` and its `coefficient`.
  Table logreg(const LogregOptions& options) const;
  /// Each `cluster`, its `size` and its centre. `init` has centres to start from, such as an earlier result.
  Table kmeans(const KmeansOptions& options, const std::optional<Table>& init = {}) const;

  // ---- Actions ----

  /// Writes the file in the format that its ending names, or CSV to standard output if `path` is "-". Returns
  /// the number of rows.
  std::uint64_t save(const std::string& path, const OutputOptions& options = {}) const;
  std::uint64_t count() const;
  /// Gives all rows to every rank.
  CollectedTable collect() const;
  /// Gives each rank its own rows.
  CollectedTable collect_local() const;
  /// The rows as one batch of Arrow. Each column gets a type that holds all of its values.
  ArrowStream to_arrow(const ArrowOptions& options = {}) const;

  /// Some columns as a dataset. The types are those of `CollectedTable::column`. The call is collective, and
  /// reads the other side of each join.
  template <class... Ts>
  Dataset<std::tuple<Ts...>> rows(const Strings& columns) const {
    auto [batches, names] = open_batches(columns, {detail::reading_of<Ts>...});
    return Dataset<std::tuple<Ts...>>(detail::tuples_node<Ts...>(batches, std::move(names)));
  }

  /// The same with all columns, as batches of Arrow.
  Dataset<ArrowStream> batches(const BatchOptions& options = {}) const;

  // These two are collective, and read no rows.

  Schema schema() const;
  /// The plan: one line for each operation, above its inputs.
  std::string explain() const;

 private:
  friend struct table::Query;

  std::pair<detail::NodePtr, std::vector<std::string>> open_batches(
      const Strings& columns, const std::vector<io::Reading>& readings) const;

  std::shared_ptr<const table::Query> query_;
};

/// Refuses at once what `Table::save` would refuse of a path, for jobs that do other work first. Collective.
void check_output(const Context& ctx, const std::string& path, const OutputOptions& options = {});

namespace detail {

/// `fill` turns a batch of `node`'s records into columns of these types.
Table table_of_records(const NodePtr& node, const Strings& names, const std::vector<ColumnType>& types,
                       void (*fill)(RecordSpan records, io::ColumnBuffer* columns));

}  // namespace detail

template <class T>
Table Dataset<T>::to_table(const Strings& names) const {
  std::vector<ColumnType> types;
  auto note_type = [&]<class Cell>(const Cell& /*cell*/) { types.push_back(column_type_of<Cell>); };
  detail::each_cell(T(), note_type);
  return detail::table_of_records(node_, names, types,
                                  [](detail::RecordSpan records, io::ColumnBuffer* columns) {
                                    detail::fill_columns<T>(records, columns, io::Format::hdf5);
                                  });
}

}  // namespace fanin
