#pragma once

#include <cstdint>
#include <vector>

#include "io/hdf5/handle.hpp"
#include "io/output/file_layout.hpp"

namespace fanin::io::hdf5 {

/// Computes the layout of a new file in the HDF5 1.8 format. `describe` receives the file and adds its
/// objects.
///
/// HDF5 writes only to memory here, because it does not recover from a failed write, and its parallel calls
/// would wait for ranks that have failed.
FileLayout lay_out_file(hid_t creation_properties, detail::FunctionRef<void(hid_t file)> describe);

/// Adds a contiguous dataset whose space is allocated at once. Its values are written later.
Handle reserve_dataset(hid_t file, const std::string& name, hid_t type, const std::vector<hsize_t>& shape);

/// Adds a dataset that never gets values, and takes no room.
Handle declare_dataset(hid_t file, const std::string& name, hid_t type, const std::vector<hsize_t>& shape);

/// Where the values of a reserved dataset start: 0 if it has none.
std::uint64_t values_offset(hid_t dataset);

}  // namespace fanin::io::hdf5
