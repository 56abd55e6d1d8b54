#pragma once

#include <string>
#include <string_view>

namespace fanin::io::text {

/// Throws if a file that starts with `head` is not text in an encoding that extends ASCII.
void refuse_binary(std::string_view head, const std::string& name);

}  // namespace fanin::io::text
