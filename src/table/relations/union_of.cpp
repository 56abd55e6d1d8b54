#include <fmt/format.h>

#include "fanin/detail/dataset/narrow.hpp"
#include "table/expression/rewriting.hpp"
#include "table/relations/operations.hpp"
#include "table/relations/projection.hpp"
#include "table/rows/batches.hpp"

namespace fanin::table {
namespace {

std::string calendar_of(const io::ColumnInfo& seconds) {
  return seconds.epoch_calendar.empty() ? "standard" : seconds.epoch_calendar;
}

/// A column that holds the values of both.
io::ColumnInfo common_column(const io::ColumnInfo& first, const io::ColumnInfo& second) {
  io::ColumnInfo column = first;
  column.numeric = first.numeric && second.numeric;
  column.has_words = first.has_words || second.has_words;
  column.key = first.key && second.key;
  column.sets_words_aside = first.sets_words_aside && second.sets_words_aside;
  column.integer_ids = first.integer_ids && second.integer_ids;
  // This is not a valid calendar name, so `from_epoch` rejects it.
  if (!same_calendar(first.epoch_calendar, second.epoch_calendar))
    column.epoch_calendar =
        fmt::format("{} in one table and {} in the other", calendar_of(first), calendar_of(second));
  if (first.bins != second.bins) column.bins.reset();
  if (first.date_calendar != second.date_calendar) column.date_calendar.clear();
  column.float16 = first.float16 && second.float16;
  if (first.dimensions != second.dimensions) column.dimensions.clear();
  if (holds_numbers(first.type) || holds_numbers(second.type) ||
      (first.format != second.format && column.numeric)) {
    if (first.type != second.type || first.type == ColumnType::cell) column.type = ColumnType::number;
    column.numeric = true;
  } else if (first.type != second.type) {
    column.type = ColumnType::text;
  }
  if (!holds_numbers(first.type)) column.units = second.units, column.calendar = second.calendar;
  return column;
}

class Union final : public Relation {
 public:
  Union(RelationPtr first, RelationPtr second) : inputs_{std::move(first), std::move(second)} {
    for (const io::ColumnInfo& column : inputs_[0]->columns()) {
      const io::ColumnInfo* other = find_column(inputs_[1]->columns(), column.name);
      if (column.visibility != io::Visibility::internal)
        columns_.push_back(other != nullptr ? common_column(column, *other) : column);
    }
    for (const io::ColumnInfo& column : listed_columns(inputs_[1]->columns())) {
      if (find_column(inputs_[0]->columns(), column.name) == nullptr) columns_.push_back(column);
    }
  }

  Stream open(const Demand& demand) override {
    demand.describe("union_with");
    for (const io::ColumnRequest& request : demand.requests) check(request);
    const Stream first = open_input(*inputs_[0], demand);
    const Stream second = open_input(*inputs_[1], demand);
    return {detail::union_node(first.node, second.node),
            first.bytes && second.bytes ? std::optional(*first.bytes + *second.bytes) : std::nullopt};
  }

  bool pushes_filters() const override { return true; }
  bool take_filter(const expression::Syntax& condition) override {
    for (const std::string& name : expression::column_names(condition)) {
      const io::ColumnInfo* first = find_column(inputs_[0]->columns(), name);
      const io::ColumnInfo* second = find_column(inputs_[1]->columns(), name);
      if (first == nullptr || second == nullptr || first->type != second->type ||
          first->units != second->units || first->format != second->format)
        return false;
    }
    for (RelationPtr& input : inputs_) add_filter(input, condition);
    return true;
  }

 private:
  void check(const io::ColumnRequest& request) const {
    const io::ColumnInfo* first = find_column(inputs_[0]->columns(), request.name);
    const io::ColumnInfo* second = find_column(inputs_[1]->columns(), request.name);
    const auto mismatch = [&](const std::string& how) {
      return detail::input_error(
          fmt::format("union_with: column {} {}", detail::in_quotes(request.name), how));
    };
    if (first == nullptr || second == nullptr)
      throw mismatch(fmt::format("is only in the {} table", first != nullptr ? "first" : "second"));
    if (holds_numbers(first->type) ? second->type == ColumnType::text
                                   : first->type == ColumnType::text && holds_numbers(second->type))
      throw mismatch("holds text in one table, and numbers in the other");
    const bool both_decoded = request.decoded_time && is_time(*first) && is_time(*second);
    const bool one_has_none =
        (first->units.empty() || second->units.empty()) && !is_time(*first) && !is_time(*second);
    if (first->units != second->units && !both_decoded && !one_has_none)
      throw mismatch(fmt::format("has the units {} and {}", detail::in_quotes(first->units),
                                 detail::in_quotes(second->units)));
    if (!same_calendar(first->calendar, second->calendar))
      throw mismatch(fmt::format("has the calendars {} and {}", detail::in_quotes(first->calendar),
                                 detail::in_quotes(second->calendar)));
  }

  Stream open_input(Relation& input, const Demand& demand) const {
    Requests requests = demand.requests;
    for (io::ColumnRequest& request : requests) {
      if (holds_numbers(find_column(columns_, request.name)->type) &&
          find_column(input.columns(), request.name)->type == ColumnType::cell)
        request.reading = io::Reading::number;
    }
    return input.open(demand.of_input(std::move(requests)));
  }

  std::array<RelationPtr, 2> inputs_;
};

}  // namespace

Binder union_of(Binder first, Binder second) {
  return [first = std::move(first), second = std::move(second)](const Names& hints) {
    RelationPtr bound = first(hints);
    return std::make_unique<Union>(std::move(bound), second(hints));
  };
}

}  // namespace fanin::table
