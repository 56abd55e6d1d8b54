#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fanin/io/source.hpp"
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

/// One batch of a step's values: borrowed from the input, or held in `buffer`.
class StepColumn {
 public:
  io::ColumnBuffer buffer;
  std::optional<std::size_t> request;  ///< Which column of the input these are, if any.
  bool uniform = false;                ///< All rows are the same.

  const io::Column& column() const { return column_; }
  void show(const io::Column& column, std::size_t rows);
  /// Shows a copy of some rows of `from`, which may be this object's own column. Text stays borrowed.
  void gather(io::Column from, Selection rows);

  /// The numbers as doubles, with NaN for the other cells. They are converted once, however often asked for.
  const Number* reals() { return column_.all(Kind::real) ? column_.numbers : convert(); }
  /// Whether `reals` rounds nothing.
  bool reals_are_exact();

 private:
  const Number* convert();

  io::Column column_;
  std::size_t rows_ = 0;
  std::vector<Number> reals_;
  bool converted_ = false;
  bool exact_ = true;
};

/// A row that has no result. It stops the job only if that result turns out to be needed.
struct Failure {
  std::size_t row;
  std::string_view reason;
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
  void repeat(std::size_t first, std::size_t end, const Value& value) const;
  /// Declares that `out.numbers` holds doubles, of which the NaNs are missing.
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

/// Computes a batch. Every step has its own copy, which may remember things from batch to batch.
using Kernel = std::function<void(const Call&)>;

}  // namespace fanin::table::expression
