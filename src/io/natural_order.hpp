#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fanin::io {

/// Byte order, except that runs of digits compare as numbers: "a.2" is before "a.10".
bool naturally_before(std::string_view left, std::string_view right);

/// Puts into natural order each run of names that differ only in one number and stand as a shell would have
/// expanded them, such as a.1 a.10 a.2. Any other order was chosen, and stays.
void undo_shell_order(std::vector<std::string>& names);

}  // namespace fanin::io
