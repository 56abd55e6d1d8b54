#pragma once

#include <string>

namespace fanin::io::hdf5 {

/// For people: a file's tables from the path `under` down, with their columns, types, sizes and attributes.
std::string describe(const std::string& path, const std::string& under);

}  // namespace fanin::io::hdf5
