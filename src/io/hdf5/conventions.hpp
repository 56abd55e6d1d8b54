#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/handle.hpp"

namespace fanin::io::hdf5 {

/// What a dataset's attributes say about its stored numbers, by the conventions of netCDF and CF.
struct Conventions {
  /// Holds every 64-bit integer and every double.
  using Exact = long double;

  Conventions() = default;
  Conventions(hid_t dataset, const std::string& place);

  std::vector<Exact> markers;  ///< Of missing values.
  Exact least = -std::numeric_limits<Exact>::infinity();
  Exact greatest = std::numeric_limits<Exact>::infinity();
  bool is_unsigned = false;  ///< Although its type is signed.
  bool packed = false;
  double scale = 1;
  double offset = 0;
};

}  // namespace fanin::io::hdf5
