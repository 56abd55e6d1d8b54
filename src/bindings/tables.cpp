// Sources, operations and actions.

#include "bindings/arrays.hpp"
#include "bindings/options.hpp"

namespace fanin::bindings {
namespace {

const Table& other_table(const fanin_table* other) { return given(other, "the other table").table; }

template <class Make>
fanin_status new_rows(const fanin_table* table, fanin_rows** result, Make make) {
  if (result != nullptr) *result = nullptr;
  return collective_call(table, [&] {
    fanin_rows*& handle = given(result, "the place for the result");
    handle = new fanin_rows(make());
  });
}

fanin_rows rows_of(const CollectedTable& rows) { return {SchemaTexts(rows.schema()), rows}; }

}  // namespace
}  // namespace fanin::bindings

using namespace fanin::bindings;

fanin_status fanin_read_table(fanin_context* context, fanin_list paths, fanin_list options,
                              fanin_table** table) {
  return new_table(context, table, [&] {
    std::optional<fanin::Table> files;
    run_watched(*context->job,
                [&] { files = context->job->context.read_table(strings_of(paths), read_options(options)); });
    return files.value();
  });
}

fanin_status fanin_from_arrays(fanin_context* context, const fanin_array* arrays, size_t count,
                               fanin_table** table) {
  return fanin_from_owned_arrays(context, arrays, count, nullptr, nullptr, table);
}

fanin_status fanin_from_owned_arrays(fanin_context* context, const fanin_array* arrays, size_t count,
                                     void (*release)(void*), void* owner, fanin_table** table) {
  std::unique_ptr<void, void (*)(void*)> taken(release != nullptr ? owner : nullptr, release);
  return new_table(context, table, [&] {
    return context->job->context.from_arrays(named_arrays(arrays, count), std::move(taken));
  });
}

fanin_status fanin_from_arrow(fanin_context* context, ArrowArrayStream* stream, fanin_table** table) {
  fanin::ArrowStream taken = stream != nullptr ? fanin::ArrowStream(stream) : fanin::ArrowStream();
  return new_table(context, table, [&] {
    given(stream, "the stream");
    return context->job->context.from_arrow(std::move(taken));
  });
}

void fanin_table_free(fanin_table* table) { delete table; }

fanin_status fanin_let(const fanin_table* table, const char* name, const char* expression,
                       fanin_table** result) {
  return new_table(table, result, [&] {
    const std::string text = given_text(expression, "the expression");
    return name != nullptr ? table->table.let(name, text) : table->table.let(text);
  });
}

fanin_status fanin_where(const fanin_table* table, const char* condition, fanin_table** result) {
  return new_table(table, result, [&] { return table->table.where(given_text(condition, "the condition")); });
}

fanin_status fanin_select(const fanin_table* table, fanin_list columns, fanin_table** result) {
  return new_table(table, result, [&] { return table->table.select(strings_of(columns)); });
}

fanin_status fanin_group_by(const fanin_table* table, fanin_list keys, fanin_list aggregates,
                            fanin_list options, fanin_table** result) {
  return new_table(table, result, [&] {
    return table->table.group_by(strings_of(keys), strings_of(aggregates), group_options(options));
  });
}

fanin_status fanin_transform(const fanin_table* table, fanin_list keys, fanin_list aggregates,
                             fanin_list options, fanin_table** result) {
  return new_table(table, result, [&] {
    return table->table.transform(strings_of(keys), strings_of(aggregates), group_options(options));
  });
}

fanin_status fanin_join(const fanin_table* table, const fanin_table* other, fanin_list options,
                        fanin_table** result) {
  return new_table(table, result,
                   [&] { return table->table.join(other_table(other), join_options(options)); });
}

fanin_status fanin_order_by(const fanin_table* table, fanin_list columns, fanin_table** result) {
  return new_table(table, result, [&] { return table->table.order_by(strings_of(columns)); });
}

fanin_status fanin_limit(const fanin_table* table, int64_t rows, fanin_table** result) {
  return new_table(table, result, [&] {
    if (rows < 0) throw wrong_call("a limit cannot be negative");
    return table->table.limit(rows);
  });
}

fanin_status fanin_union_with(const fanin_table* table, const fanin_table* other, fanin_table** result) {
  return new_table(table, result, [&] { return table->table.union_with(other_table(other)); });
}

fanin_status fanin_cache(const fanin_table* table, fanin_table** result) {
  return new_table(table, result, [&] { return table->table.cache(); });
}

fanin_status fanin_stats(const fanin_table* table, fanin_list options, fanin_table** result) {
  return new_table(table, result, [&] { return table->table.stats(stats_options(options)); });
}

fanin_status fanin_logreg(const fanin_table* table, fanin_list options, fanin_table** result) {
  return new_table(table, result, [&] { return table->table.logreg(logreg_options(options)); });
}

fanin_status fanin_kmeans(const fanin_table* table, const fanin_table* init, fanin_list options,
                          fanin_table** result) {
  return new_table(table, result, [&] {
    return table->table.kmeans(kmeans_options(options),
                               init != nullptr ? std::optional(init->table) : std::nullopt);
  });
}

fanin_status fanin_save(const fanin_table* table, const char* path, fanin_list options, int64_t* rows) {
  return collective_call(table, [&] {
    const std::uint64_t saved = table->table.save(given_text(path, "the path"), output_options(options));
    if (rows != nullptr) *rows = static_cast<int64_t>(saved);
  });
}

fanin_status fanin_count(const fanin_table* table, int64_t* rows) {
  return collective_call(table, [&] {
    int64_t& count = given(rows, "the place for the result");
    count = static_cast<int64_t>(table->table.count());
  });
}

fanin_status fanin_collect(const fanin_table* table, fanin_rows** rows) {
  return new_rows(table, rows, [&] { return rows_of(table->table.collect()); });
}

fanin_status fanin_collect_local(const fanin_table* table, fanin_rows** rows) {
  return new_rows(table, rows, [&] { return rows_of(table->table.collect_local()); });
}

fanin_status fanin_to_arrow(const fanin_table* table, fanin_list options, ArrowArrayStream* stream) {
  if (stream != nullptr) *stream = {};
  return collective_call(table, [&] {
    ArrowArrayStream& result = given(stream, "the place for the result");
    result = std::exchange(*table->table.to_arrow(arrow_options(options)).get(), {});
  });
}

fanin_status fanin_schema(const fanin_table* table, fanin_rows** columns) {
  return new_rows(table, columns, [&] {
    return fanin_rows{SchemaTexts(table->table.schema()), std::nullopt};
  });
}

fanin_status fanin_explain(const fanin_table* table, const char** plan) {
  return collective_call(table, [&] {
    thread_local std::string last_plan;
    const char*& text = given(plan, "the place for the result");
    last_plan = table->table.explain();
    text = last_plan.c_str();
  });
}
