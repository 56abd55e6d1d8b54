#include "io/hdf5/file_reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>

#include "base/allowance.hpp"

namespace fanin::io::hdf5 {
namespace {

ColumnStore read_categories(const Categories& place, const detail::Budget& budget) {
  ColumnStore categories;
  if (place.bytes == 0) return categories;
  const auto reader =
      FileReader::open(place.file, place.table, std::array{ColumnRequest{place.column}}, budget);
  BatchFlattener flatten;
  const Tiling tiling = reader->selection().tiling();
  reader->read(tiling, 0, tiling.tiles(), [&](const Batch& encoded) {
    flatten(encoded, [&](const Batch& batch) { categories.append(batch.columns[0], batch.rows); });
  });
  return categories;
}

/// For numbers, a stamp that depends only on the entries. So the same coordinate in the next file gets the
/// same stamp.
std::uint64_t stamp_of(const Column& column, std::size_t entries) {
  if (uses_kinds(column) || (!column.all(Kind::integer) && !is_float(column.width))) return new_stamp();
  return with_numbers(column, [&](const auto* numbers) {
    const std::uint64_t type =
        column.present << 8 | static_cast<unsigned>(column.width) << 1 | (column.float32 ? 1 : 0);
    return joint_stamp(type, XXH3_64bits(numbers, entries * sizeof *numbers) | 1);
  });
}

/// HDF5 holds a long string about three times while it reads it.
constexpr std::size_t budget_per_string_byte = 16;

std::size_t longest_string(const detail::Budget& budget) {
  return std::max<std::size_t>(4 << 20, budget.total / budget_per_string_byte);
}

}  // namespace

std::unique_ptr<FileReader> FileReader::open(const std::string& path, const std::string& table,
                                             std::span<const ColumnRequest> requests,
                                             const detail::Budget& budget, const KnownSources& known) {
  auto catalog = std::make_shared<Catalog>(path, table);
  catalog->known_sources = known;
  auto selection = Selection::of(*catalog, requests);
  if (!selection) throw catalog->no_table();
  return std::make_unique<FileReader>(std::move(catalog), std::move(selection), requests.size(), budget);
}

FileReader::FileReader(std::shared_ptr<Catalog> catalog, std::unique_ptr<Selection> selection,
                       std::size_t requests, const detail::Budget& budget)
    : budget_(budget),
      catalog_(std::move(catalog)),
      selection_(std::move(selection)),
      file_(catalog_->path(), O_RDONLY) {
  constexpr std::size_t window_text_bytes = 4 << 20;
  text_limit_ = window_text_bytes /
                std::max<std::size_t>(1, std::ranges::count(selection_->feeds(), true, &Feed::variable_text));
  const std::size_t grid_axes = selection_->shape().size();
  for (const Feed& feed : selection_->feeds())
    slabs_.push_back({box_reader(feed, grid_axes, file_), feed.cell_bytes()});
  for (const StoredColumn& column : selection_->columns()) {
    const std::size_t index = taps_.size();
    taps_.push_back({selection_->feed_of(index), selection_->offset_of(index), decoder_for(column)});
    if (index < requests && !column.mask.empty()) masks_.push_back({index, requests + masks_.size(), {}});
  }
  columns_.resize(taps_.size());
}

std::unique_ptr<Decoder> FileReader::decoder_for(const StoredColumn& column) const {
  const std::string place = catalog_->place() + ", column " + detail::in_quotes(column.name);
  const CellType& cell = column.field.cell;
  std::unique_ptr<Decoder> stored = cell.is_string() ? string_decoder(cell, column.conventions)
                                    : cell.is_text() ? enum_decoder(cell, column.conventions, place)
                                                     : number_decoder(cell, column.conventions, place);
  if (!column.categories) return stored;
  return category_decoder(std::move(stored), read_categories(*column.categories, budget_), place);
}

void FileReader::read(const Tiling& tiling, std::uint64_t begin, std::uint64_t end,
                      detail::FunctionRef<void(const Batch&)> visit) {
  constexpr std::uint64_t least_bytes = 4 << 20;
  const bool all_in_pieces = std::ranges::all_of(selection_->feeds(), [](const Feed& feed) {
    return feed.axes.size() < 2 || !feed.storage.piece.empty();
  });
  selection_->for_each_window(tiling, begin, end, least_bytes + budget_.total / 16, [&](const Box& window) {
    const auto part = all_in_pieces ? kept_.within(window) : kept_.in_one_piece(window);
    if (part) read_window(*part, visit);
  });
}

void FileReader::read_window(const Box& window, detail::FunctionRef<void(const Batch&)> visit) {
  const std::uint64_t window_rows = cell_count(window.size);
  if (window_rows > most_window_rows_ || (window_.move_to(window, selection_->shape()), !load_window())) {
    const Tiling parts(window, Shape(window.size.size(), 1), most_window_rows_);
    return parts.for_each(0, parts.tiles(), [&](const Box& part) { read_window(part, visit); });
  }
  const bool cuts_strings = window.size.size() == 1 && std::ranges::any_of(taps_, [](const Tap& tap) {
                              return tap.decoder->wants_short_batches();
                            });
  const std::size_t most_rows = cuts_strings || !window_.is_one_batch() ? batch_rows : window_rows;
  for (first_row_ = 0; first_row_ < window_rows; first_row_ += most_rows) {
    const std::size_t rows = std::min<std::uint64_t>(most_rows, window_rows - first_row_);
    for (std::size_t column = 0; column < taps_.size(); ++column) decode(column, rows);
    hand_on(rows, visit);
  }
}

void FileReader::decode(std::size_t index, std::size_t rows) {
  Tap& tap = taps_[index];
  const Slab& slab = slabs_[tap.slab];
  // A dataset that lacks some of the grid's axes gives the same entries again and again.
  const bool recurs =
      window_.is_one_batch() && selection_->feeds()[tap.slab].axes.size() < window_.box().size.size();
  if (recurs && tap.decoded_stamp == slab.stamp) return;
  const std::size_t count = recurs ? cell_count(slab.entry_shape) : rows;
  const char* first = slab.entries + (recurs ? 0 : first_row_ * slab.cell_bytes);
  Column& column = columns_[index] = tap.decoder->decode(first + tap.offset, slab.cell_bytes, count);
  tap.decoded_stamp = slab.stamp;
  if (!recurs) return;
  if (column.encoding == Encoding::dictionary) {
    tap.looked_up.clear();
    tap.looked_up.append_rows(column, count);
    column = tap.looked_up.view();
  }
  column.encoding = slab.encoding;
  column.stamp = stamp_of(column, count);
}

void FileReader::hand_on(std::size_t rows, detail::FunctionRef<void(const Batch&)> visit) {
  const Batch batch{rows, columns_, *this, window_.runs()};
  if (masks_.empty()) return visit(batch);
  std::vector<Column> columns;
  flatten_(batch, [&](const Batch& plain) {
    columns.assign(plain.columns.begin(), plain.columns.end() - std::ssize(masks_));
    for (Mask& mask : masks_) {
      Column& column = columns[mask.masked];
      unsigned present = 0;
      for (std::size_t row = 0; row < plain.rows; ++row) {
        mask.kinds[row] = plain.columns[mask.mask].real(row) == 0 ? column.kind(row) : Kind::missing;
        present |= bit(mask.kinds[row]);
      }
      column.present = present;
      column.kinds = mask.kinds.data();
      column.stamp = 0;
    }
    visit(plain.with(columns));
  });
}

const KeptCells& FileReader::skip_by(RowFilter& filter) {
  const QuietErrors quiet;
  if (!ask_along(std::nullopt, filter).front()) return kept_.keep_none(), kept_;
  // A table's only axis has no coordinates that could be read apart.
  const std::size_t axes = selection_->shape().size();
  for (std::size_t axis = 0; axis < axes && axes > 1; ++axis) kept_.keep_along(axis, ask_along(axis, filter));
  return kept_;
}

/// Evaluates the filter for each position on an axis, or for the whole file if no axis is given.
std::vector<bool> FileReader::ask_along(std::optional<std::size_t> axis, RowFilter& filter) {
  std::vector<KnownValues> known(columns_.size() - masks_.size());
  std::vector<std::size_t> coordinates;
  bool varies = !axis;
  for (std::size_t column = 0; column < known.size(); ++column) {
    const Feed& feed = selection_->feeds()[taps_[column].slab];
    const bool along = axis && feed.axes == std::vector{*axis};
    if (!(along || feed.axes.empty()) || !filter.uses(column) || feed.variable_text ||
        !selection_->columns()[column].mask.empty())
      continue;
    coordinates.push_back(column);
    varies |= along;
  }
  std::vector<bool> kept;
  const Shape& shape = selection_->shape();
  std::vector<ColumnFlattener> flatteners(known.size());
  for (std::uint64_t first = 0, length = axis ? shape[*axis] : 1; varies && first < length;
       first += batch_rows) {
    const std::size_t count = std::min<std::uint64_t>(batch_rows, length - first);
    Box line{Shape(shape.size(), 0), Shape(shape.size(), 1)};
    if (axis) line.start[*axis] = first, line.size[*axis] = count;
    window_.move_to(line, shape);
    for (const std::size_t column : coordinates) {
      const std::size_t slab = taps_[column].slab;
      load(selection_->feeds()[slab], slabs_[slab], text_limit_);
      decode(column, count);
      known[column] = {KnownValues::Extent::exact,
                       flatteners[column](columns_[column], window_.runs(), 0, count)};
    }
    std::ranges::copy(filter.may_pass(count, known, *this), std::back_inserter(kept));
  }
  return kept;
}

/// False if the window holds too much text. Either way, it adapts `most_window_rows_` to the text that it
/// saw.
bool FileReader::load_window() {
  const QuietErrors quiet;
  const std::uint64_t rows = cell_count(window_.box().size);
  std::size_t most_text = 0;
  for (std::size_t i = 0; i < slabs_.size(); ++i) {
    try {
      load(selection_->feeds()[i], slabs_[i], rows == 1 ? longest_string(budget_) : text_limit_);
    } catch (const TooMuchText& text) {
      if (rows == 1) {
        first_row_ = 0;
        throw detail::budget_too_small(text.bytes * budget_per_string_byte,
                                       fmt::format("{}: a string of {} bytes", locate(0), text.bytes - 1));
      }
      most_window_rows_ = (rows + 3) / 4;
      return false;
    }
    most_text = std::max(most_text, slabs_[i].strings.bytes());
  }
  if (most_text <= text_limit_ / 4) most_window_rows_ = std::max(most_window_rows_, 2 * rows);
  return true;
}

void FileReader::load(const Feed& feed, Slab& slab, std::size_t text_limit) const {
  const Box& window = window_.box();
  Box box;
  for (const std::size_t axis : feed.axes) {
    box.start.push_back(window.start[axis]);
    box.size.push_back(window.size[axis]);
  }
  const Shape own_strides = strides_of(box.size, slab.cell_bytes);
  const std::uint64_t own_cells = cell_count(box.size);
  box.start.insert(box.start.end(), feed.components.start.begin(), feed.components.start.end());
  box.size.insert(box.size.end(), feed.components.size.begin(), feed.components.size.end());
  if (box != slab.box || slab.stored == nullptr) {
    slab.strings = StringBlocks(text_limit);
    slab.entry_shape.clear();
    slab.stored = nullptr;
    slab.stored = slab.reader->view(box);
    if (slab.stored == nullptr) {
      slab.read.clear();
      slab.reader->read(box, slab.read.room(own_cells * slab.cell_bytes), slab.strings);
      slab.stored = slab.read.data();
    }
    slab.box = std::move(box);
  }
  const Encoding encoding = window_.encoding_along(feed.axes);
  Shape shape = window_.entry_shape(encoding);
  if (shape == slab.entry_shape && encoding == slab.encoding) return;

  slab.entries = slab.stored;
  if (cell_count(shape) != own_cells || !std::ranges::is_sorted(feed.axes)) {
    Shape strides(shape.size(), 0);
    for (std::size_t own = 0; own < feed.axes.size(); ++own) strides[feed.axes[own]] = own_strides[own];
    slab.spread.resize(cell_count(shape) * slab.cell_bytes);
    copy_cells(shape, slab.cell_bytes, slab.stored, strides, slab.spread.data(),
               strides_of(shape, slab.cell_bytes));
    slab.entries = slab.spread.data();
  }
  slab.entry_shape = std::move(shape);
  slab.encoding = encoding;
  slab.stamp = new_stamp();
}

std::string FileReader::locate(std::size_t row) const {
  const Shape position = position_of(first_row_ + row, window_.box().size);
  std::string indices;
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    indices += (axis == 0 ? "" : ", ") + std::to_string(window_.box().start[axis] + position[axis]);
  }
  return catalog_->place() + (position.size() == 1 ? ", row " + indices : ", cell [" + indices + "]");
}

std::pair<Handle, std::string> FileReader::find_attribute(const std::string& path) const {
  // A path without a leading slash starts at the table.
  const std::size_t name_start = path.rfind('/') + 1;
  const std::string owner_path = name_start == 0 ? "." : path.substr(0, name_start);
  return {Handle::if_valid(H5Oopen(catalog_->table(), owner_path.c_str(), H5P_DEFAULT)),
          path.substr(name_start)};
}

std::vector<Value> FileReader::attribute(const std::string& path) const {
  return remembered(taps_.size(), path, [&] {
    const auto [owner, name] = find_attribute(path);
    return owner.empty() ? std::vector<AttributeValue>() : read_attribute(owner, name);
  });
}

bool FileReader::is_float32_attribute(const std::string& path) const {
  const auto [known, is_new] = float32_attributes_.try_emplace(path, false);
  if (is_new) {
    const QuietErrors quiet;
    const auto [owner, name] = find_attribute(path);
    known->second = !owner.empty() && holds_float32(owner, name);
  }
  return known->second;
}

Value FileReader::column_attribute(std::size_t column, const std::string& name) const {
  const std::vector<Value>& values = remembered(column, name, [&] {
    const StoredColumn& stored = selection_->columns()[column];
    if (name != "units" && name != "calendar") return read_attribute(stored.variable->dataset, name);
    const std::string& text = name == "units" ? stored.conventions.units : stored.conventions.calendar;
    return std::vector<AttributeValue>(text.empty() ? 0 : 1, text);
  });
  return values.empty() ? Value() : values.front();
}

const std::vector<Value>& FileReader::remembered(
    std::size_t owner, const std::string& name,
    detail::FunctionRef<std::vector<AttributeValue>()> read) const {
  if (const auto known = attributes_.find({owner, name}); known != attributes_.end())
    return known->second.first;
  const QuietErrors quiet;
  const std::vector<AttributeValue> stored = read();
  auto& [values, texts] = attributes_[{owner, name}];
  for (const AttributeValue& value : stored) {
    if (const auto* whole = std::get_if<Int128>(&value)) {
      const auto narrow = static_cast<std::int64_t>(*whole);
      values.push_back(*whole == narrow ? Value(narrow) : Value(*whole));
    } else if (const auto* real = std::get_if<double>(&value)) {
      values.push_back(std::isnan(*real) ? Value() : Value(*real));
    } else {
      detail::ByteBuffer& text = texts.emplace_back();
      text.room(1);
      text.append(std::get<std::string>(value));
      values.emplace_back(text.view());
    }
  }
  return values;
}

}  // namespace fanin::io::hdf5
