#pragma once

#include <string>
#include <string_view>

#include "fanin/detail/io/column.hpp"

namespace fanin::io {

/// What a cell of a text table stands for: a number, a missing value, or else `cell` itself. Whole numbers
/// beyond 128 bits and floats beyond a double's range stay text. `cell` needs no padding.
Value parse_cell(std::string_view cell, char decimal_point = '.');

/// The same for a marker of missing values, which may have a decimal point even if the table has commas.
Value parse_marker(std::string_view marker, char decimal_point);

/// A quick look: it is false for most words, and never for a cell that `parse_cell` reads as a number.
bool may_be_number(std::string_view cell);

/// Whether a cell that is text has only digits, commas and other marks that group them, such as `1,5` or
/// `1,234.5`.
bool is_number_with_commas(std::string_view cell);

/// Whether a cell that is text holds no value, so that a message may suggest calling it missing.
bool may_mean_missing(std::string_view cell);

/// For a message: that `cell` is not a number, and what would help.
std::string why_not_a_number(std::string_view cell, char decimal_point = '.');

}  // namespace fanin::io
