#include "io/hdf5/storage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <sstream>

namespace fanin::io::hdf5 {
namespace {

using Path = std::filesystem::path;

Error storage_error(const Variable& variable, const std::string& cause) {
  return detail::input_error(detail::printable(variable.file_path() + ", " + variable.path + ": " + cause));
}

void require_filters(const Variable& variable) {
  for (const Filter& filter : variable.filters) {
    if (H5Zfilter_avail(filter.id) > 0) continue;
    throw storage_error(
        variable, fmt::format("it needs the HDF5 filter plug-in \"{}\" (number {}): install it and point "
                              "HDF5_PLUGIN_PATH at its folder, or save the dataset again with gzip",
                              filter.name.substr(0, filter.name.find(';')), filter.id));
  }
}

/// Looks where HDF5 does, in the same order.
std::optional<Path> find_source_file(const Path& holder, Path name) {
  if (name == ".") return holder;
  std::vector<Path> places;
  if (name.is_absolute()) places.push_back(std::exchange(name, name.filename()));
  const char* variable = std::getenv("HDF5_VDS_PREFIX");
  std::istringstream prefixes(variable != nullptr ? variable : "");
  for (std::string prefix; std::getline(prefixes, prefix, ':');) {
    constexpr std::string_view origin = "${ORIGIN}";
    if (prefix.starts_with(origin)) prefix.replace(0, origin.size(), absolute(holder).parent_path());
    places.push_back(prefix / name);
  }
  places.insert(places.end(),
                {holder.parent_path() / name, name, weakly_canonical(holder).parent_path() / name});
  const auto found = std::ranges::find_if(places, [](const Path& place) {
    std::error_code unreadable;
    return is_regular_file(place, unreadable);
  });
  return found != places.end() ? std::optional(*found) : std::nullopt;
}

/// In the names of sources, "%b" numbers an open-ended series, and "%%" is a per cent sign.
std::string numbered_name(const std::string& pattern, int number) {
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool escape = pattern[at] == '%' && at + 1 < pattern.size();
    if (escape) ++at;
    name += escape && pattern[at] == 'b' ? std::to_string(number) : std::string(1, pattern[at]);
  }
  return name;
}

class VirtualSources {
 public:
  std::vector<std::string> files;
  std::uint64_t largest_filtered_chunk = 0;  ///< In cells.

  void add(const Variable& variable, int depth) {
    constexpr int deepest = 8;
    if (depth > deepest) throw storage_error(variable, "the virtual dataset is among its own sources");
    std::size_t mappings = 0;
    check(H5Pget_virtual_count(variable.creation, &mappings));
    for (std::size_t i = 0; i < mappings; ++i) {
      const std::string file = read_name([&](char* into, std::size_t size) {
        return H5Pget_virtual_filename(variable.creation, i, into, size);
      });
      const std::string dataset = read_name([&](char* into, std::size_t size) {
        return H5Pget_virtual_dsetname(variable.creation, i, into, size);
      });
      const bool series = numbered_name(file + dataset, 0) != numbered_name(file + dataset, 1);
      int found = 0;
      while ((series || found == 0) &&
             add_source(variable, numbered_name(file, found), numbered_name(dataset, found), depth))
        ++found;
      if (found != 0) continue;
      throw storage_error(
          variable,
          fmt::format("the virtual dataset's source {} in {} is absent, and would read as fill values: "
                      "put it back, or point HDF5_VDS_PREFIX at its folder",
                      dataset, file));
    }
  }

 private:
  bool add_source(const Variable& holder, const std::string& file_name, const std::string& name, int depth) {
    const auto path = find_source_file(holder.file_path(), file_name);
    if (!path) return false;
    const Handle file = open_for_reading(*path);
    Handle dataset = Handle::if_valid(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
    if (dataset.empty()) return false;
    const Variable source(std::move(dataset));
    require_filters(source);
    if (!equivalent(*path, holder.file_path())) files.push_back(canonical(*path));
    if (!source.filters.empty())
      largest_filtered_chunk = std::max(largest_filtered_chunk, cell_count(source.chunk));
    if (source.layout == H5D_VIRTUAL) add(source, depth + 1);
    return true;
  }
};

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

}  // namespace

Storage inspect_storage(const Variable& variable) {
  require_filters(variable);
  if (variable.layout == H5D_VIRTUAL) {
    VirtualSources sources;
    sources.add(variable, 0);
    const std::uint64_t chunk_cells = sources.largest_filtered_chunk;
    return {chunk_cells != 0 ? piece_over_chunks(variable, chunk_cells) : Shape(), std::move(sources.files)};
  }
  if (variable.chunk.empty() || variable.is_bare_dimension) return {};
  // HDF5 reads a run of whole rows from a plain chunk straight into our buffer, but it is slow to start on
  // each.
  constexpr std::uint64_t large_chunk_bytes = 32 << 10;
  const bool whole_rows =
      std::equal(variable.chunk.begin() + 1, variable.chunk.end(), variable.shape.begin() + 1);
  const bool large = cell_count(variable.chunk) * H5Tget_size(variable.type) >= large_chunk_bytes;
  const bool variable_text = H5Tis_variable_str(variable.type) > 0;
  return {variable.filters.empty() && whole_rows && large && !variable_text ? Shape() : variable.chunk, {}};
}

}  // namespace fanin::io::hdf5
