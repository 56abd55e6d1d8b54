#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fanin/detail/io/source.hpp"
#include "table/expression/simd_kernels.hpp"
#include "table/numbers.hpp"

namespace fanin::table::expression {

using io::as_text;
using io::Int128;
using io::Kind;
using io::Number;
using io::number_kinds;
using io::Value;
using io::whole_kinds;

/// Row numbers in rising order.
using Selection = std::span<const std::uint32_t>;

/// Rounds a number to float32, and returns any other value unchanged. An integer that needs no rounding stays
/// an integer. Empty if the number would overflow or underflow.
std::optional<Value> nearest_float32(const Value& value);

/// One batch of a step's values: borrowed from the input, or held in `buffer`.
class StepColumn {
 public:
  io::ColumnBuffer buffer;
  std::optional<std::size_t> request;  ///< Which column of the input these are, if any.
  bool uniform = false;                ///< All rows are the same.
  bool literal = false;                ///< The values are literals, or are computed only from literals.

  const io::Column& column() const { return column_; }
  void show(const io::Column& column, std::size_t rows);
  /// Shows `buffer`.
  void show_buffer(std::size_t rows, bool float32);
  /// Copies the selected rows of `from`, which may be this object's own column. Text stays borrowed.
  void gather(io::Column from, Selection rows);

  /// The numbers as doubles, with NaN for the other cells. The conversion is cached.
  const Number* reals() { return column_.all(Kind::real) ? column_.numbers : convert(); }
  /// Whether `reals` rounds nothing.
  bool reals_are_exact();
  /// The values as `nearest_float32` gives them. It is a float32 column unless some are out of that range.
  StepColumn& rounded_to_float32();

 private:
  const Number* convert();

  io::Column column_;
  std::size_t rows_ = 0;
  std::vector<Number> reals_;
  bool converted_ = false;
  bool exact_ = true;
  std::unique_ptr<StepColumn> float32_;
  bool rounded_ = false;
};

/// A row whose result could not be computed. That is an error only if the result turns out to be needed.
struct Failure {
  std::size_t row;
  std::string_view reason;  ///< Empty if the first argument is text, and should be a number.
};

/// What a kernel works on.
struct Call {
  std::size_t rows;
  std::span<StepColumn* const> arguments;
  io::ColumnBuffer& out;
  const io::Origin& origin;
  std::vector<Failure>& failures;

  const io::Column& in(std::size_t argument) const { return arguments[argument]->column(); }
  const Number* reals(std::size_t argument) const { return arguments[argument]->reals(); }
  Operand operand(std::size_t argument) const { return {reals(argument), arguments[argument]->uniform}; }
  /// Whether any argument is missing in this row.
  bool lacks(std::size_t row) const {
    return std::ranges::any_of(
        arguments, [row](StepColumn* argument) { return argument->column().kind(row) == Kind::missing; });
  }

  /// `reason` must last as long as the batch.
  void fail(std::size_t row, std::string_view reason) const {
    out.set_missing(row);
    failures.push_back({row, reason});
  }
  /// Sets the rows from `first` up to `end`. Text is borrowed.
  void repeat(std::size_t first, std::size_t end, const Value& value) const {
    const auto* integer = std::get_if<std::int64_t>(&value);
    integer != nullptr ? out.set_integer(first, *integer) : out.set(first, value);
    if (end > first + 1) copy_down(first, end);
  }
  /// Copies the result of the row `first` to the rows after it, up to `end`.
  void copy_down(std::size_t first, std::size_t end) const;
  /// Declares that `out.numbers` holds doubles, in which NaN means missing.
  void finish_reals(bool may_hold_nan) const;
  /// Calls `compute(row)` for the rows that have all their arguments. The others are missing.
  template <class Compute>
  void for_each_present(Compute compute) const {
    const bool gaps = std::ranges::any_of(
        arguments, [](StepColumn* argument) { return argument->column().may_hold(Kind::missing); });
    for (std::size_t row = 0; row < rows; ++row) {
      if (gaps && lacks(row)) {
        out.set_missing(row);
      } else {
        compute(row);
      }
    }
  }
};

/// Computes one batch. Each step has its own copy, which may keep state between batches.
using Kernel = std::function<void(const Call&)>;

}  // namespace fanin::table::expression
