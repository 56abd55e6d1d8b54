// Random expressions on random tables, against an evaluation of one row at a time that shares no code with
// the batch kernels.

#include <cmath>
#include <functional>
#include <limits>
#include <random>

#include "memory_table.hpp"
#include "support/support.hpp"

namespace fanin::testing {
namespace {

using io::Int128;
using Row = std::map<std::string, Value>;

/// The row stops the job.
struct Stop {};

struct Expression {
  std::string text;
  std::function<Value(const Row&)> evaluate;
};

bool absent(const Value& value) { return value.index() == 0; }
bool whole(const Value& value) { return value.index() == 1 || value.index() == 2; }
Int128 wide(const Value& value) { return value.index() == 1 ? std::get<1>(value) : std::get<2>(value); }
double real(const Value& value) {
  return whole(value) ? static_cast<double>(wide(value)) : std::get<double>(value);
}
Value from_real(double value) { return std::isnan(value) ? Value() : value; }
Value from_bool(bool value) { return std::int64_t{value}; }
bool is_true(const Value& value) { return !absent(value) && real(value) != 0; }

std::partial_ordering compare(const Value& a, const Value& b) {
  if (whole(a) && whole(b)) return wide(a) <=> wide(b);
  if (real(a) != real(b) || whole(a) == whole(b)) return real(a) <=> real(b);
  // They tie only after rounding, so the double is a whole number.
  const auto exact = [](const Value& value) {
    return whole(value) ? wide(value) : static_cast<Int128>(real(value));
  };
  return exact(a) <=> exact(b);
}

Value calculate(char operation, const Value& a, const Value& b) {
  if (whole(a) && whole(b) && operation != '/') {
    const Int128 x = wide(a);
    const Int128 y = wide(b);
    if (operation == '%') return y == 0 ? Value() : Value(x % y + (x % y != 0 && (x < 0) != (y < 0) ? y : 0));
    Int128 result = 0;
    if (operation == '+'   ? __builtin_add_overflow(x, y, &result)
        : operation == '-' ? __builtin_sub_overflow(x, y, &result)
                           : __builtin_mul_overflow(x, y, &result)) {
      throw Stop();
    }
    return result;
  }
  const double x = real(a);
  const double y = real(b);
  switch (operation) {
    case '+': return from_real(x + y);
    case '-': return from_real(x - y);
    case '*': return from_real(x * y);
    case '/': return from_real(x / y);
    default: {
      const double rest = std::fmod(x, y);
      return from_real(rest == 0 ? std::copysign(0, y)
                                 : rest + (std::signbit(rest) != std::signbit(y) ? y : 0));
    }
  }
}

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t limit) { return random_() % limit; }

  Value cell(std::size_t kind) {
    constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const std::array<Value, 9> rare{most, -most - 1, (1L << 53) + 1, 0x1p53, 0x1p63, Int128{most} * 3,
                                    -0.0, infinity,  1e300};
    switch (kind) {
      case 0: return static_cast<std::int64_t>(below(21)) - 10;
      case 1: return static_cast<double>(below(161)) / 8 - 10;
      case 2: return {};
      case 3: return rare[below(rare.size())];
      default: return below(20) == 0 ? Value("word") : cell(0);
    }
  }

  /// Stretches of one kind and of mixed kinds, so that batches take every path.
  std::vector<Value> column(std::size_t rows, std::size_t kinds) {
    std::vector<Value> cells;
    while (cells.size() < rows) {
      const std::size_t first = below(3) == 0 ? below(kinds) : below(2);
      const std::size_t second = below(2) == 0 ? first : below(kinds);
      for (std::size_t run = below(rows) + 1; run > 0 && cells.size() < rows; --run)
        cells.push_back(cell(below(4) == 0 ? second : first));
    }
    return cells;
  }

  Expression expression(int depth) {
    if (depth == 0 || below(6) == 0) return leaf();
    const Expression a = expression(depth - 1);
    const std::size_t shape = below(13);
    if (shape < 2) return unary(a);
    if (shape == 10) return membership(a);
    if (shape == 11) return periodic(a);
    const Expression b = expression(depth - 1);
    if (shape < 6) {
      const char operation = "+-*/%"[below(5)];
      return strict("(" + a.text + operation + b.text + ")", a, b, std::bind_front(calculate, operation));
    }
    if (shape < 8) return comparison(a, b);
    if (shape == 12) return extreme(a, b);
    if (shape == 8) return connective(a, b);
    const Expression c = expression(depth - 1);
    return {"if(" + a.text + "," + b.text + ",+" + c.text + ")", [=](const Row& row) {
              const Value condition = a.evaluate(row);
              return absent(condition) ? condition : (is_true(condition) ? b : c).evaluate(row);
            }};
  }

  std::vector<Expression> lets;

 private:
  Expression leaf() {
    if (below(4) == 0) {
      const Value value = cell(below(2));
      return {"(" + cell_text(value) + ")", [value](const Row&) { return value; }};
    }
    if (!lets.empty() && below(3) == 0) {
      const std::size_t let = below(lets.size());
      return {"let" + std::to_string(let), lets[let].evaluate};
    }
    const std::string name(1, "abcd"[below(4)]);
    return {name, [name](const Row& row) {
              if (std::holds_alternative<std::string_view>(row.at(name))) throw Stop();
              return row.at(name);
            }};
  }

  /// Missing if either operand is.
  static Expression strict(std::string text, const Expression& a, const Expression& b,
                           const std::function<Value(const Value&, const Value&)>& combine) {
    return {std::move(text), [=](const Row& row) {
              const Value x = a.evaluate(row);
              const Value y = b.evaluate(row);
              return absent(x) || absent(y) ? Value() : combine(x, y);
            }};
  }

  Expression unary(const Expression& a) {
    using Unary = std::tuple<const char*, const char*, Value (*)(const Value&)>;
    static const Unary functions[] = {
        {"(-", ")", [](const Value& x) { return calculate('*', x, -1L); }},
        {"(", "^2)", [](const Value& x) { return calculate('*', x, x); }},
        {"(", "^3)",
         [](const Value& x) {
           return whole(x) ? calculate('*', calculate('*', x, x), x) : std::pow(real(x), 3);
         }},
        {"(not ", ")", [](const Value& x) { return from_bool(!is_true(x)); }},
        {"sqrt(", ")", [](const Value& x) { return from_real(std::sqrt(real(x))); }},
        {"log(", ")", [](const Value& x) { return from_real(std::log(real(x))); }},
        {"abs(", ")", [](const Value& x) { return calculate('*', x, std::signbit(real(x)) ? -1L : 1L); }},
        {"floor(", ")",
         [](const Value& x) -> Value {
           if (whole(x)) return x;
           const double result = std::floor(real(x));
           return result >= -0x1p63 && result < 0x1p63 ? Value(static_cast<std::int64_t>(result)) : result;
         }},
    };
    const auto& [before, after, function] = functions[below(std::size(functions))];
    return {before + a.text + after, [a, function = function](const Row& row) {
              const Value x = a.evaluate(row);
              return absent(x) ? x : function(x);
            }};
  }

  Expression comparison(const Expression& a, const Expression& b) {
    static const std::pair<const char*, bool (*)(std::partial_ordering)> relations[] = {
        {"==", std::is_eq},   {"!=", std::is_neq}, {"<", std::is_lt},
        {"<=", std::is_lteq}, {">", std::is_gt},   {">=", std::is_gteq}};
    const auto& [symbol, test] = relations[below(std::size(relations))];
    // The sign makes it a comparison of numbers even between two bare columns.
    return strict("(+" + a.text + symbol + b.text + ")", a, b,
                  [test = test](const Value& x, const Value& y) { return from_bool(test(compare(x, y))); });
  }

  Expression extreme(const Expression& a, const Expression& b) {
    const bool least = below(2) == 0;
    return strict((least ? "min(+" : "max(+") + a.text + "," + b.text + ")", a, b,
                  [least](const Value& x, const Value& y) {
                    return std::is_gt(least ? compare(x, y) : compare(y, x)) ? y : x;
                  });
  }

  Expression membership(const Expression& a) {
    std::vector<Value> members(1 + below(20));
    std::string list;
    for (Value& member : members) {
      member = below(10) == 0 ? Value((1L << 53) + 1) : cell(below(2));
      list += (list.empty() ? "" : ",") + cell_text(member) + (below(10) == 0 ? "*1" : "");
    }
    const bool negated = below(2) == 0;
    return {"(+" + a.text + (negated ? " not in (" : " in (") + list + "))", [=](const Row& row) {
              const Value x = a.evaluate(row);
              if (absent(x)) return x;
              return from_bool(negated != std::ranges::any_of(members, [&](const Value& member) {
                                 return std::is_eq(compare(x, member));
                               }));
            }};
  }

  Expression periodic(const Expression& a) {
    const Value period = below(2) == 0 ? Value(static_cast<std::int64_t>(1 + below(8)))
                                       : Value(static_cast<double>(1 + below(40)) / 4);
    // Adding 0 gives every zero the same sign.
    return {"(periodic(" + a.text + "," + cell_text(period) + ")+0)", [=](const Row& row) -> Value {
              const Value x = a.evaluate(row);
              if (absent(x)) return x;
              Value rest = whole(x) && whole(period) ? Value(wide(x) % wide(period))
                                                     : from_real(std::fmod(real(x), real(period)));
              if (absent(rest)) return rest;
              if (2 * real(rest) >= real(period)) rest = calculate('-', rest, period);
              if (2 * real(rest) < -real(period)) rest = calculate('+', rest, period);
              return calculate('+', rest, 0L);
            }};
  }

  Expression connective(const Expression& a, const Expression& b) {
    if (below(2) == 0) {
      return {"(" + a.text + " or " + b.text + ")", [=](const Row& row) {
                const Value x = a.evaluate(row);
                if (is_true(x)) return from_bool(true);
                const Value y = b.evaluate(row);
                return is_true(y) ? from_bool(true) : absent(x) || absent(y) ? Value() : from_bool(false);
              }};
    }
    return {"(" + a.text + " and " + b.text + ")", [=](const Row& row) {
              const Value x = a.evaluate(row);
              if (!absent(x) && !is_true(x)) return from_bool(false);
              Value y;
              try {
                y = b.evaluate(row);
              } catch (Stop) {
                if (!absent(x)) throw;
              }
              if (!absent(y) && !is_true(y)) return from_bool(false);
              return absent(x) || absent(y) ? Value() : from_bool(true);
            }};
  }

  std::mt19937 random_;
};

TEST(Property, BatchesAgreeWithOneRowAtATime) {
  int stopped = 0;
  int answered = 0;
  for (unsigned seed = 0; seed < 1500; ++seed) {
    Generator generator(seed);
    const std::size_t rows = seed % 100 == 0 ? 2100 : 60;
    MemoryFile file;
    for (const char* name : {"a", "b", "c"}) file.columns[name] = generator.column(rows, 4);
    file.columns["d"] = generator.column(rows, 5);

    Expressions derivation;
    std::vector<Expression> wheres(generator.below(3));
    for (int i = 0; i < 3; ++i) {
      generator.lets.push_back(generator.expression(3));
      derivation.lets.push_back("let" + std::to_string(i) + "=+" + generator.lets.back().text);
    }
    for (Expression& where : wheres) {
      where = generator.expression(2);
      derivation.wheres.push_back(where.text);
    }
    SCOPED_TRACE(::testing::PrintToString(std::tuple(seed, derivation.lets, derivation.wheres)));

    std::string expected;
    std::vector<std::string> stops;
    for (std::size_t i = 0; i < rows; ++i) {
      Row row;
      for (const auto& [name, cells] : file.columns) row[name] = cells[i];
      try {
        if (!std::ranges::all_of(wheres,
                                 [&](const Expression& where) { return is_true(where.evaluate(row)); }))
          continue;
        expected += (expected.empty() ? "" : " ") + cell_text(generator.lets[1].evaluate(row)) + "," +
                    cell_text(generator.lets[2].evaluate(row));
      } catch (Stop) {
        stops.push_back("t, row " + std::to_string(i) + ",");
      }
    }

    std::string got;
    const std::string error = error_of([&] {
      got = derived_rows({file}, derivation, {{"let1"}, {"let2"}},
                         rows > 100 ? io::batch_rows : 1 + generator.below(30));
    });
    if (stops.empty()) {
      ASSERT_EQ(error, "(no error)");
      ASSERT_EQ(got, expected);
      answered += static_cast<int>(!expected.empty());
    } else {
      stops.emplace_back("the reader refuses");
      ASSERT_TRUE(std::ranges::any_of(stops, [&](const std::string& place) {
        return error.starts_with(place);
      })) << error;
      ++stopped;
    }
  }
  EXPECT_GT(answered, 700);
  EXPECT_GT(stopped, 50);
}

}  // namespace
}  // namespace fanin::testing
