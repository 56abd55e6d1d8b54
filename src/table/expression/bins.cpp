#include "table/expression/bins.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "table/expression/float16.hpp"
#include "table/expression/functions.hpp"
#include "table/expression/simd_kernels.hpp"

namespace fanin::table::expression {

std::optional<Bins> Bins::of_width(std::string_view width) {
  double value = 0;
  std::from_chars(width.begin(), width.end(), value);
  if (value < 1e-300 || value > 1e300) return std::nullopt;

  const std::size_t mark = width.find_first_of("eE");
  std::string digits(width.substr(0, mark));
  long exponent = mark == std::string_view::npos ? 0 : std::stol(std::string(width.substr(mark + 1)));
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    exponent -= static_cast<long>(digits.size() - point);
  }
  for (; digits.back() == '0'; ++exponent) digits.pop_back();
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.size() > std::numeric_limits<std::int64_t>::digits10) return std::nullopt;
  return Bins(std::stoll(digits), static_cast<int>(exponent));
}

Bins::Bins(std::int64_t digits, int exponent) : digits_(digits), exponent_(exponent), width_(parse_edge(1)) {
  constexpr int exact_powers_of_ten = 22;
  if (std::abs(exponent) <= exact_powers_of_ten) {
    scale_ = 1;
    for (int i = 0; i < std::abs(exponent); ++i) scale_ *= 10;
  }
  if (exponent >= 0 && width_ < 0x1p62) whole_width_ = digits * static_cast<std::int64_t>(scale_);
}

double Bins::parse_edge(std::int64_t index) const {
  const std::string text = fmt::format("{}e{}", Int128{index} * digits_, exponent_);
  // `from_chars` leaves this unchanged if the edge overflows a double.
  double edge = std::copysign(std::numeric_limits<double>::infinity(), static_cast<double>(index));
  std::from_chars(text.data(), text.data() + text.size(), edge);
  return edge;
}

inline double Bins::edge(std::int64_t index) {
  // One operation on two exact doubles is correctly rounded.
  const double multiple = static_cast<double>(index) * static_cast<double>(digits_);
  if (scale_ != 0 && std::fabs(multiple) < 0x1p53)
    return exponent_ < 0 ? multiple / scale_ : multiple * scale_;
  return known_edge(index);
}

double Bins::known_edge(std::int64_t index) {
  constexpr std::size_t remembered = 2048;
  known_.resize(remembered);
  KnownEdge& known = known_[static_cast<std::uint64_t>(index) % remembered];
  if (known.index != index) known = {index, parse_edge(index)};
  return known.edge;
}

double Bins::lower_edge(double value, bool float32) {
  const double guess = value / width_;
  // At this magnitude, edges are closer together than doubles, so every double is an edge.
  if (!(std::fabs(guess) < 0x1p55)) return value;
  auto index = static_cast<std::int64_t>(guess) - static_cast<int>(guess < 0);
  while (edge(index + 1) <= value) ++index;
  double lower = edge(index);
  while (lower > value) lower = edge(--index);
  // If several edges round to the value, take the one that is not above it.
  const auto rounds_to_value = [&](double number) {
    return nearest_float32(number) == Value(value) || (float16 && nearest_float16(number) == Value(value));
  };
  if (float32 && rounds_to_value(edge(index + 1)) && !rounds_to_value(lower)) return edge(index + 1);
  return lower;
}

void Bins::lower_edges(const Number* reals, bool float32, Number* edges, std::size_t rows) {
  // Below 2^-14, a float16 is rounded by up to 2^-25. The kernel's fixed margin covers that from this width
  // on.
  const bool has_kernel = scale_ != 0 && (!float16 || width_ > 0x1p-8);
  const double margin = float16 ? 0x1p-10 : float32 ? 0x1p-23 : 0;
  const BinWidth width{1 / width_, static_cast<double>(digits_), exponent_ < 0 ? 1 : scale_,
                       exponent_ < 0 ? scale_ : 1, margin};
  if (has_kernel && !simd_bin(width, reals, edges, rows)) return;
  for (std::size_t row = 0; row < rows; ++row) {
    if (!has_kernel || std::isnan(edges[row].real)) edges[row].real = lower_edge(reals[row].real, float32);
  }
}

std::optional<std::int64_t> Bins::index_of_edge(const io::Column& edges, std::size_t row) {
  if (whole_width_ != 0 && edges.kind(row) == Kind::integer &&
      edges.numbers[row].integer % whole_width_ == 0) {
    const std::int64_t index = edges.numbers[row].integer / whole_width_;
    constexpr std::int64_t far = std::int64_t{1} << 62;
    return index > -far && index < far ? std::optional(index) : std::nullopt;
  }
  const double value = edges.real(row);
  const double guess = value / width_;
  if (!(std::fabs(guess) < 0x1p50)) return std::nullopt;
  const auto index = static_cast<std::int64_t>(guess + std::copysign(0.5, guess));
  return edge(index) == value ? std::optional(index) : std::nullopt;
}

std::optional<std::int64_t> Bins::index_of(double value, bool float32) {
  const Number lower{.real = lower_edge(value, float32)};
  return index_of_edge({.present = bit(Kind::real), .numbers = &lower}, 0);
}

io::Value Bins::edge_value(std::int64_t index) {
  std::int64_t whole = 0;
  if (whole_width_ == 0 || __builtin_mul_overflow(index, whole_width_, &whole)) return edge(index);
  return whole;
}

void Bins::operator()(const Call& call) {
  const io::Column in = call.in(0);
  if (whole_width_ == 0) {
    lower_edges(call.reals(0), in.float32, call.out.numbers.data(), call.rows);
    return call.finish_reals(in.may_hold(Kind::missing));
  }
  std::array<Number, io::batch_rows> edges;
  if (in.may_hold(Kind::real)) lower_edges(call.reals(0), in.float32, edges.data(), call.rows);
  call.for_each_present([&](std::size_t row) {
    const Kind kind = in.kind(row);
    if (kind == Kind::real) return set_rounded(call.out, row, edges[row].real);
    if (kind == Kind::integer && in.numbers[row].integer >= 0) {
      return call.out.set_integer(row, in.numbers[row].integer / whole_width_ * whole_width_);
    }
    Int128 value = *as_whole(in[row]);
    if (__builtin_sub_overflow(value, floor_remainder<Int128>(value, whole_width_), &value)) {
      return call.fail(row, too_large);
    }
    call.out.set_whole(row, value);
  });
}

}  // namespace fanin::table::expression
