#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fanin/detail/io/source.hpp"
#include "io/checkpoint_file.hpp"
#include "io/inputs.hpp"
#include "io/output/writer.hpp"

// All code that calls HDF5 is in io/hdf5, a separate library that is loaded on first use. HDF5 can pull in
// thirty more libraries, which would slow the start of every job on text.

namespace fanin::io {
namespace hdf5 {

/// The table `options.table` of HDF5 files. Those that lack it hold none of its rows.
std::unique_ptr<TableFiles> find_table(detail::Runtime& runtime, std::vector<InputFile> files,
                                       const ReadOptions& options);
/// The destination must outlive the writer.
std::unique_ptr<output::Writer> writer(const output::Destination& destination,
                                       const std::vector<OutputColumn>& columns);

/// A checkpoint file's header, and what frames it.
struct StoredHeader {
  std::uint64_t version = 0;
  std::uint64_t checksum = 0;
  std::uint64_t blocks_offset = 0;
  std::uint64_t end = 0;             ///< Where HDF5's own bytes end, and further saves start. 0 in format 1.
  bool has_revised_reading = false;  ///< False if release 0.1.0 wrote it.
  CheckpointHeader header;
};
CheckpointLayout lay_out_header(const CheckpointHeader& header, std::uint64_t checksum);
/// For a newer format, it reads only the version. For an unreadable file, the version is 0.
StoredHeader read_header(const std::string& path);

}  // namespace hdf5

struct Hdf5Module {
  decltype(&hdf5::find_table) find_table;
  decltype(&hdf5::writer) writer;
  decltype(&hdf5::lay_out_header) lay_out_header;
  decltype(&hdf5::read_header) read_header;
};

/// Call it before any long work that ends in HDF5, so that a broken installation shows at once.
const Hdf5Module& hdf5_module();

}  // namespace fanin::io
