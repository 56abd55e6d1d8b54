#include "table/expression/float16.hpp"

#include <cmath>

namespace fanin::table::expression {

Value nearest_float16(const Value& value) {
  constexpr int fraction_bits = 10;
  constexpr int least_exponent = -14;
  constexpr double greatest = 65504;
  const double real = as_real(value);
  if (!std::isnormal(real)) return value;
  const double step = std::ldexp(1, std::max(std::ilogb(real), least_exponent) - fraction_bits);
  const double rounded = std::nearbyint(real / step) * step;
  return rounded == real || rounded == 0 || std::fabs(rounded) > greatest ? value : rounded;
}

Function float16_rounding() {
  return {
      "float16", {Type::number}, Type::number, [](const Call& call) {
        call.for_each_present([&](std::size_t row) { call.out.set(row, nearest_float16(call.in(0)[row])); });
      }};
}

}  // namespace fanin::table::expression
