#include "io/hdf5/file_reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/allowance.hpp"

namespace fanin::io::hdf5 {
namespace {

CategoryValues read_categories(const Categories& place, const detail::Budget& budget) {
  CategoryValues categories;
  if (place.bytes == 0) return categories;
  FileReader reader(place.file, place.table, std::array{ColumnRequest{place.column}}, budget);
  reader.read(0, reader.selection().tiling().tiles(), [&](const Batch& batch) {
    categories.float32 = batch.columns[0].float32;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      Value& value = categories.values.emplace_back(batch.columns[0][row]);
      if (auto* text = std::get_if<std::string_view>(&value)) *text = categories.texts->keep(*text);
    }
  });
  return categories;
}

/// HDF5 holds a long string about three times while it reads it.
constexpr std::size_t budget_per_string_byte = 16;

std::size_t longest_string(const detail::Budget& budget) {
  return std::max<std::size_t>(4 << 20, budget.total / budget_per_string_byte);
}

}  // namespace

FileReader::FileReader(const std::string& path, const std::string& table,
                       std::span<const ColumnRequest> requests, const detail::Budget& budget)
    : budget_(budget),
      catalog_(path, table),
      selection_(Selection::of(catalog_, requests)),
      file_(path, O_RDONLY) {
  if (!selection_) throw catalog_.no_table();
  constexpr std::size_t window_text_bytes = 4 << 20;
  text_limit_ = window_text_bytes /
                std::max<std::size_t>(1, std::ranges::count(selection_->feeds(), true, &Feed::variable_text));
  const std::size_t grid_axes = selection_->shape().size();
  for (const Feed& feed : selection_->feeds()) {
    const bool spread = feed.axes.size() != grid_axes || !std::ranges::is_sorted(feed.axes);
    slabs_.push_back({box_reader(feed, grid_axes, file_), feed.cell_bytes(), spread});
  }
  for (const StoredColumn& column : selection_->columns()) {
    const std::size_t index = taps_.size();
    taps_.push_back({selection_->feed_of(index), selection_->offset_of(index), decoder_for(column)});
    if (index < requests.size() && !column.mask.empty())
      masks_.push_back({index, requests.size() + masks_.size(), {}});
  }
  columns_.resize(taps_.size());
}

std::unique_ptr<Decoder> FileReader::decoder_for(const StoredColumn& column) const {
  const std::string place = catalog_.place() + ", column " + detail::in_quotes(column.name);
  const auto make_decoder = column.field.cell.is_text() ? text_decoder : number_decoder;
  std::unique_ptr<Decoder> stored = make_decoder(column.field.cell, column.conventions, place);
  if (!column.categories) return stored;
  return category_decoder(std::move(stored), read_categories(*column.categories, budget_), place);
}

void FileReader::read(std::uint64_t begin, std::uint64_t end, detail::FunctionRef<void(const Batch&)> visit) {
  constexpr std::uint64_t least_bytes = 4 << 20;
  selection_->for_each_window(begin, end, least_bytes + budget_.total / 16,
                              [&](const Box& window) { read_window(window, visit); });
}

void FileReader::read_window(const Box& window, detail::FunctionRef<void(const Batch&)> visit) {
  const std::uint64_t window_rows = cell_count(window.size);
  window_ = window;
  if (window_rows > most_window_rows_ || !load_window()) {
    const Tiling parts(window, Shape(window.size.size(), 1), most_window_rows_);
    return parts.for_each(0, parts.tiles(), [&](const Box& part) { read_window(part, visit); });
  }
  for (first_row_ = 0; first_row_ < window_rows; first_row_ += batch_rows) {
    const std::size_t rows = std::min<std::uint64_t>(batch_rows, window_rows - first_row_);
    for (std::size_t i = 0; i < taps_.size(); ++i) {
      const Slab& slab = slabs_[taps_[i].slab];
      const char* first = (slab.spread ? slab.cells : slab.stored).data() + first_row_ * slab.cell_bytes;
      columns_[i] = taps_[i].decoder->decode(first + taps_[i].offset, slab.cell_bytes, rows);
    }
    for (Mask& mask : masks_) apply(mask, rows);
    visit({rows, std::span(columns_).first(columns_.size() - masks_.size()), *this});
  }
}

/// False if the window holds too much text. Either way, it adapts `most_window_rows_` to the text that it
/// saw.
bool FileReader::load_window() {
  const QuietErrors quiet;
  const std::uint64_t rows = cell_count(window_.size);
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

void FileReader::apply(Mask& mask, std::size_t rows) {
  Column& column = columns_[mask.masked];
  unsigned present = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    mask.kinds[row] = columns_[mask.mask].real(row) == 0 ? column.kind(row) : Kind::missing;
    present |= bit(mask.kinds[row]);
  }
  column.present = present;
  column.kinds = mask.kinds.data();
}

void FileReader::load(const Feed& feed, Slab& slab, std::size_t text_limit) const {
  Box box;
  for (const std::size_t axis : feed.axes) {
    box.start.push_back(window_.start[axis]);
    box.size.push_back(window_.size[axis]);
  }
  const Shape own_strides = strides_of(box.size, slab.cell_bytes);
  box.start.insert(box.start.end(), feed.components.start.begin(), feed.components.start.end());
  box.size.insert(box.size.end(), feed.components.size.begin(), feed.components.size.end());
  if (box != slab.box || slab.stored.empty()) {
    slab.strings = StringBlocks(text_limit);
    slab.window_size.clear();
    slab.stored.clear();  // It stays empty if reading fails.
    const std::size_t bytes = cell_count(box.size) * feed.element_bytes;
    slab.reader->read(box, slab.stored.room(bytes), slab.strings);
    slab.stored.resize(bytes);
    slab.box = std::move(box);
  }
  if (!slab.spread || slab.window_size == window_.size) return;

  Shape strides(window_.size.size(), 0);
  for (std::size_t own = 0; own < feed.axes.size(); ++own) strides[feed.axes[own]] = own_strides[own];
  slab.cells.resize(cell_count(window_.size) * slab.cell_bytes);
  copy_cells(window_.size, slab.cell_bytes, slab.stored.data(), strides, slab.cells.data(),
             strides_of(window_.size, slab.cell_bytes));
  slab.window_size = window_.size;
}

std::string FileReader::locate(std::size_t row) const {
  const Shape position = position_of(first_row_ + row, window_.size);
  std::string indices;
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    indices += (axis == 0 ? "" : ", ") + std::to_string(window_.start[axis] + position[axis]);
  }
  return catalog_.place() + (position.size() == 1 ? ", row " + indices : ", cell [" + indices + "]");
}

std::pair<Handle, std::string> FileReader::find_attribute(const std::string& path) const {
  // A path without a leading slash starts at the table.
  const std::size_t name_start = path.rfind('/') + 1;
  const std::string owner_path = name_start == 0 ? "." : path.substr(0, name_start);
  return {Handle::if_valid(H5Oopen(catalog_.table(), owner_path.c_str(), H5P_DEFAULT)),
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
