#include "table/expression/text_comparison.hpp"

#include <fmt/format.h>

#include "fanin/error.hpp"
#include "table/expression/functions.hpp"
#include "table/time/durations.hpp"
#include "table/time/fields.hpp"
#include "table/time/timestamps.hpp"

namespace fanin::table::expression {
namespace {

using Verdict = TextComparison::Verdict;

Verdict by_bytes(std::string_view left, std::string_view right) {
  return {Verdict::Kind::by_bytes, three_way(left.compare(right), 0)};
}
Verdict by_meaning(int order) { return {Verdict::Kind::by_meaning, order}; }
Verdict refused(std::string_view reason) { return {Verdict::Kind::refused, 0, reason}; }

bool is_amount(const std::optional<Quantity>& quantity) {
  return quantity && quantity->kind != Quantity::Kind::no_time;
}

bool starts_with_year(std::string_view text) {
  return TimeFields(text).digits() == 4 && text.substr(4).starts_with('-');
}

/// Next to 08:00:00 or 8:00 AM, 09:30 is ambiguous: hours and minutes, or Slurm's minutes and seconds.
bool may_be_hours_and_minutes(std::string_view text, std::string_view other) {
  return text.size() <= 5 && text.find(':') != std::string_view::npos &&
         TimeFields(text).number(1, 3) <= 24 &&
         (std::ranges::count(other, ':') == 2 || io::lower_case(other.back()) == 'm');
}

Verdict order_of_durations(std::string_view left, Int128 left_key, std::string_view right, Int128 right_key) {
  const int order = three_way(left_key, right_key);
  const int as_clocks = three_way(left_key * (may_be_hours_and_minutes(left, right) ? 60 : 1),
                                  right_key * (may_be_hours_and_minutes(right, left) ? 60 : 1));
  if (order == as_clocks) return by_meaning(order);
  return refused(
      "two fields may be hours and minutes, or minutes and seconds (write all three, or compare seconds() of "
      "both, which takes them for minutes and seconds)");
}

std::string_view why_no_order(Quantity::Kind kind) {
  const auto reason = [](Quantity::Kind of) {
    return fmt::format(
        "only one is {} (compare {}() of it with a number, or if the other means missing, pass it to {})",
        noun_for(of), function_for(of), detail::setting("missing"));
  };
  using enum Quantity::Kind;
  static const std::array reasons{reason(size), reason(duration), reason(time)};
  return reasons[kind == size ? 0 : kind == duration ? 1 : 2];
}

}  // namespace

TextComparison::TextComparison(const Call& call) : call_(call), format_(call.origin.cell_format()) {
  for (std::size_t i = 0; i < uniform_.size(); ++i) {
    if (!call.arguments[i]->literal || !call.arguments[i]->uniform) continue;
    Side& side = uniform_[i].emplace(read(i, 0));
    side.uniform = true;
    // A literal always uses a decimal point, even if the table uses commas.
    if (!side.quantity && !side.text.empty()) side.quantity = read_quantity(side.text);
    has_uniform_word_ |=
        call.in(i).all(Kind::text) && !is_amount(side.quantity) && !TimeFields(side.text).at_digit();
  }
}

TextComparison::Side TextComparison::read(std::size_t argument, std::size_t row) const {
  const io::Column& column = call_.in(argument);
  if (column.kind(row) != Kind::text) return {column[row]};
  const std::string_view text = column.texts[row];
  return {text, text, read_quantity(text, format_.decimal_point)};
}

Verdict TextComparison::operator()(std::size_t row) const {
  const bool both_text = call_.in(0).kind(row) == Kind::text && call_.in(1).kind(row) == Kind::text;
  if (has_uniform_word_ && both_text) return by_bytes(call_.in(0).texts[row], call_.in(1).texts[row]);
  return of_sides(uniform_[0] ? *uniform_[0] : read(0, row), uniform_[1] ? *uniform_[1] : read(1, row));
}

Verdict TextComparison::of_sides(const Side& left, const Side& right) const {
  for (const Side* side : {&left, &right}) {
    if (side->quantity && side->quantity->kind == Quantity::Kind::unclear_time)
      return refused(why_unclear(side->text));
  }
  if (is_amount(left.quantity) && (!is_amount(right.quantity) || left.text != "UNLIMITED"))
    return beside(left, right);
  if (is_amount(right.quantity)) {
    Verdict verdict = beside(right, left);
    verdict.order = -verdict.order;
    return verdict;
  }
  if (left.value.index() != right.value.index()) {
    static const std::string reason = "a number and text have no order (use text() on both, or " +
                                      detail::setting("missing") + " for the text)";
    return refused(reason);
  }
  // For example, a pending job's start and end, or its start and a year.
  const auto stands_for_time = [](const Side& side) {
    return side.quantity || (side.uniform && side.text.size() == 4 && TimeFields(side.text).digits() == 4);
  };
  if ((left.quantity || right.quantity) && stands_for_time(left) && stands_for_time(right))
    return {Verdict::Kind::missing};
  return by_bytes(left.text, right.text);
}

Verdict TextComparison::beside(const Side& known, const Side& other) const {
  const auto [kind, key, sorts_as_text] = *known.quantity;
  if (const std::optional<Int128> other_key = key_as(kind, other)) {
    if (kind == Quantity::Kind::duration) return order_of_durations(known.text, key, other.text, *other_key);
    return by_meaning(three_way(key, *other_key));
  }
  if (!std::holds_alternative<std::string_view>(other.value)) return refused(why_no_order(kind));
  if (means_no_amount(other.value, call_.origin)) return {Verdict::Kind::missing};
  // A prefix of a time, such as 2026-01-3.
  if (sorts_as_text && starts_with_year(other.text))
    return by_meaning(by_bytes(known.text, other.text).order);
  // A column of names may hold a 3M.
  if (kind == Quantity::Kind::size && !known.uniform && !other.quantity)
    return by_bytes(known.text, other.text);
  return refused(why_no_order(kind));
}

/// When the other side is a quantity, this also accepts forms that are ambiguous alone: 0, 2-12, 20260131 and
/// 2026.
std::optional<Int128> TextComparison::key_as(Quantity::Kind kind, const Side& side) const {
  if (side.quantity) return side.quantity->kind == kind ? std::optional(side.quantity->key) : std::nullopt;
  if (kind == Quantity::Kind::duration) return parse_duration(side.text);
  if (kind == Quantity::Kind::size) {
    return side.text.empty() ? parse_size(as_text(side.value)) : parse_size(side.text, format_.decimal_point);
  }
  const std::string text = as_text(side.value);
  const std::optional<Timestamp> timestamp = parse_timestamp(side.text.size() == 4 ? text + "-01" : text);
  return timestamp ? std::optional(key_of_time(timestamp->epoch_ns())) : std::nullopt;
}

}  // namespace fanin::table::expression
