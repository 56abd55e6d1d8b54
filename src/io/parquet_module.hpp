#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fanin/detail/io/source.hpp"
#include "io/inputs.hpp"
#include "io/output/writer.hpp"

// io/parquet is a library of its own, loaded on first use, because Thrift's brings OpenSSL with it.

namespace fanin::io {
namespace parquet {

/// `first_given` is the first input as the user named it.
std::unique_ptr<TableFiles> find_table(detail::Runtime& runtime, std::vector<InputFile> files,
                                       const std::string& first_given, const ReadOptions& options);
/// The destination must outlive the writer.
std::unique_ptr<output::Writer> writer(const output::Destination& destination,
                                       const std::vector<OutputColumn>& columns);

}  // namespace parquet

struct ParquetModule {
  decltype(&parquet::find_table) find_table;
  decltype(&parquet::writer) writer;
};

const ParquetModule& parquet_module();

/// Whether Spark and Hadoop leave such a file beside the data, as they do `_SUCCESS`. A listing passes over
/// those in a folder, but a glob finds them.
bool is_marker_file(const InputFile& file);
/// Whether the inputs are Parquet, by the content of the first that is no marker. Collective.
bool are_parquet(detail::Runtime& runtime, std::span<const InputFile> files);

}  // namespace fanin::io
