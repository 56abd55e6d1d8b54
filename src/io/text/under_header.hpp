#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/text/layout.hpp"
#include "io/text/sample.hpp"

namespace fanin::io::text {

/// The rows between a header and the data, such as units or a rule of dashes.
struct RowsUnderHeader {
  std::size_t count = 0;
  std::size_t bytes = 0;   ///< Up to the first row of data.
  std::string_view named;  ///< The row for a message to name: the first, or the first that is in doubt.
  bool in_doubt = false;   ///< One of them may be data.

  /// Tells them by what they hold. `lines` follow the header.
  static RowsUnderHeader find(const FirstLines& lines, const Layout& layout, const CellFormat& format);
  /// Takes `wanted` rows, or as many as `lines` has.
  static RowsUnderHeader take(const FirstLines& lines, const Dialect& dialect, std::size_t wanted);

  /// The note, or the error if they are in doubt. `place` is that of `named`.
  std::string message(const std::string& place) const;
};

}  // namespace fanin::io::text
