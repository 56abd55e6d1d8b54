#include "io/hdf5/virtual_sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <sstream>

#include "io/directory.hpp"

namespace fanin::io::hdf5 {
namespace {

using Path = std::filesystem::path;

/// Where HDF5 looks for a source's file, in its order.
std::vector<Path> places_of_source(const Path& holder, Path name) {
  if (name == ".") return {holder};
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
  return places;
}

std::optional<Path> find_source_file(const Path& holder, const Path& name) {
  for (const Path& place : places_of_source(holder, name)) {
    if (std::error_code unreadable; is_regular_file(place, unreadable)) return place;
  }
  return std::nullopt;
}

/// In the names of sources, "%b" numbers an open-ended series, and "%%" is a per cent sign.
std::string numbered_name(const std::string& pattern, const std::string& number) {
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool escape = pattern[at] == '%' && at + 1 < pattern.size();
    if (escape) ++at;
    name += escape && pattern[at] == 'b' ? number : std::string(1, pattern[at]);
  }
  return name;
}

bool is_series(const std::string& pattern) {
  return numbered_name(pattern, "0") != numbered_name(pattern, "1");
}

/// Stands for a series' number in a path, which cannot hold a zero byte.
const std::string number_sign(1, '\0');

/// Whether one of `names` is `pattern` with a number above `number` in place of each `number_sign`.
bool has_later_name(const std::string& pattern, const std::vector<std::string>& names, std::uint64_t number) {
  const std::size_t start = pattern.find(number_sign);
  return std::ranges::any_of(names, [&](const std::string& name) {
    std::uint64_t found = 0;
    if (name.size() > start) std::from_chars(name.data() + start, name.data() + name.size(), found);
    for (; found > number; found /= 10) {  // The pattern may go on with digits.
      std::string expected;
      for (const char c : pattern) expected += c == '\0' ? std::to_string(found) : std::string(1, c);
      if (expected == name) return true;
    }
    return false;
  });
}

/// Whether a series has a source after its absent source `number`.
bool series_goes_on(const Path& holder, const std::string& file, const std::string& dataset,
                    std::uint64_t number) {
  if (!is_series(file)) {
    const auto path = find_source_file(holder, numbered_name(file, ""));
    const Path pattern = (Path("/") / numbered_name(dataset, number_sign)).lexically_normal();
    return path && has_later_name(pattern, object_paths(open_for_reading(*path)), number);
  }
  if (find_source_file(holder, numbered_name(file, std::to_string(number)))) return true;
  return std::ranges::any_of(
      places_of_source(holder, numbered_name(file, number_sign)), [&](const Path& place) {
        std::string glob;
        for (const char c : place.native())
          glob += c == '\0'                                                     ? "*"
                  : std::string_view("*?[\\").find(c) != std::string_view::npos ? std::string{'\\', c}
                                                                                : std::string{c};
        return has_later_name(place, glob_matches(glob), number);
      });
}

std::uint64_t selected_cells(hid_t space) { return check(H5Sget_select_npoints(space)); }

/// A selection that repeats without end along one axis.
class OpenSelection {
 public:
  static std::optional<OpenSelection> of(hid_t space) {
    if (H5Sget_select_type(space) != H5S_SEL_HYPERSLABS || H5Sis_regular_hyperslab(space) <= 0)
      return std::nullopt;
    OpenSelection open;
    const auto axes = static_cast<std::size_t>(check(H5Sget_simple_extent_ndims(space)));
    for (Shape* part : {&open.start_, &open.stride_, &open.count_, &open.block_}) part->resize(axes);
    check(H5Sget_regular_hyperslab(space, open.start_.data(), open.stride_.data(), open.count_.data(),
                                   open.block_.data()));
    for (std::size_t& axis = open.axis_; axis < axes; ++axis) {
      if (open.count_[axis] == H5S_UNLIMITED) return open;
      if (open.block_[axis] != H5S_UNLIMITED) continue;
      open.stride_[axis] = open.block_[axis] = 1;
      return open;
    }
    return std::nullopt;
  }

  /// A layer is the cells with one index on the open axis.
  std::uint64_t block_layers() const { return block_[axis_]; }
  std::uint64_t layers_within(const Shape& shape) const {
    const hsize_t length = shape[axis_] - std::min(shape[axis_], start_[axis_]);
    return length / stride_[axis_] * block_[axis_] + std::min(length % stride_[axis_], block_[axis_]);
  }
  std::uint64_t layer_cells() const {
    std::uint64_t cells = 1;
    for (std::size_t axis = 0; axis < count_.size(); ++axis)
      cells *= axis == axis_ ? 1 : count_[axis] * block_[axis];
    return cells;
  }

  /// Selects `layers` in `space`, from the start of block number `first_block`.
  void select(hid_t space, std::uint64_t first_block, std::uint64_t layers) const {
    Shape start = start_;
    Shape count = count_;
    Shape block = block_;
    start[axis_] += first_block * stride_[axis_];
    count[axis_] = layers / block_[axis_];
    check(
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), stride_.data(), count.data(), block.data()));
    start[axis_] += std::exchange(count[axis_], 1) * stride_[axis_];
    block[axis_] = layers % block_[axis_];
    check(
        H5Sselect_hyperslab(space, H5S_SELECT_OR, start.data(), stride_.data(), count.data(), block.data()));
  }

 private:
  Shape start_;
  Shape stride_;
  Shape count_;
  Shape block_;
  std::size_t axis_ = 0;
};

/// A mapping's selection, on the extent that its dataset has now. Empty if the axes differ.
Handle on_extent(hid_t selection, hid_t extent) {
  if (H5Sget_select_type(selection) == H5S_SEL_ALL) return Handle(H5Scopy(extent));
  if (H5Sget_simple_extent_ndims(selection) != H5Sget_simple_extent_ndims(extent)) return {};
  Handle placed(H5Scopy(selection));
  check(H5Sextent_copy(placed, extent));
  return placed;
}

class SourceFinder {
 public:
  SourceFinder(const Variable& holder, KnownSources& known, int depth)
      : holder_(holder), known_(known), depth_(depth) {}

  VirtualLayout find() {
    constexpr int deepest = 8;
    if (depth_ > deepest) throw holder_.error("the virtual dataset is among its own sources");
    std::size_t mappings = 0;
    check(H5Pget_virtual_count(holder_.creation, &mappings));
    for (std::size_t i = 0; i < mappings; ++i) add_stored_mapping(i);
    layout_.creation = Handle(H5Pcopy(holder_.creation));
    return std::move(layout_);
  }

 private:
  void add_stored_mapping(std::size_t index) {
    const hid_t creation = holder_.creation;
    const std::string file = read_name(
        [&](char* into, std::size_t size) { return H5Pget_virtual_filename(creation, index, into, size); });
    const std::string dataset = read_name(
        [&](char* into, std::size_t size) { return H5Pget_virtual_dsetname(creation, index, into, size); });
    const Handle cells(H5Pget_virtual_vspace(creation, index));
    if (H5Sget_select_type(cells) == H5S_SEL_NONE) return;
    const Handle source_cells(H5Pget_virtual_srcspace(creation, index));
    const bool series = is_series(file) || is_series(dataset);
    for (std::uint64_t number = 0; series || number == 0; ++number) {
      file_name_ = numbered_name(file, std::to_string(number));
      dataset_name_ = numbered_name(dataset, std::to_string(number));
      const std::tuple key(holder_path_.native(), file_name_, dataset_name_);
      if (const auto found = known_.find(key); found != known_.end() && (found->second || number > 0)) {
        if (!found->second) break;
        const Shape& shape = found->second->shape;
        const Handle extent(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
        add_mapping(*found->second, extent, cells, source_cells, number);
      } else if (const auto source = open_source()) {
        const SourceFacts facts = facts_of(*source);
        const Handle extent(H5Dget_space(source->dataset));
        const bool has_cells = add_mapping(facts, extent, cells, source_cells, number);
        if (source->layout == H5D_VIRTUAL) {
          if (has_cells) add_nested(*source);
        } else if (!facts.shape.empty() && H5Sget_simple_extent_type(extent) == H5S_SIMPLE) {
          known_[key] = facts;
        }
      } else if (number == 0) {
        throw source_error(
            "is absent, and would read as fill values: put it back, or point HDF5_VDS_PREFIX at its folder");
      } else if (series_goes_on(holder_path_, file, dataset, number)) {
        throw source_error(
            "is absent, and the series would end there, although it has later sources: put it back");
      } else {
        known_[key] = std::nullopt;
        break;
      }
    }
  }

  std::unique_ptr<Variable> open_source() const {
    const auto path = find_source_file(holder_path_, file_name_);
    if (!path) return nullptr;
    Handle dataset = Handle::if_valid(H5Dopen2(open_for_reading(*path), dataset_name_.c_str(), H5P_DEFAULT));
    return dataset.empty() ? nullptr : std::make_unique<Variable>(std::move(dataset));
  }

  static SourceFacts facts_of(const Variable& source) {
    source.require_filters();
    const std::string path = canonical(Path(source.file_path()));
    return {status_of(path).as_input(path), source.path, source.stored_shape,
            source.filters.empty() ? 0 : cell_count(source.chunk)};
  }

  /// Returns false, and adds nothing, if the mapping has no cells.
  bool add_mapping(const SourceFacts& source, hid_t extent, hid_t cells, hid_t source_cells,
                   std::uint64_t number) {
    Mapping mapping{.file = source.file,
                    .dataset = source.dataset,
                    .cells = on_extent(cells, space_),
                    .source_cells = on_extent(source_cells, extent)};
    if (mapping.cells.empty() || mapping.source_cells.empty()) throw reshaped();
    if (const auto open = OpenSelection::of(source_cells))
      open->select(mapping.source_cells, 0, open->layers_within(source.shape));
    const std::uint64_t count = selected_cells(mapping.source_cells);
    if (const auto open = OpenSelection::of(cells)) {
      open->select(mapping.cells, number,
                   OpenSelection::of(source_cells) ? count / open->layer_cells() : open->block_layers());
      // HDF5 measures such a dataset by the sources that it can open.
      if (H5Sselect_valid(mapping.cells) <= 0)
        throw source_error(
            "cannot be opened by HDF5, which would leave it out: put it beside the virtual file");
    }
    if (count != selected_cells(mapping.cells) || H5Sselect_valid(mapping.source_cells) <= 0)
      throw reshaped();
    if (count == 0) return false;

    Box& bounds = mapping.bounds = {holder_.shape, holder_.shape};
    if (!holder_.shape.empty())
      check(H5Sget_select_bounds(mapping.cells, bounds.start.data(), bounds.size.data()));
    for (std::size_t axis = 0; axis < bounds.size.size(); ++axis) bounds.size[axis] += 1 - bounds.start[axis];
    layout_.largest_filtered_chunk = std::max(layout_.largest_filtered_chunk, source.filtered_chunk_cells);
    layout_.mappings.push_back(std::move(mapping));
    return true;
  }

  /// The last mapping's source is virtual too.
  void add_nested(const Variable& source) {
    auto nested = std::make_unique<VirtualLayout>(SourceFinder(source, known_, depth_ + 1).find());
    layout_.largest_filtered_chunk = std::max(layout_.largest_filtered_chunk, nested->largest_filtered_chunk);
    layout_.mappings.back().nested = std::move(nested);
  }

  Error source_error(std::string_view cause) const {
    return holder_.error(
        fmt::format("the virtual dataset's source {} in {} {}", dataset_name_, file_name_, cause));
  }
  Error reshaped() const { return source_error("no longer has the shape that was mapped"); }

  const Variable& holder_;
  KnownSources& known_;
  int depth_;
  Path holder_path_ = holder_.file_path();
  Handle space_{H5Dget_space(holder_.dataset)};
  VirtualLayout layout_;
  std::string file_name_;  ///< Of the source at hand.
  std::string dataset_name_;
};

}  // namespace

VirtualLayout find_virtual_sources(const Variable& variable, KnownSources& known) {
  return SourceFinder(variable, known, 0).find();
}

}  // namespace fanin::io::hdf5
