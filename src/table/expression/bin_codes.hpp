#pragma once

#include <optional>
#include <vector>

#include "io/encoding/column_store.hpp"
#include "table/expression/bins.hpp"

namespace fanin::table::expression {

/// Bins floats, or their logarithms, into dictionary codes, with the bin edges as the dictionary. It
/// estimates each bin with SIMD, and computes exactly only near an edge. The result is identical to that of
/// `Bins`.
class BinCodes {
 public:
  /// `function` is the name of the logarithm that is binned, or is empty.
  BinCodes(Bins bins, std::string_view function);
  static bool is_logarithm(std::string_view function);

  /// For a flat column. Nothing if it is not of floats, or if their bins are too many or too narrow.
  std::optional<io::Column> operator()(const io::Column& values, std::size_t rows);

 private:
  using Bounds = std::pair<std::int32_t, std::int32_t>;

  bool place_unsure_rows(const io::Column& values, Bounds& bounds);
  bool fit_dictionary(Bounds bounds, std::size_t rows);

  Bins bins_;
  double (*logarithm_)(double) = nullptr;
  double factor_;  ///< Multiplies a value, or its natural logarithm, to give its bin number.

  std::vector<std::int32_t> codes_;
  std::vector<std::uint32_t> unsure_;
  /// The rows that are in no bin, each with its value: missing or infinite.
  std::vector<std::pair<std::uint32_t, Value>> outside_;
  // The dictionary has the edges of `count_` bins from `first_` on, and then the values of `extras_`.
  std::int32_t first_ = 0;
  std::int32_t count_ = 0;
  std::vector<Value> extras_;
  io::ColumnStore dictionary_;
};

}  // namespace fanin::table::expression
