#pragma once

#include <cstdint>
#include <vector>

#include "io/hdf5/handle.hpp"
#include "io/output/file_layout.hpp"

namespace fanin::io::hdf5 {

/// The layout of a new file, in the format of HDF5 1.8. `describe` gets the file and adds its objects.
///
/// HDF5 writes to memory here, and never to the disk. It does not recover from a failed write, and its
/// parallel calls wait for ranks that have failed.
FileLayout lay_out_file(hid_t creation_properties, detail::FunctionRef<void(hid_t file)> describe);

/// Adds a contiguous dataset that has its place in the file at once, and no values yet.
Handle reserve_dataset(hid_t file, const std::string& name, hid_t type, const std::vector<hsize_t>& shape);

/// Adds a dataset that never gets values, and takes no room.
Handle declare_dataset(hid_t file, const std::string& name, hid_t type, const std::vector<hsize_t>& shape);

/// Where the values of a reserved dataset start: 0 if it has none.
std::uint64_t values_offset(hid_t dataset);

}  // namespace fanin::io::hdf5
