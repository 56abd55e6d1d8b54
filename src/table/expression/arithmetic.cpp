#include <cmath>
#include <limits>
#include <numbers>

#include "table/expression/functions.hpp"
#include "table/expression/simd_kernels.hpp"

namespace fanin::table::expression {
namespace {

template <Arithmetic operation>
void in_vectors(const Call& call) {
  const Operand right = call.operand(call.arguments.size() - 1);
  call.finish_reals(simd_compute(operation, call.operand(0), right, call.out.numbers.data(), call.rows));
}

template <double (*function)(double, double)>
void of_two_reals(const Call& call) {
  const Number* left = call.reals(0);
  const Number* right = call.reals(1);
  call.for_each_present(
      [&](std::size_t row) { call.out.set_real(row, function(left[row].real, right[row].real)); });
}

// An operation that is exact on integers has two functions: `in_doubles`, and `whole`, which returns false on
// overflow.

template <Arithmetic operation>
struct Basic {
  static void in_doubles(const Call& call) { in_vectors<operation>(call); }
  template <class Whole>
  static bool whole(Whole a, Whole b, Whole& out) {
    if constexpr (operation == Arithmetic::add) return !__builtin_add_overflow(a, b, &out);
    if constexpr (operation == Arithmetic::subtract) return !__builtin_sub_overflow(a, b, &out);
    if constexpr (operation == Arithmetic::multiply) return !__builtin_mul_overflow(a, b, &out);
  }
  static bool stays_whole(Int128 /*right*/) { return true; }
};

struct Remainder {
  static void in_doubles(const Call& call) { of_two_reals<real>(call); }
  static double real(double a, double b) {
    // Wrapping around a periodic box needs at most one subtraction, which is exact and far faster than fmod.
    const double once = std::fabs(a) < std::fabs(b) ? a : a - std::copysign(b, a);
    const double remainder = std::fabs(a) / 2 < std::fabs(b) ? once : std::fmod(a, b);
    if (remainder == 0) return std::copysign(0.0, b);
    return (remainder < 0) != (b < 0) ? remainder + b : remainder;
  }
  template <class Whole>
  static bool whole(Whole a, Whole b, Whole& out) {
    out = floor_remainder(a, b);
    return true;
  }
  static bool stays_whole(Int128 right) { return right != 0; }
};

struct Power {
  static void in_doubles(const Call& call) { of_two_reals<real>(call); }
  static double real(double a, double b) { return std::pow(a, b); }
  template <class Whole>
  static bool whole(Whole base, Whole exponent, Whole& out) {
    out = 1;
    for (; exponent > 0; exponent /= 2) {
      if (exponent % 2 == 1 && __builtin_mul_overflow(out, base, &out)) return false;
      if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return false;
    }
    return true;
  }
  static bool stays_whole(Int128 right) { return right >= 0; }
};

/// Brings a difference into [-period/2, period/2), without rounding.
struct Periodic {
  static void in_doubles(const Call& call) {
    in_vectors<Arithmetic::wrap_once>(call);
    if (call.out.present == io::bit(Kind::real)) return;
    const Number* differences = call.reals(0);
    const Number* periods = call.reals(1);
    call.out.present = 0;
    call.for_each_present([&](std::size_t row) {
      const double period = periods[row].real;
      if (period <= 0) return call.fail(row, "the period must be above 0");
      if (call.out.kinds[row] == Kind::real) return call.out.set_real(row, call.out.numbers[row].real);
      const double rest = std::remainder(differences[row].real, period) + 0.0;
      call.out.set_real(row, 2 * rest == period ? -rest : rest);
    });
  }
  template <class Whole>
  static bool whole(Whole difference, Whole period, Whole& out) {
    out = floor_remainder(difference, period);
    if (out >= period - out) out -= period;
    return true;
  }
  static bool stays_whole(Int128 right) { return right > 0; }
};

template <class Operation>
bool all_in_64_bits(const Call& call) {
  if (!call.in(0).all(Kind::integer) || !call.in(1).all(Kind::integer)) return false;
  const Number* left = call.in(0).numbers;
  const Number* right = call.in(1).numbers;
  Number* out = call.out.numbers.data();
  for (std::size_t row = 0, rows = call.rows; row < rows; ++row) {
    const std::int64_t b = right[row].integer;
    if (!Operation::stays_whole(b) || !Operation::whole(left[row].integer, b, out[row].integer)) return false;
  }
  call.out.present = io::bit(Kind::integer);
  return true;
}

/// Computes all rows in doubles, then recomputes in integers the rows where both operands are integers.
template <class Operation>
void exactly(const Call& call) {
  if (all_in_64_bits<Operation>(call)) return;
  Operation::in_doubles(call);
  const io::Column left = call.in(0);
  const io::Column right = call.in(1);
  if ((left.present & whole_kinds) == 0 || (right.present & whole_kinds) == 0) return;

  if (call.out.present == io::bit(Kind::real)) std::fill_n(call.out.kinds.begin(), call.rows, Kind::real);
  unsigned present = 0;
  for (std::size_t row = 0; row < call.rows; ++row) {
    if (((io::bit(left.kind(row)) | io::bit(right.kind(row))) & ~whole_kinds) == 0) {
      const Int128 b = *as_whole(right[row]);
      if (Int128 result = 0; Operation::stays_whole(b)) {
        Operation::whole(*as_whole(left[row]), b, result) ? call.out.set_whole(row, result)
                                                          : call.fail(row, too_large);
      }
    }
    present |= io::bit(call.out.kinds[row]);
  }
  call.out.present = present;
}

/// Calls `function` once for each run of equal values, since a grid's coordinates come in long runs.
Kernel of_one_real(double (*function)(double)) {
  return [function](const Call& call) {
    const Number* in = call.reals(0);
    std::uint64_t last = std::bit_cast<std::uint64_t>(std::numeric_limits<double>::quiet_NaN());
    double result = std::numeric_limits<double>::quiet_NaN();
    bool nan = false;
    for (std::size_t row = 0; row < call.rows; ++row) {
      if (const auto bits = std::bit_cast<std::uint64_t>(in[row].real); bits != last) {
        last = bits;
        result = function(in[row].real);
      }
      call.out.numbers[row].real = result;
      nan |= std::isnan(result);
    }
    call.finish_reals(nan);
  };
}

Kernel rounding(double (*function)(double)) {
  return [function](const Call& call) {
    const io::Column in = call.in(0);
    call.for_each_present([&](std::size_t row) {
      if (in.kind(row) != Kind::real) return call.out.set(row, in[row]);
      set_rounded(call.out, row, function(in.numbers[row].real));
    });
  };
}

void absolute_value(const Call& call) {
  const io::Column in = call.in(0);
  if (in.all(Kind::real)) {
    const double* reals = &in.numbers->real;
    double* out = &call.out.numbers[0].real;
    const std::size_t rows = call.rows;
#pragma omp simd
    for (std::size_t row = 0; row < rows; ++row) out[row] = std::fabs(reals[row]);
    return call.finish_reals(false);
  }
  call.for_each_present([&](std::size_t row) {
    if (in.kind(row) == Kind::real) return call.out.set_real(row, std::fabs(in.numbers[row].real));
    Int128 value = *as_whole(in[row]);
    if (value < 0 && __builtin_sub_overflow(0, value, &value)) return call.fail(row, too_large);
    call.out.set_whole(row, value);
  });
}

void length_of(const Call& call) {
  Number* lengths = call.out.numbers.data();
  std::array<Number, io::batch_rows> earlier;
  const Number* left = call.reals(0);
  bool nan = false;
  for (std::size_t i = 1; i < call.arguments.size(); ++i) {
    if (i > 1) {
      std::copy_n(lengths, call.rows, earlier.begin());
      left = earlier.data();
    }
    const Number* right = call.reals(i);
    if (!simd_compute(Arithmetic::hypotenuse, {left, false}, {right, false}, lengths, call.rows)) continue;
    nan = true;
    for (std::size_t row = 0; row < call.rows; ++row) {
      // A missing argument makes the result missing, even if the other one is infinite.
      if (std::isnan(lengths[row].real) && !std::isunordered(left[row].real, right[row].real))
        lengths[row].real = std::hypot(left[row].real, right[row].real);
    }
  }
  call.finish_reals(nan);
}

void sign_of(const Call& call) {
  const Number* in = call.reals(0);
  call.for_each_present([&](std::size_t row) {
    call.out.set_integer(row, static_cast<int>(in[row].real > 0) - static_cast<int>(in[row].real < 0));
  });
}

}  // namespace

std::vector<Function> arithmetic_functions() {
  using enum Arithmetic;
  constexpr double degree = std::numbers::pi / 180;
  std::vector<Function> functions;
  const auto define = [&](std::string_view name, std::size_t parameters, Kernel kernel) {
    functions.push_back({name, std::vector(parameters, Type::number), Type::number, std::move(kernel)});
  };
  define("pi", 0, constant_kernel(std::numbers::pi));
  define("+", 2, exactly<Basic<add>>);
  define("-", 2, exactly<Basic<subtract>>);
  define("*", 2, exactly<Basic<multiply>>);
  define("/", 2, in_vectors<divide>);
  define("%", 2, exactly<Remainder>);
  define("^", 2, exactly<Power>);
  define("pow", 2, exactly<Power>);
  define("periodic", 2, exactly<Periodic>);
  define("sqrt", 1, in_vectors<square_root>);
  define("abs", 1, absolute_value);
  functions.back().float32 = Float32::kept;
  define("sign", 1, sign_of);
  define("atan2", 2, of_two_reals<::atan2>);
  define("hypot", 2, length_of);
  functions.back().variadic = true;

  using Named = std::pair<std::string_view, double (*)(double)>;
  for (const auto& [name, function] :
       {Named{"floor", ::floor}, {"ceil", ::ceil}, {"round", ::nearbyint}, {"trunc", ::trunc}}) {
    define(name, 1, rounding(function));
  }
  // clang-format off
  for (const auto& [name, function] : {
      Named{"exp", ::exp}, {"expm1", ::expm1}, {"cbrt", ::cbrt}, {"erf", ::erf},
      {"log", ::log}, {"ln", ::log}, {"log10", ::log10}, {"log2", ::log2}, {"log1p", ::log1p},
      {"sin", ::sin}, {"cos", ::cos}, {"tan", ::tan}, {"asin", ::asin}, {"acos", ::acos}, {"atan", ::atan},
      {"sinh", ::sinh}, {"cosh", ::cosh}, {"tanh", ::tanh},
      {"asinh", ::asinh}, {"acosh", ::acosh}, {"atanh", ::atanh},
      {"radians", [](double x) { return x * degree; }}, {"degrees", [](double x) { return x / degree; }}}) {
    define(name, 1, of_one_real(function));
  }
  // clang-format on
  return functions;
}

}  // namespace fanin::table::expression
