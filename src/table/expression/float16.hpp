#pragma once

#include "table/expression/functions.hpp"

// float16 values are read as float32. Only literals that are compared with them need rounding to float16.

namespace fanin::table::expression {

/// A number rounded to float16. One that is outside its range stays as it is, and so does any other value.
Value nearest_float16(const Value& value);

/// The same as a function of one argument.
Function float16_rounding();

}  // namespace fanin::table::expression
