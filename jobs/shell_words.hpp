#pragma once

#include <string>

#include "fanin/error.hpp"

// Text for users to copy into a shell.

namespace fanin::jobs {

/// The arguments, quoted for a shell.
std::string command_line(int argc, char** argv);
/// The `SettingStyle` of the program.
std::string as_flag(const Setting& setting);

}  // namespace fanin::jobs
