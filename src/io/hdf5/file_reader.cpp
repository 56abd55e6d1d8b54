#include "io/hdf5/file_reader.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cmath>

namespace fanin::io::hdf5 {

FileReader::FileReader(const std::string& path, const std::string& table,
                       std::span<const ColumnRequest> requests, std::uint64_t rows)
    : catalog_(path, table),
      selection_(Selection::of(catalog_, requests)),
      file_(path, O_RDONLY),
      columns_(requests.size()) {
  if (!selection_ || cell_count(selection_->shape()) != rows) {
    throw detail::input_error(catalog_.place() + ": the file changed while the job ran");
  }
  const std::size_t grid_axes = selection_->shape().size();
  for (const Feed& feed : selection_->feeds()) {
    const bool spread = feed.axes.size() != grid_axes || !std::ranges::is_sorted(feed.axes);
    slabs_.push_back({box_reader(feed, grid_axes, file_), feed.cell_bytes(), spread});
  }
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const StoredColumn& column = selection_->columns()[i];
    const Variable& variable = *column.variable;
    const hid_t described =
        H5Tget_class(variable.type) == H5T_COMPOUND ? H5I_INVALID_HID : hid_t{variable.dataset};
    const auto make_decoder = column.field.cell.is_text() ? text_decoder : number_decoder;
    taps_.push_back({selection_->feed_of(i), selection_->offset_of(i),
                     make_decoder(column.field.cell, described,
                                  catalog_.place() + ", column " + detail::in_quotes(column.name))});
  }
}

void FileReader::read(std::uint64_t begin, std::uint64_t end, detail::FunctionRef<void(const Batch&)> visit) {
  selection_->for_each_window(begin, end, [&](const Box& window) {
    window_ = window;
    {
      const QuietErrors quiet;
      for (std::size_t i = 0; i < slabs_.size(); ++i) load(selection_->feeds()[i], slabs_[i]);
    }
    const std::uint64_t window_rows = cell_count(window.size);
    for (first_row_ = 0; first_row_ < window_rows; first_row_ += batch_rows) {
      const std::size_t rows = std::min<std::uint64_t>(batch_rows, window_rows - first_row_);
      for (std::size_t i = 0; i < taps_.size(); ++i) {
        const Slab& slab = slabs_[taps_[i].slab];
        const char* first = (slab.spread ? slab.cells : slab.stored).data() + first_row_ * slab.cell_bytes;
        columns_[i] = taps_[i].decoder->decode(first + taps_[i].offset, slab.cell_bytes, rows);
      }
      visit({rows, columns_, *this});
    }
  });
}

void FileReader::load(const Feed& feed, Slab& slab) const {
  Box box;
  for (const std::size_t axis : feed.axes) {
    box.start.push_back(window_.start[axis]);
    box.size.push_back(window_.size[axis]);
  }
  const Shape own_strides = strides_of(box.size, slab.cell_bytes);
  box.start.insert(box.start.end(), feed.components.start.begin(), feed.components.start.end());
  box.size.insert(box.size.end(), feed.components.size.begin(), feed.components.size.end());
  if (box != slab.box || slab.stored.empty()) {
    slab.strings.clear();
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

std::vector<Value> FileReader::attribute(const std::string& path) const {
  return remembered(taps_.size(), path, [&] {
    // A path without a leading slash starts at the table.
    const std::size_t name_start = path.rfind('/') + 1;
    const std::string owner_path = name_start == 0 ? "." : path.substr(0, name_start);
    const Handle owner = Handle::if_valid(H5Oopen(catalog_.table(), owner_path.c_str(), H5P_DEFAULT));
    return owner.empty() ? std::vector<AttributeValue>() : read_attribute(owner, path.substr(name_start));
  });
}

Value FileReader::column_attribute(std::size_t column, const std::string& name) const {
  const std::vector<Value>& values = remembered(
      column, name, [&] { return read_attribute(selection_->columns()[column].variable->dataset, name); });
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
