#pragma once

#include <string>
#include <vector>

#include "fanin/detail/io/output.hpp"

namespace fanin::io::output {

/// The nearest names that HDF5 or netCDF allows, all different. Of equal names, the first stays as it is.
std::vector<std::string> dataset_names(const std::vector<std::string>& wanted, Format format);

}  // namespace fanin::io::output
