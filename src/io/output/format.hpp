#pragma once

#include "fanin/detail/io/output.hpp"

namespace fanin::io::output {

enum class Compression { none, gzip, zstd };

/// The one that a path's ending asks for.
Compression compression_of(const std::string& path);

/// Throws if text would be written under an ending that names another format.
void refuse_misleading_ending(const OutputSpec& spec);

/// For messages.
std::string name_of(Format binary);

}  // namespace fanin::io::output
