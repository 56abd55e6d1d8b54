#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fanin::io {

/// Byte order, except that runs of digits compare as numbers: "a.2" is before "a.10".
bool naturally_before(std::string_view left, std::string_view right);

/// Sorts naturally each run of names that differ only in one number and are in a shell's glob order, such as
/// a.1 a.10 a.2. Any other order is assumed to be deliberate, and is kept.
void undo_shell_order(std::vector<std::string>& names);

}  // namespace fanin::io
