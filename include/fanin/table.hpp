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
  /// Called on every rank with the number of input rows, each time that an action has grouped them.
  std::function<void(std::uint64_t)> on_grouped;
  /// Of the tree along which few groups merge, in place of a shuffle. Leave it out for the fastest route.
  std::optional<int> depth;
};

struct JoinOptions {
  /// Each is `KEY` or `LEFT=RIGHT`. Without any, two grids join on the dimensions that they share.
  Strings on;
  /// "lookup", in which every row must have exactly one match, or SQL's "inner", "left", "full", "semi" or
  /// "anti".
  std::string how = "lookup";
  /// Prefixes the other table's columns: with "halo", `Mass` is `halo.Mass`.
  std::string name;
};

struct OutputOptions {
  bool overwrite = false;
  /// Writes an aligned table, instead of the format that the file extension names.
  bool pretty = false;
  /// Kept as an attribute in HDF5.
  std::string command;
  /// A folder in which the action saves its progress through the input, so that a later run can resume. It is
  /// removed once the result has been written.
  std::string checkpoint;
};

struct ArrowOptions {
  enum class To {
    all,   ///< Every rank gets all rows.
    own,   ///< Each rank gets its own, with the same types on all.
    root,  ///< Rank 0 gets all rows, and the others none.
  };
  To to = To::all;
  /// Converts times and durations to Arrow's temporal types. Otherwise they stay numbers with units.
  bool decode_times = true;
};

struct BatchOptions {
  std::size_t batch_rows = 1 << 16;  ///< The maximum. A batch is never empty, and never spans partitions.
  bool decode_times = true;
};

/// Maps one batch to new rows. The returned arrays must stay valid until the next call.
using BatchMapper = std::function<std::vector<NamedArray>(ArrowStream batch)>;

/// A distributed table with named, typed columns, like a DataFrame. It is a cheap, copyable handle.
///
/// Operations are lazy and local. Actions are collective: every rank must call the same ones on the same
/// tables. Each action reads its input again, but only the columns that it needs.
///
/// An expression is allowed wherever a column is. In a list, `NAME=` names a result, and one string may hold
/// several comma-separated items. A string that is exactly a column's name means that column.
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
  /// Adds each group's aggregates to its rows, like a window aggregate in SQL. With no keys, the whole table
  /// is one group.
  Table transform(const Strings& keys, const Strings& aggregates, const GroupOptions& options = {}) const;
  /// The first rows.
  Table limit(std::uint64_t rows) const;
  /// This table's rows, then the other's. Columns are matched by name.
  Table union_with(const Table& other) const;
  /// Returns a table whose first action stores its rows, in memory or in the scratch folder, for later
  /// actions.
  Table cache() const;
  /// The rows that `mapper` returns for each batch. `columns` declares their names, types and units.
  Table map_batches(BatchMapper mapper, const std::vector<NamedArray>& columns,
                    const BatchOptions& options = {}) const;

  // ---- Other operations ----

  /// One row for each group: its keys, then aggregates such as "count", "sum:x" or "T=mean:Temperature@Mass".
  Table group_by(const Strings& keys, const Strings& aggregates, const GroupOptions& options = {}) const;
  /// An equi-join. A lookup keeps this table's row order. The other kinds guarantee no order.
  Table join(const Table& other, const JoinOptions& options = {}) const;
  /// Sorts missing values first, then numbers, text, durations and times. "x:desc" reverses a column. Ties
  /// are broken by the remaining columns, from left to right.
  Table order_by(const Strings& columns) const;

  // ---- Numeric jobs ----

  /// A row for each column: its name, count, missing, mean, std, min and max.
  Table stats(const StatsOptions& options = {}) const;
  /// A logistic regression: each `term` and its `coefficient`.
  Table logreg(const LogregOptions& options) const;
  /// k-means: a row for each `cluster`, with its `size` and centre. `init` has the initial centres, such as
  /// an earlier result.
  Table kmeans(const KmeansOptions& options, const std::optional<Table>& init = {}) const;

  // ---- Actions ----

  /// Writes the format that the file extension names, or CSV to standard output if `path` is "-". Returns the
  /// number of rows.
  std::uint64_t save(const std::string& path, const OutputOptions& options = {}) const;
  std::uint64_t count() const;
  /// Gives all rows to every rank.
  CollectedTable collect() const;
  /// Gives each rank its own rows.
  CollectedTable collect_local() const;
  /// The rows as one Arrow batch. Each column gets a type that holds all of its values.
  ArrowStream to_arrow(const ArrowOptions& options = {}) const;

  /// Converts columns to a dataset of tuples, with the types that `CollectedTable::column` takes. Collective,
  /// because it reads the right side of each join at once.
  template <class... Ts>
  Dataset<std::tuple<Ts...>> rows(const Strings& columns) const {
    auto [batches, names] = open_batches(columns, {detail::reading_of<Ts>...});
    return Dataset<std::tuple<Ts...>>(detail::tuples_node<Ts...>(batches, std::move(names)));
  }

  /// The same with all columns, as Arrow batches.
  Dataset<ArrowStream> batches(const BatchOptions& options = {}) const;

  // These two are collective, and read no rows.

  Schema schema() const;
  /// The query plan: one line for each operation, with its inputs indented below it.
  std::string explain() const;

 private:
  friend struct table::Query;

  std::pair<detail::NodePtr, std::vector<std::string>> open_batches(
      const Strings& columns, const std::vector<io::Reading>& readings) const;

  std::shared_ptr<const table::Query> query_;
};

/// Throws now if `Table::save` would reject this path, so that a job can fail before its expensive work.
/// Collective.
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
