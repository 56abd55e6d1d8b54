#include "table/groupby/row_counts.hpp"

#include "table/groupby/result_columns.hpp"

namespace fanin::table {
namespace {

/// `reader_of(first, count)` is as `GroupField::reader`.
template <class ReaderOf>
void add_count_result(AggregateSet& aggregates, const std::string& name, ReaderOf reader_of) {
  aggregates.results.push_back({{name, io::Kind::integer},
                                [reader_of](std::size_t first, std::size_t count, io::ColumnBuffer& column) {
                                  fill_integers(column, count, reader_of(first, count),
                                                [](auto... /*row and count*/) { return false; });
                                }});
}

}  // namespace

void RowCounts::update(const GroupedBatch& rows) {
  turn_into_counts(rows.storage);
  const auto count = [](std::int64_t& total, std::size_t /*row*/) { ++total; };
  if (missing_in_ == no_input)
    return rows.has_one_group() ? add(0, rows.groups.size(), rows.storage)
                                : update_each(counts_, rows, count);
  const io::Column& column = rows.inputs[missing_in_];
  if (!rows.has_one_group()) return update_kind(io::Kind::missing, column, counts_, rows, count);
  add(0, count_of_kind(io::Kind::missing, column, rows.groups.size()), rows.storage);
}

void RowCounts::update_with(std::span<State* const> states, GroupedBatch rows, Lookahead& lookahead) {
  bool must_count = std::ranges::count(states, this) > 0;
  if (must_count) turn_into_counts(rows.storage);
  const bool sums_first = must_count && partial_sums_.start(rows);
  if (sums_first) {
    for (State* state : states) {
      if (state->is_sum()) state->update({rows.groups, rows.storage, rows.inputs, nullptr, &partial_sums_});
    }
    must_count = !partial_sums_.finish_batch(rows, lookahead);
  }
  // The field comes first, since adding it would move the rows under another state's loop.
  if (must_count) counts_.for_writing(rows.storage);
  GroupField<std::int64_t>* uncounted = must_count ? &counts_ : nullptr;
  rows.uncounted = &uncounted;
  for (State* state : states) {
    if (state != this && !(sums_first && state->is_sum())) state->update(rows);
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
  turn_into_counts(storage);
  partial_sums_.flush(storage);
}

void RowCounts::turn_into_counts(GroupStorage& storage) {
  if (std::exchange(form_, Form::counts) != Form::differences) return;
  std::int64_t* counts = counts_.array(storage);
  std::int64_t count = 0;
  for (std::size_t group = storage.size(); group-- > 0;) counts[group] = count += counts[group];
}

void RowCounts::merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) {
  turn_into_counts(rows.storage);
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
  turn_into_counts(storage);
  const auto same = static_cast<std::int64_t>(in.varint()) - 1;
  if (same < 0)
    counts_.import(groups, storage, in, [](std::int64_t& count, std::int64_t more, Group) { count += more; });
  if (same <= 0) return;
  const auto counts = counts_.for_writing(storage);
  for (const Group group : groups) counts[group] += same;
}

void add_row_count(AggregateSet& aggregates, const std::string& name) {
  add_count_result(aggregates, name, [&rows = aggregates.state<RowCounts>(no_input)](auto... groups) {
    return rows.reader(groups...);
  });
}

void add_value_count(AggregateSet& aggregates, const std::string& name, std::size_t input) {
  add_count_result(aggregates, name, [values = ValueCounts(aggregates, input)](auto... groups) {
    return values.reader(groups...);
  });
}

}  // namespace fanin::table
