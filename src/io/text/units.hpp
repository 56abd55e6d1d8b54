#pragma once

#include <string_view>

namespace fanin::io::text {

/// Whether a cell names a unit, a type or a format, as a row under a header does: `kg`, `[m/s]`,
/// `degrees_north`, `W m-2`, `float`, `yyyy-mm-dd`. A value with its unit, such as `12kg`, does not.
bool names_a_unit(std::string_view cell);

/// Whether a cell is part of a rule, such as `----` or `==+==`.
bool is_dashes(std::string_view cell);

}  // namespace fanin::io::text
