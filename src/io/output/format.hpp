#pragma once

#include "fanin/detail/io/output.hpp"

namespace fanin::io::output {

enum class Compression { none, gzip, zstd };

/// A result's path that ends in a slash names a folder of parts. Its ending is what stands before the slash.
inline bool names_folder(const std::string& path) { return path.ends_with('/'); }
std::string without_end_slashes(std::string path);
/// The ending of the parts in such a folder, as in ".csv.gz".
std::string part_ending(const OutputSpec& spec);

/// The one that a path's ending asks for.
Compression compression_of(const std::string& path);

/// Throws if text would be written under an ending that names another format.
void refuse_misleading_ending(const OutputSpec& spec);

/// For messages.
std::string name_of(Format binary);

}  // namespace fanin::io::output
