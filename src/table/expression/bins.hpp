#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "table/expression/step_column.hpp"

namespace fanin::table::expression {

/// Bins of an exact decimal width, whose edges are the doubles nearest its multiples. For a float32 or a
/// float16 column, an edge is rounded to that type before it is compared. It is a `Kernel`.
class Bins {
 public:
  /// `width` is a number as the grammar has it. Nothing unless it has at most 18 significant digits, and
  /// lies between 1e-300 and 1e300.
  static std::optional<Bins> of_width(std::string_view width);

  void operator()(const Call& call);

  bool float16 = false;  ///< The values come from a float16 column.

  /// The number of the bin whose lower edge is in this row. Empty if the value is not an edge, or is so large
  /// that neighbouring edges may round to the same double.
  std::optional<std::int64_t> index_of_edge(const io::Column& edges, std::size_t row);
  /// The number of the bin that contains a finite value. Empty if the value is too large, as above.
  std::optional<std::int64_t> index_of(double value, bool float32);
  double width() const { return width_; }
  /// The lower edge of bin `index`: a whole number if the width is one.
  io::Value edge_value(std::int64_t index);

 private:
  Bins(std::int64_t digits, int exponent);
  /// The greatest edge that is not above `value`. Infinities are their own bins.
  double lower_edge(double value, bool float32);
  void lower_edges(const Number* reals, bool float32, Number* edges, std::size_t rows);
  // The edge of bin `index`. It tries the fastest method first, and the most general last.
  double edge(std::int64_t index);
  double known_edge(std::int64_t index);
  double parse_edge(std::int64_t index) const;

  struct KnownEdge {
    std::int64_t index = 0;
    double edge = 0;
  };

  // The width is digits_ * 10^exponent_.
  std::int64_t digits_;
  int exponent_;
  double width_;
  double scale_ = 0;              ///< 10^|exponent_| if a double holds that exactly, else 0.
  std::int64_t whole_width_ = 0;  ///< The width if it is a whole number of 64 bits, else 0.
  std::vector<KnownEdge> known_;
};

}  // namespace fanin::table::expression
