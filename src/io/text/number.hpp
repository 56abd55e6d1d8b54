#pragma once

#include <string_view>

#include "fanin/io/column.hpp"

namespace fanin::io {

/// What a cell of a text table stands for: a number, a missing value, or else `cell` itself. Whole numbers
/// beyond 128 bits and floats beyond a double's range stay text. `cell` needs no padding.
Value parse_cell(std::string_view cell, char decimal_point = '.');

/// Whether two texts differ at most in the case of ASCII letters.
bool equal_ignoring_case(std::string_view left, std::string_view right);

}  // namespace fanin::io
