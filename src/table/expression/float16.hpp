#pragma once

#include "table/expression/functions.hpp"

// Cells of float16 are read as float32. Only the literals that are compared with them need more care.

namespace fanin::table::expression {

/// A number rounded to float16. One that is outside its range stays as it is, and so does any other value.
Value nearest_float16(const Value& value);

/// The same as a function of one argument.
Function float16_rounding();

}  // namespace fanin::table::expression
