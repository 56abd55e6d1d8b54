#include "io/hdf5/selection.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "io/allowances.hpp"
#include "io/inputs.hpp"

namespace fanin::io::hdf5 {
namespace {

constexpr std::uint64_t usual_text_bytes = 56;

void require_readable(const Catalog& catalog, const StoredColumn& column, const ColumnRequest& request) {
  const std::string place = catalog.place() + ", column " + detail::in_quotes(column.name);
  if (column.field.cell.type == CellType::Class::unreadable) {
    throw detail::input_error(
        place + ": its cells are lists, references or opaque bytes, not single numbers or strings");
  }
  if (!column.conventions.fault.empty()) throw detail::input_error(place + ": " + column.conventions.fault);
  if (request.decoded_time && column.has_time_zone) {
    throw detail::input_error(
        place +
        ": pandas stored its times in UTC, but they have another time zone, so their dates are "
        "ambiguous (save it again after tz_localize(None) or tz_convert(\"UTC\"))");
  }
  const bool all_missing = column.categories && column.categories->bytes == 0;
  if (request.reading == Reading::number && column.is_text() && !all_missing) {
    throw detail::input_error(place + ": it holds text, where numbers are needed");
  }
}

/// For short rows, reading them whole and picking components in memory is faster, unless chunks separate the
/// components.
bool reads_whole_rows(const StoredColumn& column) {
  constexpr std::uint64_t short_row_bytes = 4096;
  const Variable& variable = *column.variable;
  const auto inner = [&](const Shape& shape) {
    return Shape(shape.end() - std::ssize(column.component), shape.end());
  };
  if (variable.is_letters) return true;
  if (!variable.chunk.empty() && inner(variable.chunk) != inner(variable.shape)) return false;
  return cell_count(inner(variable.shape)) * H5Tget_size(variable.type) <= short_row_bytes;
}

}  // namespace

std::unique_ptr<Selection> Selection::of(Catalog& catalog, std::span<const ColumnRequest> requests) {
  const auto has_no_rows = [](const Catalog::Member& member) {
    return cell_count(member.variable->shape) == 0;
  };
  if (requests.empty() && catalog.members().empty()) return nullptr;
  std::vector<StoredColumn> columns;
  for (const ColumnRequest& request : requests) {
    auto column = catalog.find(request.name);
    if (!column && std::ranges::all_of(catalog.members(), has_no_rows)) return nullptr;
    if (!column) throw catalog.no_column(request.name);
    if (!has_no_rows({"", column->variable})) require_readable(catalog, *column, request);
    columns.push_back(std::move(*column));
  }
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (columns[i].mask.empty()) continue;
    auto mask = catalog.find(columns[i].mask);
    if (!mask || !mask->field.cell.is_number()) throw catalog.no_column(columns[i].mask);
    columns.push_back(std::move(*mask));
  }
  Grid grid = find_grid(catalog, columns);
  return std::make_unique<Selection>(catalog, std::move(columns), std::move(grid),
                                     std::ranges::any_of(requests, &ColumnRequest::in_order));
}

std::unique_ptr<Selection> Selection::of_coordinate(Catalog& catalog, const ColumnRequest& request) {
  constexpr std::uint64_t longest = 1 << 18;
  std::optional<StoredColumn> column = catalog.find(request.name);
  if (!column || !column->variable->is_scale || !column->mask.empty()) return nullptr;
  const Shape& shape = column->variable->shape;
  if (shape.size() != 1 || shape.front() == 0 || shape.front() > longest) return nullptr;
  require_readable(catalog, *column, request);
  Grid grid{shape, column->variable, {{0}}};
  std::vector<StoredColumn> columns;
  columns.push_back(std::move(*column));
  return std::make_unique<Selection>(catalog, std::move(columns), std::move(grid), false);
}

Selection::Selection(Catalog& catalog, std::vector<StoredColumn> columns, Grid grid, bool in_order)
    : path_(catalog.path()), columns_(std::move(columns)), grid_(std::move(grid)), in_order_(in_order) {
  for (std::size_t column = 0; column < columns_.size(); ++column) add_to_feed(column, catalog.known_sources);
  // Rows that are only counted can be stale or count twice too.
  const Variable& counted = *grid_.variable;
  if (std::ranges::find(feeds_, &counted, &Feed::variable) == feeds_.end() &&
      (counted.layout == H5D_VIRTUAL || counted.file_path() != path_))
    unread_storage_ = inspect_storage(counted, path_, catalog.known_sources);
  for (const Feed& feed : feeds_)
    row_bytes_ += feed.cell_bytes() + (feed.variable_text ? usual_text_bytes : 0);
  row_bytes_ = std::max<std::uint64_t>(row_bytes_, 1);
  split_unit_ = split_unit();
}

void Selection::add_to_feed(std::size_t index, KnownSources& known) {
  const StoredColumn& column = columns_[index];
  const Variable& variable = *column.variable;
  const ElementField& field = column.field;
  const auto shared = std::ranges::find_if(feeds_, [&](const Feed& feed) {
    return feed.variable == &variable && feed.axes == grid_.axes[index] &&
           (feed.converted < 0) == field.converted.empty() &&
           (feed.converted < 0 || H5Tequal(feed.converted, field.converted) > 0);
  });
  feed_of_.push_back(shared - feeds_.begin());
  const std::size_t inner_axes = column.component.size();
  if (shared != feeds_.end()) {
    Box& box = shared->components;
    for (std::size_t axis = 0; axis < inner_axes; ++axis) {
      const hsize_t end = std::max(box.start[axis] + box.size[axis], column.component[axis] + 1);
      box.start[axis] = std::min(box.start[axis], column.component[axis]);
      box.size[axis] = end - box.start[axis];
    }
    return;
  }
  const Box whole_rows{Shape(inner_axes, 0),
                       {variable.shape.end() - std::ssize(column.component), variable.shape.end()}};
  feeds_.push_back(
      {.variable = &variable,
       .converted = field.converted,
       .element_bytes = variable.is_bare_dimension
                            ? field.cell.bytes
                            : H5Tget_size(field.converted.empty() ? hid_t{variable.type} : field.converted),
       .variable_text = field.cell.type == CellType::Class::variable_text,
       .axes = grid_.axes[index],
       .components = reads_whole_rows(column) ? whole_rows : Box{column.component, Shape(inner_axes, 1)},
       .storage = inspect_storage(variable, path_, known),
       .padding = column.conventions.padding});
}

std::size_t Selection::offset_of(std::size_t column) const {
  const Feed& feed = feeds_[feed_of_[column]];
  const Shape strides = strides_of(feed.components.size, feed.element_bytes);
  std::size_t offset = columns_[column].field.offset;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    offset += (columns_[column].component[axis] - feed.components.start[axis]) * strides[axis];
  }
  return offset;
}

std::vector<const Variable*> Selection::row_variables() const {
  std::vector<const Variable*> variables{grid_.variable};
  for (const Feed& feed : feeds_) {
    if (feed.axes.size() == shape().size()) variables.push_back(feed.variable);
  }
  return variables;
}

std::vector<InputFile> Selection::other_files(
    detail::FunctionRef<std::vector<InputFile>(const Storage&)> files_of) const {
  std::vector<InputFile> files = files_of(unread_storage_);
  for (const Feed& feed : feeds_) std::ranges::move(files_of(feed.storage), std::back_inserter(files));
  if (files.empty()) return files;
  std::ranges::sort(files, {}, &InputFile::path);
  files.erase(std::ranges::unique(files, {}, &InputFile::path).begin(), files.end());
  const std::string own = std::filesystem::canonical(path_);
  std::erase_if(files, [&](const InputFile& file) { return file.path == own; });
  return files;
}

std::vector<InputFile> Selection::source_files() const {
  return other_files([](const Storage& storage) { return storage.source_files(); });
}

std::vector<InputFile> Selection::linked_files() const {
  return other_files([](const Storage& storage) { return storage.linked_files; });
}

std::uint64_t Selection::other_files_fingerprint() const {
  std::vector<InputFile> files = source_files();
  std::ranges::move(linked_files(), std::back_inserter(files));
  return files.empty() ? 0 : fingerprint_inputs(files, "");
}

std::uint64_t Selection::reader_bytes() const {
  constexpr std::uint64_t mapping_bytes = 8 << 10;
  std::uint64_t bytes = unread_storage_.sources.mappings.size() * mapping_bytes;
  for (const StoredColumn& column : columns_)
    bytes += hdf5_column_bytes + (column.categories ? sizeof(ColumnBuffer) + column.categories->bytes : 0);
  for (const Feed& feed : feeds_) bytes += feed.storage.sources.mappings.size() * mapping_bytes;
  return bytes;
}

Shape Selection::common_chunk() const {
  const auto clipped = [&](hsize_t length, std::size_t axis) {
    return std::max<hsize_t>(1, std::min(length, shape()[axis]));
  };
  std::vector<Shape> pieces{Shape(shape().size(), 1)};
  for (const Feed& feed : feeds_) {
    if (feed.storage.piece.empty() || feed.axes.size() != shape().size()) continue;
    Shape& piece = pieces.emplace_back(shape().size());
    for (std::size_t own = 0; own < piece.size(); ++own)
      piece[feed.axes[own]] = clipped(feed.storage.piece[own], feed.axes[own]);
  }
  // Columns may be chunked differently. Split at the chunk boundaries that all share, unless those are too
  // far apart to keep the ranks busy. Then split at those of the largest chunks, and accept that two ranks
  // may decompress the same smaller chunk.
  Shape unit = std::ranges::max(pieces, {}, cell_count);
  constexpr std::uint64_t harmless_cells = 1 << 20;
  const std::uint64_t most_cells =
      std::max(2 * cell_count(unit), std::min(harmless_cells, cell_count(shape()) / 64));
  for (Shape& common : pieces) {
    for (std::size_t axis = 0; axis < unit.size(); ++axis)
      common[axis] = clipped(std::lcm(common[axis], unit[axis]), axis);
    if (cell_count(common) <= most_cells) unit = common;
  }
  return unit;
}

Shape Selection::split_unit() const {
  Shape unit = common_chunk();
  // Tiles are in row-major cell order if they span all axes after the first on which their extent exceeds 1.
  for (std::size_t axis = 1; in_order_ && axis < unit.size(); ++axis) {
    if (cell_count({unit.begin(), unit.begin() + static_cast<std::ptrdiff_t>(axis)}) > 1)
      unit[axis] = std::max<hsize_t>(1, shape()[axis]);
  }
  return unit;
}

/// Partitions are cut between tiles, so this must never change.
std::uint64_t Selection::tile_rows() const {
  constexpr std::uint64_t cached_bytes = 256 << 10;
  constexpr std::uint64_t most_bytes = 8 << 20;
  const std::uint64_t whole_batches = cached_bytes / row_bytes_ / batch_rows * batch_rows;
  return whole_batches != 0 ? whole_batches
                            : std::clamp<std::uint64_t>(most_bytes / row_bytes_, 1, batch_rows);
}

std::uint64_t Selection::window_rows() const {
  // A coordinate takes no room for each cell. A grid's window is larger, so that it is often several whole
  // maps.
  std::uint64_t cell_bytes = 0;
  for (const Feed& feed : feeds_) {
    if (feed.axes.size() > 1 || feed.axes.size() == shape().size())
      cell_bytes += feed.cell_bytes() + (feed.variable_text ? usual_text_bytes : 0);
  }
  const std::uint64_t cached_bytes = shape().size() > 1 ? 768 << 10 : 256 << 10;
  return std::clamp<std::uint64_t>(
      cached_bytes / std::max<std::uint64_t>(cell_bytes, 4) / batch_rows * batch_rows,
      std::min<std::uint64_t>(tile_rows(), batch_rows), most_encoded_rows);
}

std::uint64_t Selection::joined_rows() const {
  // Chunks that lie side by side on a later axis would have to be copied into each other.
  constexpr std::uint64_t large_chunk_rows = 8192;
  const auto thick = std::ranges::find_if(split_unit_, [](hsize_t length) { return length > 1; });
  const bool interleave =
      thick != split_unit_.end() &&
      !std::equal(thick + 1, split_unit_.end(), shape().end() - (split_unit_.end() - thick - 1));
  return interleave && cell_count(split_unit_) >= large_chunk_rows ? 1 : window_rows();
}

Tiling Selection::tiling(bool whole_windows) const {
  const Box whole{Shape(shape().size(), 0), shape()};
  Tiling tiling(whole, split_unit_, whole_windows ? joined_rows() : tile_rows());
  constexpr std::uint64_t many_windows = 16;
  if (!whole_windows || cell_count(shape()) < many_windows * window_rows()) return tiling;
  return {whole, tiling.joined_size(), joined_rows()};
}

void Selection::for_each_window(const Tiling& tiling, std::uint64_t begin, std::uint64_t end,
                                std::uint64_t most_bytes, detail::FunctionRef<void(const Box&)> visit) const {
  const bool crosses_chunks = in_order_ && split_unit_ != common_chunk();
  const std::uint64_t rows = std::max(window_rows(), crosses_chunks ? most_bytes / row_bytes_ : 0);
  tiling.for_each_block(begin, end, [&](const Box& block) {
    const Tiling pieces(block, split_unit_, joined_rows());
    pieces.for_each(0, pieces.tiles(), [&](const Box& piece) {
      if (cell_count(piece.size) <= rows) return visit(piece);
      const Tiling windows(piece, Shape(shape().size(), 1), rows);
      windows.for_each(0, windows.tiles(), visit);
    });
  });
}

}  // namespace fanin::io::hdf5
