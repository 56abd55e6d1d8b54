#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fanin/io/source.hpp"
#include "io/inputs.hpp"

namespace fanin::io {

/// Whether a regular file is HDF5, by its content. Refuses netCDF-3 and HDF4, with the cure. Local.
bool is_hdf5(const std::string& path);

/// The table `options.table` of HDF5 files. Those that lack it hold none of its rows.
std::unique_ptr<TableFiles> find_hdf5_table(detail::Runtime& runtime, std::vector<InputFile> files,
                                            const ReadOptions& options);

}  // namespace fanin::io
