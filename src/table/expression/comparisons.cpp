#include "table/expression/functions.hpp"
#include "table/expression/simd_kernels.hpp"
#include "table/expression/text_comparison.hpp"

namespace fanin::table::expression {
namespace {

/// -1, 0 or 1, exactly.
int order_of_numbers(const Value& left, const Value& right) {
  const auto a = as_whole(left);
  const auto b = as_whole(right);
  if (a && b) return three_way(*a, *b);
  if (a) return io::order_of_whole_and_real(*a, as_real(right));
  if (b) return -io::order_of_whole_and_real(*b, as_real(left));
  return three_way(as_real(left), as_real(right));
}

/// Calls `set(row, order)` for each row whose arguments are comparable. It writes the other rows' results
/// itself.
template <class Set>
void for_each_order(const Call& call, bool words_have_order, Set set) {
  const io::Column left = call.in(0);
  const io::Column right = call.in(1);
  const TextComparison comparison(call);
  call.for_each_present([&](std::size_t row) {
    if (((left.present | right.present) & number_kinds) == 0) {
      const std::string_view a = left.texts[row];
      const std::string_view b = right.texts[row];
      if ((words_have_order && comparison.are_words(a, b)) || TextComparison::are_plain_times(a, b)) {
        return set(row, three_way(a.compare(b), 0));
      }
    } else if (left.kind(row) != Kind::text && right.kind(row) != Kind::text) {
      return set(row, order_of_numbers(left[row], right[row]));
    }
    using enum TextComparison::Verdict::Kind;
    const auto [kind, order, reason] = comparison(row);
    if (kind == by_meaning || (kind == by_bytes && words_have_order)) return set(row, order);
    if (kind == missing) return call.out.set_missing(row);
    call.fail(row, kind == refused ? reason : "these are not numbers, sizes, durations or times");
  });
}

template <Relation relation>
void compare_values(const Call& call) {
  const io::Column left = call.in(0);
  const io::Column right = call.in(1);
  const unsigned kinds = left.present | right.present;
  if ((kinds & io::bit(Kind::text)) == 0 && call.arguments[0]->reals_are_exact() &&
      call.arguments[1]->reals_are_exact()) {
    simd_compare(relation, call.operand(0), call.operand(1), call.out.numbers.data(), call.rows);
    call.out.present = io::bit(Kind::integer);
    if ((kinds & io::bit(Kind::missing)) == 0) return;
    return call.for_each_present([&](std::size_t row) { call.out.kinds[row] = Kind::integer; });
  }
  const auto set = [&](std::size_t row, int order) { call.out.set_integer(row, holds(relation, order)); };
  if constexpr (relation != Relation::equal && relation != Relation::unequal) {
    for_each_order(call, true, set);
  } else if ((kinds & number_kinds) == 0) {
    call.for_each_present([&](std::size_t row) { set(row, int{left.texts[row] != right.texts[row]}); });
  } else {
    call.for_each_present([&](std::size_t row) {
      const bool has_text = left.kind(row) == Kind::text || right.kind(row) == Kind::text;
      set(row, has_text ? int{left[row] != right[row]} : order_of_numbers(left[row], right[row]));
    });
  }
}

/// Returns the second argument if comparing the first with it gives `replaced`, and otherwise the first.
template <int replaced>
void replace_where(const Call& call) {
  const io::Column left = call.in(0);
  const io::Column right = call.in(1);
  if (left.all(Kind::real) && right.all(Kind::real)) {
    std::transform(
        left.numbers, left.numbers + call.rows, right.numbers, call.out.numbers.begin(),
        [](Number a, Number b) {
          return Number{.real = replaced > 0 ? std::min(a.real, b.real) : std::max(a.real, b.real)};
        });
    return call.finish_reals(false);
  }
  if (left.all(Kind::integer) && right.all(Kind::integer)) {
    std::transform(left.numbers, left.numbers + call.rows, right.numbers, call.out.numbers.begin(),
                   [](Number a, Number b) { return three_way(a.integer, b.integer) == replaced ? b : a; });
    call.out.present = io::bit(Kind::integer);
    return;
  }
  for_each_order(call, false, [&](std::size_t row, int order) {
    call.out.set(row, order == replaced ? right[row] : left[row]);
  });
}

}  // namespace

std::vector<Function> comparison_functions() {
  using enum Type;
  const auto relation = [](std::string_view name, Kernel kernel) {
    return Function{name, {any, any}, number, std::move(kernel), Guard::none, Float32::compared};
  };
  return {
      relation("==", compare_values<Relation::equal>),
      relation("!=", compare_values<Relation::unequal>),
      relation("<", compare_values<Relation::less>),
      relation("<=", compare_values<Relation::less_or_equal>),
      relation(">", compare_values<Relation::greater>),
      relation(">=", compare_values<Relation::greater_or_equal>),
      {"min", {any, any}, any, replace_where<1>, Guard::none, Float32::kept},
      {"max", {any, any}, any, replace_where<-1>, Guard::none, Float32::kept},
  };
}

}  // namespace fanin::table::expression
