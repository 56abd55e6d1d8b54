#include "table/expression/time_operands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/iso_times.hpp"
#include "table/numbers.hpp"
#include "table/time/timestamps.hpp"

namespace fanin::table::expression {
namespace {

bool is_one_of(const std::string& name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) != 0;
}

class TimeOperands {
 public:
  TimeOperands(Syntax& syntax, const Columns& columns) : syntax_(syntax), columns_(columns) {}

  void rewrite() {
    std::vector<std::size_t> new_places;
    for (Term& term : std::exchange(syntax_.terms, {})) {
      for (std::size_t& argument : term.arguments) argument = new_places[argument];
      if (term.form == Term::Form::call && term.arguments.size() > 1) adapt(term);
      new_places.push_back(syntax_.terms.size());
      syntax_.terms.push_back(std::move(term));
    }
  }

 private:
  const io::ColumnInfo* column_at(std::size_t place) const {
    const Term& term = syntax_.terms[place];
    const bool is_name = term.form == Term::Form::name || term.form == Term::Form::quoted_name;
    return is_name ? find_column(columns_, term.text) : nullptr;
  }

  void adapt(Term& call) {
    const bool compares = is_one_of(call.text, {"==", "!=", "<", "<=", ">", ">=", "in"});
    if (!compares && !is_one_of(call.text, {"-", "min", "max", "if"})) return;
    const std::span operands = std::span(call.arguments).subspan(call.text == "if" ? 1 : 0);
    const auto is_iso = [&](std::size_t place) {
      const io::ColumnInfo* column = column_at(place);
      return column != nullptr && io::IsoUnits::of(column->units, column->calendar);
    };
    const auto first = std::ranges::find_if(operands, is_iso);
    if (first == operands.end()) return;
    const io::ColumnInfo& time = *column_at(*first);

    const auto is_other_time = [&](std::size_t place) { return is_another_kind(place, time); };
    if (std::ranges::none_of(operands, is_other_time)) {
      for (const std::size_t place : operands) {
        if (compares) count_literal(syntax_.terms[place], *io::IsoUnits::of(time.units, time.calendar));
      }
      return;
    }
    if (!compares) throw syntax_.mistake(call.at, "these times have different units: take epoch() of each");
    for (std::size_t& place : operands) {
      syntax_.terms.push_back({Term::Form::call, "epoch", syntax_.terms[place].at, {place}});
      place = syntax_.terms.size() - 1;
    }
  }

  bool is_another_kind(std::size_t place, const io::ColumnInfo& time) const {
    if (const io::ColumnInfo* column = column_at(place)) {
      if (const auto units = io::IsoUnits::of(column->units, column->calendar))
        return units->step_ns != io::IsoUnits::of(time.units, time.calendar)->step_ns;
      return is_time(*column) || !column->numeric;
    }
    const Term& term = syntax_.terms[place];
    return term.form == Term::Form::call && is_one_of(term.text, {"date", "from_epoch", "dmy", "mdy", "ymd"});
  }

  void count_literal(Term& term, io::IsoUnits units) const {
    if (term.form != Term::Form::text || term.text.empty()) return;
    const std::optional<Timestamp> time =
        parse_timestamp(term.text.size() == 4 ? term.text + "-01" : term.text);
    if (!time)
      throw syntax_.mistake(term.at, "this is not a time, such as \"2026-01-31\" or \"2026-01-31T23:00:00\"");
    if (time->zone == Timestamp::Zone::unknown) throw syntax_.mistake(term.at, unknown_zone);
    const io::Int128 steps = divide_down(time->epoch_ns(), units.step_ns);
    term.form = Term::Form::number;
    // A time between two steps becomes any number between them, which compares the same way.
    term.text = steps * units.step_ns == time->epoch_ns()
                    ? fmt::format("{}", steps)
                    : fmt::format("{}", static_cast<double>(steps) + 0.5);
  }

  Syntax& syntax_;
  const Columns& columns_;
};

}  // namespace

Syntax with_comparable_times(Syntax syntax, const Columns& columns) {
  if (std::ranges::count(columns, io::iso_calendar, &io::ColumnInfo::calendar) != 0)
    TimeOperands(syntax, columns).rewrite();
  return syntax;
}

}  // namespace fanin::table::expression
