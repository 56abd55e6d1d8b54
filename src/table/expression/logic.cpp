#include <cmath>

#include "table/expression/functions.hpp"
#include "table/expression/simd_kernels.hpp"

namespace fanin::table::expression {
namespace {

template <class T>
int three_way(T left, T right) {
  return static_cast<int>(left > right) - static_cast<int>(left < right);
}

template <Relation relation>
void compare_cells(const Call& call) {
  const io::Column left = call.in(0);
  const io::Column right = call.in(1);
  const unsigned kinds = left.present | right.present;
  constexpr bool is_equality = relation == Relation::equal || relation == Relation::unequal;

  if ((kinds & number_kinds) == 0) {
    return call.for_each_present([&](std::size_t row) {
      const std::string_view a = left.texts[row];
      const std::string_view b = right.texts[row];
      call.out.set_integer(row, holds(relation, is_equality ? int{a != b} : three_way(a.compare(b), 0)));
    });
  }
  if ((kinds & io::bit(Kind::text)) == 0 && call.arguments[0]->reals_are_exact() &&
      call.arguments[1]->reals_are_exact()) {
    simd_compare(relation, call.operand(0), call.operand(1), call.out.numbers.data(), call.rows);
    call.out.present = io::bit(Kind::integer);
    if ((kinds & io::bit(Kind::missing)) == 0) return;
    return call.for_each_present([&](std::size_t row) { call.out.kinds[row] = Kind::integer; });
  }
  call.for_each_present([&](std::size_t row) {
    if ((left.kind(row) == Kind::text) == (right.kind(row) == Kind::text)) {
      call.out.set_integer(row, holds(relation, order_of(left[row], right[row])));
    } else if (is_equality) {
      call.out.set_integer(row, relation == Relation::unequal);
    } else {
      static const std::string reason = "a number and text have no order (use text() on both, or " +
                                        detail::setting("missing") + " for the text)";
      call.fail(row, reason);
    }
  });
}

void set_truth(io::ColumnBuffer& out, std::size_t row, std::optional<bool> value) {
  if (value) {
    out.set_integer(row, *value);
  } else {
    out.set_missing(row);
  }
}

/// One operand that is `decisive` settles the result, even if the other is missing.
template <bool decisive>
void connect(const Call& call) {
  const io::Column left = call.in(0);
  const io::Column right = call.in(1);
  if (left.all(Kind::integer) && right.all(Kind::integer)) {
    std::transform(left.numbers, left.numbers + call.rows, right.numbers, call.out.numbers.begin(),
                   [](Number a, Number b) {
                     const int trues = static_cast<int>(a.integer != 0) + static_cast<int>(b.integer != 0);
                     return Number{.integer = trues >= (decisive ? 1 : 2)};
                   });
    call.out.present = io::bit(Kind::integer);
    return;
  }
  for (std::size_t row = 0; row < call.rows; ++row) {
    const auto a = truth(left, row);
    const auto b = truth(right, row);
    set_truth(call.out, row, a == decisive || b == decisive ? decisive : a && b ? a : std::nullopt);
  }
}

void negate_truth(const Call& call) {
  const io::Column in = call.in(0);
  call.for_each_present([&](std::size_t row) { call.out.set_integer(row, truth(in, row) == false); });
}

void choose(const Call& call) {
  const io::Column condition = call.in(0);
  const std::array branches{call.in(2), call.in(1)};
  const auto is_plain = [](const io::Column& branch) {
    return branch.all(Kind::integer) || branch.all(Kind::real);
  };
  if (condition.all(Kind::integer) && std::ranges::all_of(branches, is_plain)) {
    const std::array kinds{branches[0].kind(0), branches[1].kind(0)};
    unsigned present = 0;
    for (std::size_t row = 0, rows = call.rows; row < rows; ++row) {
      const bool taken = condition.numbers[row].integer != 0;
      call.out.numbers[row] = branches[taken].numbers[row];
      call.out.kinds[row] = kinds[taken];
      present |= io::bit(kinds[taken]);
    }
    call.out.present = present;
    return;
  }
  for (std::size_t row = 0; row < call.rows; ++row) {
    const auto taken = truth(condition, row);
    call.out.set(row, taken ? branches[*taken][row] : Value());
  }
}

void test_missing(const Call& call) {
  const io::Column in = call.in(0);
  for (std::size_t row = 0; row < call.rows; ++row) {
    const Kind kind = in.kind(row);
    call.out.set_integer(row, kind == Kind::missing || (kind == Kind::text && in.texts[row].empty()));
  }
}

}  // namespace

int order_of(const Value& left, const Value& right) {
  if (const auto* text = std::get_if<std::string_view>(&left)) {
    return three_way(text->compare(std::get<std::string_view>(right)), 0);
  }
  const auto a = as_whole(left);
  const auto b = as_whole(right);
  if (a && b) return three_way(*a, *b);
  if (a) return io::order_of_whole_and_real(*a, as_real(right));
  if (b) return -io::order_of_whole_and_real(*b, as_real(left));
  return three_way(as_real(left), as_real(right));
}

std::vector<Function> logic_functions() {
  using enum Type;
  return {
      {"==", {any, any}, number, compare_cells<Relation::equal>},
      {"!=", {any, any}, number, compare_cells<Relation::unequal>},
      {"<", {any, any}, number, compare_cells<Relation::less>},
      {"<=", {any, any}, number, compare_cells<Relation::less_or_equal>},
      {">", {any, any}, number, compare_cells<Relation::greater>},
      {">=", {any, any}, number, compare_cells<Relation::greater_or_equal>},
      {"and", {number, number}, number, connect<false>, Guard::if_true},
      {"or", {number, number}, number, connect<true>, Guard::unless_true},
      {"not", {number}, number, negate_truth},
      {"if", {number, any, any}, any, choose, Guard::branches},
      {"missing", {any}, number, test_missing},
  };
}

}  // namespace fanin::table::expression
