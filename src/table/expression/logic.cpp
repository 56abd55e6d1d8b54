#include "table/expression/functions.hpp"

namespace fanin::table::expression {
namespace {

void set_truth(io::ColumnBuffer& out, std::size_t row, std::optional<bool> value) {
  if (value) {
    out.set_integer(row, *value);
  } else {
    out.set_missing(row);
  }
}

/// Three-valued `and` and `or`: an operand that equals `decisive` decides the result, even if the other is
/// missing.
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

std::vector<Function> logic_functions() {
  using enum Type;
  return {
      {"and", {number, number}, number, connect<false>, Guard::if_true},
      {"or", {number, number}, number, connect<true>, Guard::unless_true},
      {"not", {number}, number, negate_truth},
      {"if", {number, any, any}, any, choose, Guard::branches, Float32::kept},
      {"missing", {any}, number, test_missing},
  };
}

}  // namespace fanin::table::expression
