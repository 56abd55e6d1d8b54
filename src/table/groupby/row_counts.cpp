#include "table/groupby/row_counts.hpp"

namespace fanin::table {
namespace {

template <class Counts>
void add_count_result(AggregateSet& aggregates, const std::string& name, Counts counts) {
  aggregates.add_result(name, io::Kind::integer,
                        [counts](io::ColumnBuffer& column, std::size_t row, std::size_t group) {
                          column.set_integer(row, counts(group));
                        });
}

}  // namespace

void RowCounts::update(const GroupedBatch& rows) {
  finish(rows.storage);
  const auto count = [](std::int64_t& total, std::size_t /*row*/) { ++total; };
  if (missing_in_ == no_input)
    return rows.has_one_group() ? add(0, rows.groups.size(), rows.storage)
                                : update_each(counts_, rows, count);
  const io::Column& column = rows.inputs[missing_in_];
  if (!rows.has_one_group()) return update_kind(io::Kind::missing, column, counts_, rows, count);
  add(0, count_of_kind(io::Kind::missing, column, rows.groups.size()), rows.storage);
}

void RowCounts::update_with(std::span<State* const> states, GroupedBatch rows) {
  GroupField<std::int64_t>* uncounted = nullptr;
  if (std::ranges::count(states, this) > 0) {
    finish(rows.storage);
    counts_.for_writing(rows.storage);  // A new field would move the rows under another state's loop.
    uncounted = &counts_;
  }
  rows.uncounted = &uncounted;
  for (State* state : states) {
    if (state != this) state->update(rows);
  }
  if (uncounted != nullptr) update({rows.groups, rows.storage, rows.inputs});
}

bool RowCounts::update_runs(const GroupedRuns& rows) {
  if (missing_in_ == no_input) return count_all_rows(rows), true;
  const io::Column& column = rows.inputs.columns[missing_in_];
  if (!column.may_hold(io::Kind::missing)) return true;
  const std::optional<Reals> values = Reals::of(column);
  if (!values || column.encoding != io::Encoding::flat) return false;
  rows.each([&](std::size_t row, std::size_t count, Group first) {
    rows.ascending ? add_each_missing(values->from(row), count, first, rows.storage)
                   : add(first, count_missing(values->from(row), count), rows.storage);
  });
  return true;
}

void RowCounts::count_all_rows(const GroupedRuns& rows) {
  if (form_ == Form::empty) form_ = rows.ascending ? Form::differences : Form::counts;
  const auto counts = counts_.for_writing(rows.storage);
  for (const GroupRun& run : rows.runs) {
    const Group first = rows.base + run.first;
    const Group groups = rows.ascending ? run.rows : 1;
    const std::int64_t each = rows.ascending ? run.lines : run.rows;
    if (form_ == Form::counts) {
      for (Group group = first; group < first + groups; ++group) counts[group] += each;
      continue;
    }
    counts[first + groups - 1] += each;
    if (first > 0) counts[first - 1] -= each;
  }
}

void RowCounts::add_each_missing(Reals values, std::size_t count, Group first, GroupStorage& storage) {
  if (values.may_miss) count_each_missing(values, count, counts_.array(storage) + first);
}

void RowCounts::finish(GroupStorage& storage) {
  if (std::exchange(form_, Form::counts) != Form::differences) return;
  std::int64_t* counts = counts_.array(storage);
  std::int64_t count = 0;
  for (std::size_t group = storage.size(); group-- > 0;) counts[group] = count += counts[group];
}

void RowCounts::merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) {
  finish(rows.storage);
  for (std::size_t row = 0; row < rows.groups.size(); ++row)
    add(rows.groups[row], encoded[row].varint(), rows.storage);
}

void RowCounts::export_groups(std::span<const Group> groups, detail::ByteBuffer& out) const {
  // A grid's cells mostly have equal counts.
  const std::optional<std::int64_t> same = counts_.common_value(groups);
  put_varint(out, same ? *same + 1 : 0);
  if (!same) counts_.export_to(groups, out);
}

void RowCounts::import_groups(std::span<const Group> groups, GroupStorage& storage, detail::ByteReader& in) {
  finish(storage);
  const auto same = static_cast<std::int64_t>(in.varint()) - 1;
  if (same < 0)
    counts_.import(groups, storage, in, [](std::int64_t& count, std::int64_t more, Group) { count += more; });
  if (same <= 0) return;
  const auto counts = counts_.for_writing(storage);
  for (const Group group : groups) counts[group] += same;
}

void add_row_count(AggregateSet& aggregates, const std::string& name) {
  add_count_result(aggregates, name, [&rows = aggregates.state<RowCounts>(no_input)](std::size_t group) {
    return rows[group];
  });
}

void add_value_count(AggregateSet& aggregates, const std::string& name, std::size_t input) {
  add_count_result(aggregates, name,
                   [values = ValueCounts(aggregates, input)](std::size_t group) { return values[group]; });
}

}  // namespace fanin::table
