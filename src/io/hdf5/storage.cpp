#include "io/hdf5/storage.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>

namespace fanin::io::hdf5 {
namespace {

void add_source_files(const VirtualLayout& layout, std::vector<InputFile>& files) {
  for (const Mapping& mapping : layout.mappings) {
    files.push_back(mapping.file);
    if (mapping.nested) add_source_files(*mapping.nested, files);
  }
}

/// The plain binary files that hold a dataset with HDF5's external storage.
void add_raw_files(const Variable& variable, std::vector<InputFile>& files) {
  for (int i = 0; i < H5Pget_external_count(variable.creation); ++i) {
    const Handle access(H5Dget_access_plist(variable.dataset));
    const std::filesystem::path folder =
        read_name([&](char* into, std::size_t size) { return H5Pget_efile_prefix(access, into, size); });
    std::array<char, PATH_MAX> name{};
    check(H5Pget_external(variable.creation, i, name.size() - 1, name.data(), nullptr, nullptr));
    const std::string path = weakly_canonical(folder / name.data());
    files.push_back(status_of(path).as_input(path));
  }
}

/// A piece of a virtual dataset that spans several of its sources' chunks, so that few are inflated twice.
Shape piece_over_chunks(const Variable& variable, std::uint64_t chunk_cells) {
  constexpr std::uint64_t wanted_bytes = 4 << 20;
  const std::uint64_t chunks =
      std::max<std::uint64_t>(1, wanted_bytes / (chunk_cells * H5Tget_size(variable.type)));
  std::uint64_t cells = chunks * chunk_cells;
  Shape piece(variable.shape.size());
  for (std::size_t axis = piece.size(); axis-- > 0; cells /= piece[axis]) {
    piece[axis] = std::max<hsize_t>(1, std::min<hsize_t>(cells, variable.shape[axis]));
  }
  return piece;
}

Shape piece_of_chunks(const Variable& variable) {
  if (variable.chunk.empty() || variable.is_bare_dimension) return {};
  // HDF5 reads a run of whole rows from a plain chunk straight into our buffer, but it is slow to start on
  // each.
  constexpr std::uint64_t large_chunk_bytes = 32 << 10;
  const bool whole_rows =
      std::equal(variable.chunk.begin() + 1, variable.chunk.end(), variable.shape.begin() + 1);
  const bool large = cell_count(variable.chunk) * H5Tget_size(variable.type) >= large_chunk_bytes;
  const bool variable_text = H5Tis_variable_str(variable.type) > 0;
  return variable.filters.empty() && whole_rows && large && !variable_text ? Shape() : variable.chunk;
}

}  // namespace

Storage inspect_storage(const Variable& variable, const std::string& input, KnownSources& known) {
  variable.require_filters();
  Storage storage{.piece = piece_of_chunks(variable)};
  if (variable.layout == H5D_VIRTUAL) {
    storage.sources = find_virtual_sources(variable, known);
    if (const std::uint64_t chunk_cells = storage.sources.largest_filtered_chunk)
      storage.piece = piece_over_chunks(variable, chunk_cells);
  }
  if (const std::string holder = variable.file_path(); holder != input) {
    const std::string path = std::filesystem::canonical(holder);
    storage.linked_files.push_back(status_of(path).as_input(path));
  }
  add_raw_files(variable, storage.linked_files);
  return storage;
}

std::vector<InputFile> Storage::source_files() const {
  std::vector<InputFile> files;
  add_source_files(sources, files);
  return files;
}

}  // namespace fanin::io::hdf5
