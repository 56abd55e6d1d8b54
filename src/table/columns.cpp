#include "table/columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/names.hpp"
#include "table/time/calendar.hpp"
#include "table/time/time_axis.hpp"

namespace fanin::table {

const io::ColumnInfo* find_column(const Columns& columns, const std::string& name) {
  const io::NameMatch match = io::match_name(columns, name, &io::ColumnInfo::name);
  return match.absent() ? nullptr : &columns[match.candidates.front()];
}

std::size_t position_of(const Columns& columns, const std::string& name) {
  const io::NameMatch match = io::match_name(columns, name, &io::ColumnInfo::name);
  if (match.absent()) throw no_column(columns, name);
  if (!match.ambiguous()) return *match.position();
  if (columns[match.candidates[0]].name == columns[match.candidates[1]].name) {
    throw detail::input_error(fmt::format(
        "two columns are named {} (if a join has brought one, give the joined table a prefix with {})",
        detail::in_quotes(name), detail::setting("name")));
  }
  throw detail::input_error(fmt::format("{} could be column {} or {}", detail::in_quotes(name),
                                        detail::in_quotes(columns[match.candidates[0]].name),
                                        detail::in_quotes(columns[match.candidates[1]].name)));
}

Error no_column(const Columns& columns, const std::string& name) {
  const Names names = names_of(listed_columns(columns));
  return detail::input_error(
      fmt::format("there is no column {}; there are {}", detail::in_quotes(name),
                  detail::listed(names.size(), [&](std::size_t i) { return detail::in_quotes(names[i]); })));
}

Names components_of(const Columns& columns, const std::string& name) {
  Names stems;
  Names components;
  for (const io::ColumnInfo& column : columns) {
    const std::size_t bracket = column.name.find('[', name.size());
    if (bracket != name.size() || !column.name.ends_with(']') ||
        column.visibility != io::Visibility::listed ||
        column.name.find_first_not_of("[]0123456789", bracket) != std::string::npos)
      continue;
    stems.push_back(column.name.substr(0, bracket));
    components.push_back(column.name);
  }
  const io::NameMatch match = io::match_name(stems, name);
  Names found;
  for (const std::size_t position : match.candidates) found.push_back(components[position]);
  // A listed column of that name takes precedence, unless it matches only by ignoring case and the components
  // match exactly.
  const io::ColumnInfo* whole = find_column(columns, name);
  const bool hidden = whole != nullptr && whole->visibility == io::Visibility::listed &&
                      (whole->name == name || !match.exact);
  return hidden ? Names() : found;
}

void put_column(Columns& columns, io::ColumnInfo column) {
  const auto old = std::ranges::find(columns, column.name, &io::ColumnInfo::name);
  if (old == columns.end()) return columns.push_back(std::move(column));
  const auto twins =
      std::remove_if(old + 1, columns.end(), [&](const auto& other) { return other.name == old->name; });
  columns.erase(twins, columns.end());
  *old = std::move(column);
}

std::string unused_name(const Columns& columns, std::string name) {
  while (std::ranges::count(columns, name, &io::ColumnInfo::name) > 0) name += ' ';
  return name;
}

Columns listed_columns(const Columns& columns) {
  Columns listed = columns;
  std::erase_if(listed,
                [](const io::ColumnInfo& column) { return column.visibility != io::Visibility::listed; });
  return listed;
}

Names names_of(const Columns& columns) {
  Names names(columns.size());
  std::ranges::transform(columns, names.begin(), &io::ColumnInfo::name);
  return names;
}

Names names_of(const Requests& requests) {
  Names names(requests.size());
  std::ranges::transform(requests, names.begin(), &io::ColumnRequest::name);
  return names;
}

Schema schema_of(const Columns& columns) {
  Schema schema;
  for (const io::ColumnInfo& column : listed_columns(columns))
    schema.push_back({column.name, column.type, column.units, column.calendar, column.dimensions});
  return schema;
}

std::string joined(const Names& names) { return fmt::format("{}", fmt::join(names, ", ")); }

bool holds_numbers(ColumnType type) { return type != ColumnType::cell && type != ColumnType::text; }

bool is_time(const io::ColumnInfo& column) {
  return holds_numbers(column.type) && io::in_lower_case(column.units).find(" since ") != std::string::npos;
}

bool is_best_decoded(const io::ColumnInfo& column) {
  if (!is_time(column) || column.dimensions.empty()) return false;
  try {
    const TimeAxis axis(column.units, column.calendar);
    const auto nanoseconds = [&](std::int64_t number) { return axis.epoch_ns(number, false).value_or(0); };
    return nanoseconds(1) - nanoseconds(0) >= second_ns;
  } catch (const Error&) {
    return false;
  }
}

bool same_calendar(const std::string& one, const std::string& other) {
  const auto calendar = [](const std::string& name) {
    return calendar_named(name.empty() ? "standard" : io::in_lower_case(name));
  };
  return one == other || (calendar(one) && calendar(one) == calendar(other));
}

bool sets_rows_aside(const Columns& columns, const io::ColumnRequest& request) {
  const io::ColumnInfo* column = find_column(columns, request.name);
  return request.reading == io::Reading::number && column != nullptr && column->sets_words_aside;
}

std::size_t add_request(Requests& requests, const io::ColumnRequest& request) {
  const auto known = std::ranges::find(requests, request);
  if (known != requests.end()) return known - requests.begin();
  requests.push_back(request);
  return requests.size() - 1;
}

std::optional<std::size_t> column_that_sets_rows(const Columns& columns, const Names& named,
                                                 const Names& needed) {
  // Every column of a text table has all rows. A plain HDF5 column counts as one dimension.
  const auto width = [&](const std::string& name) -> std::size_t {
    const io::ColumnInfo* column = find_column(columns, name);
    if (column == nullptr || column->type == ColumnType::cell) return 0;
    return std::max<std::size_t>(column->dimensions.size(), 1);
  };
  std::size_t widest = 0;
  for (const std::string& name : needed) widest = std::max({widest, width(name), std::size_t{1}});
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < named.size(); ++i) {
    if (width(named[i]) <= widest) continue;
    widest = width(named[i]);
    found = i;
  }
  return found;
}

}  // namespace fanin::table
