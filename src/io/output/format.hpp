#pragma once

#include "fanin/detail/io/output.hpp"

namespace fanin::io::output {

/// Throws if text would be written under an ending that names another format.
void refuse_misleading_ending(const OutputSpec& spec);

}  // namespace fanin::io::output
