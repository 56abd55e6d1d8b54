#include "table/relations/join_keys.hpp"

#include <fmt/format.h>

#include "io/encoding/column_store.hpp"
#include "io/letter_case.hpp"
#include "table/relations/operands.hpp"
#include "table/rows/readings.hpp"

namespace fanin::table {
namespace {

JoinKey compared(const std::string& name, const io::ColumnInfo& left, const io::ColumnInfo& right,
                 bool mixes_sides) {
  const auto mismatch = [&](const std::string& how) {
    return detail::input_error(fmt::format("the join's key {} {}", detail::in_quotes(name), how));
  };
  const bool without_words =
      left.type == ColumnType::cell && right.type == ColumnType::cell && !left.has_words && !right.has_words;
  const bool spelled_apart = without_words && left.format.decimal_point != right.format.decimal_point;
  const bool as_numbers = holds_numbers(left.type) || holds_numbers(right.type) || spelled_apart;
  if (as_numbers && (left.type == ColumnType::text || right.type == ColumnType::text))
    throw mismatch("is text on one side, and numbers on the other (number() or text() converts it)");
  const bool are_times = is_time(left) && is_time(right);
  if (are_times && !same_calendar(left.calendar, right.calendar))
    throw mismatch(fmt::format("has the calendars {} and {}", detail::in_quotes(left.calendar),
                               detail::in_quotes(right.calendar)));
  const bool decodes = are_times && (left.units != right.units ||
                                     (!mixes_sides && is_best_decoded(left) && is_best_decoded(right)));
  const auto request = [&](const io::ColumnInfo& column) {
    const bool may_hold_text = column.type == ColumnType::cell || column.type == ColumnType::number;
    return io::ColumnRequest{column.name,
                             as_numbers && may_hold_text ? io::Reading::number : io::Reading::key, decodes};
  };
  return {name,
          request(left),
          request(right),
          false,
          !decodes && (left.type == ColumnType::float32) != (right.type == ColumnType::float32),
          !as_numbers,
          without_words && !as_numbers};
}

struct KeyBuffers {
  io::ColumnBuffer plain;
  io::ColumnStore encoded;
};

io::Column converted_key(const io::Column& values, std::size_t rows, bool rounds, bool spells,
                         io::ColumnBuffer& buffer) {
  buffer.clear();
  for (std::size_t row = 0; row < rows; ++row) {
    if (spells && (bit(values.kind(row)) & io::number_kinds) != 0) {
      buffer.set_text(row, buffer.keep(io::as_text(values[row])));
    } else if (rounds && values.kind(row) == io::Kind::real) {
      buffer.set_real(row, static_cast<float>(values.real(row)));
    } else {
      buffer.set(row, values[row]);
    }
  }
  return buffer.view();
}

/// A column of cells may also hold numbers, such as the minimum of a column that contains words.
io::Column comparable(const JoinKey& key, const io::Column& values, const io::Batch& batch,
                      KeyBuffers& buffers) {
  const bool rounds = key.as_float32 && !values.float32 && values.may_hold(io::Kind::real);
  const bool spells = key.as_text && (values.present & io::number_kinds) != 0;
  if (!rounds && !spells) return values;
  const auto convert = [&](const io::Column& plain, std::size_t rows) {
    return converted_key(plain, rows, rounds, spells, buffers.plain);
  };
  return batch.is_plain() ? convert(values, batch.rows)
                          : buffers.encoded.changed(values, batch.entries(values), convert);
}

}  // namespace

void add_join_hints(const Names& on, Names& left, Names& right) {
  for (const std::string& list : on) {
    left.push_back(list);
    right.push_back(list);
    for (const std::string& item : split_list(list)) {
      const auto sides = split_at_equals(item).value_or(std::pair(item, item));
      add_hints(left, {sides.first});
      add_hints(right, {sides.second});
    }
  }
}

// Dimensions with coordinates count first, so that a variable ranks above a coordinate's bounds.
Names grid_of(const Columns& columns, const Names& hints) {
  Names grid;
  std::tuple<bool, std::size_t, std::size_t> best;
  for (const io::ColumnInfo& column : listed_columns(columns)) {
    const Names& dimensions = column.dimensions;
    const bool is_coordinate = dimensions == Names{column.name};
    const bool is_used = std::ranges::any_of(
        hints, [&](const std::string& hint) { return io::equal_ignoring_case(hint, column.name); });
    const auto coordinates = std::ranges::count_if(dimensions, [&](const std::string& name) {
      const io::ColumnInfo* coordinate = find_column(columns, name);
      return coordinate != nullptr && coordinate->visibility == io::Visibility::listed;
    });
    const decltype(best) score(is_used && !is_coordinate, coordinates, dimensions.size());
    if (dimensions.empty() || score <= best) continue;
    best = score;
    grid = dimensions;
  }
  return grid;
}

Names shared_dimensions(Names left, const Names& right) {
  const bool both_grids = !left.empty() && !right.empty();
  const std::string both =
      fmt::format("{} and {}", detail::printable(joined(left)), detail::printable(joined(right)));
  std::erase_if(left, [&](const std::string& name) { return std::ranges::count(right, name) == 0; });
  if (!left.empty()) return left;
  throw detail::usage_error(fmt::format(
      "{}: name the keys of the join with {}",
      both_grids ? "the grids share no dimension (they have " + both + ")" : "the tables are not both grids",
      detail::setting("on")));
}

std::vector<JoinKey> bind_join_keys(RelationPtr& left, RelationPtr& right, const Names& on,
                                    bool mixes_sides) {
  Operands left_operands(left, "on");
  Operands right_operands(right, "on");
  const auto on_both = [&](const std::string& text) {
    return left_operands.is_column(text) && right_operands.is_column(text);
  };
  std::vector<JoinKey> keys;
  for (const std::string& list : on) {
    for (const std::string& item : on_both(list) ? Names{list} : split_list(list)) {
      const auto [left_text, right_text] =
          (on_both(item) ? std::nullopt : split_at_equals(item)).value_or(std::pair(item, item));
      const bool merged = io::equal_ignoring_case(left_text, right_text) && on_both(left_text);
      const Names left_columns = left_operands.columns(left_text);
      const Names right_columns = right_operands.columns(right_text);
      if (left_columns.size() != right_columns.size())
        throw detail::usage_error(fmt::format(
            "the sides of the join's key {} differ in their number of components", detail::in_quotes(item)));
      for (std::size_t i = 0; i < left_columns.size(); ++i) {
        keys.push_back(compared(left_columns.size() > 1 ? left_columns[i] : left_text,
                                left->columns()[position_of(left->columns(), left_columns[i])],
                                right->columns()[position_of(right->columns(), right_columns[i])],
                                merged && mixes_sides));
        keys.back().merged = merged;
      }
    }
  }
  return keys;
}

detail::NodePtr with_comparable_keys(const detail::NodePtr& input, const std::vector<JoinKey>& keys,
                                     io::ColumnRequest JoinKey::*side, const Columns& columns) {
  std::vector<ColumnReading> readings;
  readings.reserve(keys.size());
  for (const JoinKey& key : keys)
    readings.emplace_back(columns[position_of(columns, (key.*side).name)],
                          key.has_markers ? io::Reading::any : io::Reading::key, ColumnReading::As::codes);
  return transformed(input, "convert keys",
                     [keys, readings = std::move(readings), buffers = std::vector<KeyBuffers>(keys.size()),
                      flatten = io::BatchFlattener(), converted = std::vector<io::Column>()](
                         const io::Batch& whole, VisitBatch visit) mutable {
                       plain_if_parsed(whole, readings, flatten, [&](const io::Batch& batch) {
                         converted.assign(batch.columns.begin(), batch.columns.end());
                         for (std::size_t i = 0; i < keys.size(); ++i)
                           converted[i] =
                               comparable(keys[i], readings[i].read(converted[i], batch), batch, buffers[i]);
                         visit(batch.with(converted));
                       });
                     });
}

}  // namespace fanin::table
