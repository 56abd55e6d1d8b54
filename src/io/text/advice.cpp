// What messages say of a cell that is not a number.
#include <fmt/format.h>

#include <algorithm>

#include "fanin/error.hpp"
#include "io/text/characters.hpp"
#include "io/text/number.hpp"

namespace fanin::io {
namespace {

using detail::setting;
using text::is_digit;

bool reads_as_number(std::string_view cell, char decimal_point) {
  return !std::holds_alternative<std::string_view>(parse_cell(cell, decimal_point));
}

/// Whether a cell is digits, perhaps with a sign, among marks such as commas and no-break spaces.
bool has_grouped_digits(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  return !cell.empty() && is_digit(cell.front()) && is_digit(cell.back()) &&
         cell.find_first_not_of("0123456789,.' \xC2\xA0\xE2\x80\xAF") == std::string_view::npos;
}

/// Full-width, Arabic, Persian or Devanagari digits, or fractions such as a half, in UTF-8.
bool has_other_digits(std::string_view cell) {
  for (const auto& [first, last] :
       std::initializer_list<std::pair<std::string_view, std::string_view>>{{"\uFF10", "\uFF19"},
                                                                            {"\u0660", "\u0669"},
                                                                            {"\u06F0", "\u06F9"},
                                                                            {"\u0966", "\u096F"},
                                                                            {"\u00BC", "\u00BE"}}) {
    for (std::size_t at = 0; at < cell.size(); ++at) {
      if (const std::string_view letter = cell.substr(at, first.size()); letter >= first && letter <= last)
        return true;
    }
  }
  return false;
}

bool has_digits_of_value(std::string_view cell) {
  // Spreadsheets and C libraries write failed results as #DIV/0! and 1.#QNAN.
  const bool is_failure = (cell.starts_with('#') && cell.ends_with('!')) || cell.find(".#") != cell.npos;
  return !is_failure && (std::ranges::any_of(cell, is_digit) || has_other_digits(cell));
}

bool is_truth_value(std::string_view cell) {
  return text::is_among(in_lower_case(cell), "true false yes no t f y n on off .true. .false.");
}

bool means_no_limit(std::string_view cell) {
  return text::is_among(in_lower_case(cell), "unlimited infinite partition_limit");
}

/// For a cell with digits. It holds a value, which calling it missing would lose.
std::string_view advice_on_value(std::string_view cell) {
  const auto has = [&](std::string_view part) { return cell.find(part) != std::string_view::npos; };
  const auto holds_only = [&](std::string_view bytes) {
    return cell.find_first_not_of(bytes) == std::string_view::npos;
  };
  if (has(":") && holds_only("0123456789:.,-")) return "for a duration, use the function seconds";
  if (is_digit(cell.front()) && std::ranges::count(cell, '-') + std::ranges::count(cell, '/') >= 2)
    return "for a date or a time, use a function such as epoch or year";
  const std::string_view unit = cell.substr(std::min(cell.find_first_not_of("0123456789., "), cell.size()));
  if (is_digit(cell.front()) && !unit.empty() && std::string_view("KMGTP").find(unit[0]) != unit.npos &&
      text::is_among(unit.substr(1), " B iB n c")) {
    return "for a size, use the function bytes";
  }
  if (cell.starts_with('<') || cell.starts_with('>')) return "it is a bound: choose a value for such cells";
  return "save the table with plain numbers, or take them out with the function extract";
}

}  // namespace

bool is_number_with_commas(std::string_view cell) {
  return cell.find(',') != std::string_view::npos && (has_grouped_digits(cell) || reads_as_number(cell, ','));
}

bool may_mean_missing(std::string_view cell) {
  return !has_digits_of_value(cell) && !is_truth_value(cell) && !means_no_limit(cell);
}

std::string why_not_a_number(std::string_view cell, char decimal_point) {
  const std::string shown = detail::in_quotes(cell);
  const auto with = [&](std::string_view advice) {
    return fmt::format("{} is not a number ({})", shown, advice);
  };
  if (reads_as_number(cell, decimal_point == '.' ? ',' : '.')) {
    return with(fmt::format("for decimal {} {}; thousands separators are not read",
                            decimal_point == '.' ? "commas, pass" : "points, leave out",
                            setting("decimal_comma", true)));
  }
  if (has_grouped_digits(cell)) {
    return std::ranges::all_of(cell.substr(1), is_digit)
               ? shown + " is a whole number beyond 128 bits (write it with an exponent)"
               : with("if it has thousands separators, save the table without them");
  }
  if (has_digits_of_value(cell)) return with(advice_on_value(cell));
  if (is_truth_value(cell))
    return with(fmt::format("to count such cells, compare the column with {}", shown));
  if (means_no_limit(cell)) return with("leave such rows out with " + setting("where"));
  const bool can_be_typed = cell.size() <= 20 && detail::printable(cell) == cell;
  return with("if it means missing, pass " + setting("missing", std::string(can_be_typed ? cell : "TEXT")));
}

}  // namespace fanin::io
