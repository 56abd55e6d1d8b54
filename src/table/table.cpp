// The lazy operations of `Table`, and its sources.

#include <fmt/format.h>

#include "io/letter_case.hpp"
#include "table/arrays/arrow_import.hpp"
#include "table/expression/rewriting.hpp"
#include "table/query.hpp"
#include "table/relations/operations.hpp"
#include "table/rows/batches.hpp"

namespace fanin {

using detail::hash_key;
using table::Groups;
using table::Query;

namespace table {

Table Query::then(Binder next, const char* operation, std::uint64_t arguments, Groups next_groups) const {
  const std::uint64_t own = detail::hash_words(detail::hash_bytes(operation), arguments);
  // Shared, so that adding the next operation does not copy the whole chain.
  Binder shared = [own = std::make_shared<Binder>(std::move(next))](const Names& hints) {
    return (*own)(hints);
  };
  return Table(std::make_shared<Query>(
      Query{session, std::move(shared), detail::hash_words(identity, own), next_groups}));
}

RelationPtr Query::bind(const char* action, const Names& hints,
                        const std::function<void(RelationPtr&)>& finish) const {
  RelationPtr relation;
  session->collectively(
      action,
      [&] {
        session->runtime.comm.barrier();
        relation = binder(hints);
        if (finish) finish(relation);
      },
      identity);
  return relation;
}

Requests all_requests(const Columns& listed) {
  Requests requests;
  for (const io::ColumnInfo& column : listed) requests.push_back({column.name, io::Reading::key});
  return requests;
}

}  // namespace table

namespace {

std::uint64_t hash_of(const Strings& keys, const Strings& aggregates, const GroupOptions& options) {
  return hash_key(std::tuple(keys.list, aggregates.list, options.weight, options.sort, options.depth));
}

template <class ModelOptions>
std::uint64_t hash_of_model(const ModelOptions& options) {
  return hash_key(std::tuple(options.features.list, options.ignore.list, options.tolerance,
                             options.max_iterations, options.drop_missing, options.depth));
}

Groups after_filter(Groups groups) { return std::min(groups, Groups::some); }

Groups after_join(Groups groups, const std::string& how) {
  const std::string kind = io::in_lower_case(how);
  if (kind.empty() || kind == "lookup") return groups;
  return kind == "semi" || kind == "anti" ? after_filter(groups) : Groups::none;
}

Table table_of_arrays(const std::shared_ptr<detail::Session>& session, table::ArrayRows rows) {
  const std::uint64_t shape = table::hash_of_names(rows.columns);
  return Query{session}.then(table::scan_arrays(session, std::move(rows)), "from_arrays", shape);
}

const Query& partner(const Query& own, const Table& other, const char* operation) {
  if (Query::of(other).session != own.session)
    throw detail::usage_error(fmt::format("{} needs tables of one context", operation));
  return Query::of(other);
}

}  // namespace

Table Context::read_table(const Paths& paths, const ReadOptions& options) const {
  if (options.partitions) detail::checked_partitions(*options.partitions);
  std::shared_ptr<io::TableFiles> files;
  session_->collectively("read_table", [&] { files = io::find_table(runtime(), paths.list, options); });
  return Query{session_}.then(table::scan_files(std::move(files), paths.list), "read_table",
                              session_->next_source_number());
}

std::string Context::describe_table(const Paths& paths, const ReadOptions& options) const {
  std::string description;
  session_->collectively("describe_table",
                         [&] { description = io::find_table(runtime(), paths.list, options)->describe(); });
  return description;
}

Table Context::from_arrays(std::vector<NamedArray> arrays, std::shared_ptr<const void> owner) const {
  return table_of_arrays(session_,
                         {.columns = arrays, .chunks = {std::move(arrays)}, .owner = std::move(owner)});
}

Table Context::from_arrow(ArrowStream stream) const {
  return table_of_arrays(session_, table::import_arrow(std::move(stream)));
}

Table detail::table_of_records(const NodePtr& node, const Strings& names,
                               const std::vector<ColumnType>& types,
                               void (*fill)(RecordSpan records, io::ColumnBuffer* columns)) {
  if (names.list.size() != types.size())
    throw usage_error(
        fmt::format("to_table got {} names for elements with {} columns", names.list.size(), types.size()));
  table::Columns columns;
  for (std::size_t i = 0; i < types.size(); ++i)
    columns.push_back({.name = names.list[i], .numeric = types[i] != ColumnType::text, .type = types[i]});
  const NodePtr batches = narrow_node(
      node, "to_table", false, [fill, width = types.size()](Node& self, int partition, Sink sink) {
        const table::ResultOrigin origin(fmt::format("partition {} of a dataset", partition));
        std::vector<io::ColumnBuffer> buffers(width);
        std::vector<io::Column> views(width);
        self.parent().compute(partition, [&](RecordSpan records) {
          for (io::ColumnBuffer& buffer : buffers) buffer.clear();
          fill(records, buffers.data());
          for (std::size_t i = 0; i < width; ++i) {
            for (std::size_t row = 0; (buffers[i].present & bit(io::Kind::text)) != 0 && row < records.size;
                 ++row) {
              if (buffers[i].kinds[row] == io::Kind::text && buffers[i].texts[row].empty())
                buffers[i].set_missing(row);
            }
            views[i] = buffers[i].view();
          }
          table::emit_batch(sink, {records.size, views, origin});
        });
      });
  batches->define(std::nullopt);  // A checkpoint cannot see what the dataset's functions do.
  return Query{node->session()}.then(table::scan_batches(batches, std::move(columns)), "to_table",
                                     hash_key(names.list));
}

Table Table::let(const std::string& name, const std::string& expression) const {
  const bool plain =
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string::npos &&
      name != "and" && name != "or" && name != "not" && name != "in" && !name.empty();
  return let((plain ? name : table::expression::back_quoted(name)) + "=" + expression);
}

Table Table::let(const std::string& definition) const {
  return query_->then(
      table::with_let(query_->binder, table::expression::parse_let(detail::setting("let"), definition)),
      "let", hash_key(definition), query_->groups);
}

Table Table::where(const std::string& condition) const {
  return query_->then(table::with_filter(query_->binder, table::expression::parse_expression(
                                                             detail::setting("where"), condition)),
                      "where", hash_key(condition), after_filter(query_->groups));
}

Table Table::select(const Strings& columns) const {
  return query_->then(table::selection(query_->binder, columns.list), "select", hash_key(columns.list),
                      query_->groups);
}

Table Table::group_by(const Strings& keys, const Strings& aggregates, const GroupOptions& options) const {
  return query_->then(table::grouping(query_->binder, keys.list, aggregates.list, options), "group_by",
                      hash_of(keys, aggregates, options), Groups::all);
}

Table Table::transform(const Strings& keys, const Strings& aggregates, const GroupOptions& options) const {
  return query_->then(table::transformation(query_->binder, keys.list, aggregates.list, options), "transform",
                      hash_of(keys, aggregates, options), query_->groups);
}

Table Table::join(const Table& other, const JoinOptions& options) const {
  const Query& right = partner(*query_, other, "join");
  return query_->then(table::joining(query_->binder, right.binder, options), "join",
                      hash_key(std::tuple(right.identity, options.on.list, options.how, options.name)),
                      after_join(query_->groups, options.how));
}

Table Table::order_by(const Strings& columns) const {
  return query_->then(table::ordering(query_->binder, columns.list), "order_by", hash_key(columns.list),
                      query_->groups);
}

Table Table::limit(std::uint64_t rows) const {
  return query_->then(table::limiting(query_->binder, rows), "limit", rows, after_filter(query_->groups));
}

Table Table::union_with(const Table& other) const {
  const Query& second = partner(*query_, other, "union_with");
  return query_->then(table::union_of(query_->binder, second.binder), "union_with", second.identity);
}

Table Table::stats(const StatsOptions& options) const {
  return query_->then(
      table::statistics(query_->binder, options), "stats",
      hash_key(std::tuple(options.columns.list, options.ignore.list, options.corr, options.depth)));
}

Table Table::logreg(const LogregOptions& options) const {
  return query_->then(
      table::regression(query_->binder, options), "logreg",
      hash_key(std::tuple(hash_of_model(options), options.label, options.positive, options.l2)));
}

Table Table::kmeans(const KmeansOptions& options, const std::optional<Table>& init) const {
  return query_->then(
      table::clustering(query_->binder, options, init ? partner(*query_, *init, "kmeans").binder : nullptr),
      "kmeans",
      hash_key(std::tuple(hash_of_model(options), options.clusters, options.seed,
                          init ? init->query_->identity : 0)));
}

Table Table::map_batches(BatchMapper mapper, const std::vector<NamedArray>& columns,
                         const BatchOptions& options) const {
  const std::uint64_t shape = table::hash_of_names(columns);
  return query_->then(table::mapping(query_->binder, std::move(mapper), columns, options), "map_batches",
                      shape);
}

Table Table::cache() const {
  return query_->then(table::caching(query_->binder), "cache", 0, query_->groups);
}

}  // namespace fanin
