#include <algorithm>

#include "base/urls.hpp"
#include "fanin/detail/io/source.hpp"
#include "io/classic_netcdf.hpp"
#include "io/hdf5_module.hpp"
#include "io/input_reader.hpp"
#include "io/inputs.hpp"
#include "io/parquet_module.hpp"
#include "io/text/table.hpp"

namespace fanin::io {
namespace {

/// Whether a regular file is HDF5 or classic netCDF, by its content. Refuses HDF4, with the cure.
bool is_hdf5(const InputFile& input, const Heartbeat& heartbeat) {
  using namespace std::string_view_literals;
  const std::string& path = input.path;
  const std::unique_ptr<InputReader> file = InputReader::open(input, heartbeat);
  std::array<char, 8> bytes{};
  const auto bytes_at = [&](std::uint64_t offset) {
    return std::string_view(bytes.data(), file->read_at(offset, bytes.data(), bytes.size()));
  };
  const std::string_view magic = bytes_at(0).substr(0, 4);
  if (is_classic_netcdf(magic)) return true;
  if (magic == "\16\3\23\1"sv) {
    throw detail::input_error(detail::printable(path) +
                              " is HDF4, which is not HDF5: convert it with h4toh5");
  }
  // A user block, such as MATLAB's, moves the signature to a power of two from 512 up. A remote HDF5 file is
  // rejected anyway, so searching far into one is not worth the requests.
  const std::uint64_t last_offset = input.remote ? 512 : input.size;
  for (std::uint64_t offset = 0; offset <= last_offset && !bytes_at(offset).empty();
       offset = std::max<std::uint64_t>(512, 2 * offset)) {
    if (std::string_view(bytes.data(), bytes.size()) == "\211HDF\r\n\32\n"sv) return true;
  }
  return false;
}

void refuse_remote(const std::vector<InputFile>& files) {
  for (const InputFile& file : files) {
    if (!file.remote) continue;
    throw detail::input_error(
        display_name(file) +
        ": HDF5 and netCDF are read only from a mounted file system (hdfs dfs -get copies files from HDFS)");
  }
}

}  // namespace

std::unique_ptr<TableFiles> find_table(detail::Runtime& runtime, const std::vector<std::string>& paths,
                                       const ReadOptions& options) {
  check_partitions_fit(runtime, options.partitions);
  std::unique_ptr<TableFiles> table;
  runtime.comm.collectively("finding the table", [&] {
    std::vector<InputFile> files = list_inputs(runtime, paths);
    const auto first = std::ranges::find_if(files, [](const InputFile& file) { return file.size != 0; });
    const bool looks = first != files.end() && runtime.comm.rank() == first_reader(runtime.hosts, *first);
    if (are_parquet(runtime, files)) {
      table = parquet_module().find_table(runtime, std::move(files),
                                          detail::without_parameters(paths.front()), options);
    } else if (runtime.comm.any(looks && is_hdf5(*first, [&] { runtime.comm.check(); }))) {
      refuse_remote(files);
      table = hdf5_module().find_table(runtime, std::move(files), options);
    } else {
      table = text::find_text_table(runtime, std::move(files), options);
    }
  });
  return table;
}

}  // namespace fanin::io
