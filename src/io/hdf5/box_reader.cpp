#include "io/hdf5/box_reader.hpp"

#include <algorithm>

namespace fanin::io::hdf5 {
namespace {

std::string reading_failure(const Variable& variable) {
  return detail::printable(variable.file_path() + ", " + variable.path) + " cannot be read";
}

void* allocate_for_library(std::size_t bytes, void* strings) noexcept try {
  return allocate_string(*static_cast<StringBlocks*>(strings), bytes);
} catch (const std::exception&) {
  return nullptr;  // HDF5 reports it: an exception must not pass through C.
}

class LibraryReader : public BoxReader {
 public:
  explicit LibraryReader(const Feed& feed) : feed_(feed), space_(H5Dget_space(feed.variable->dataset)) {}

  void read(const Box& box, char* into, StringBlocks& strings) override {
    const Variable& variable = *feed_.variable;
    if (feed_.variable_text)
      check(H5Pset_vlen_mem_manager(
          transfer_, allocate_for_library, &strings, [](void*, void*) {}, nullptr));
    // HDF5 leaves the buffer alone where nothing was written and the dataset has no fill value.
    if (may_skip_cells_) std::memset(into, 0, cell_count(box.size) * feed_.element_bytes);
    const Handle in_memory(H5Screate_simple(static_cast<int>(box.size.size()), box.size.data(), nullptr));
    if (!box.size.empty())
      check(H5Sselect_hyperslab(space_, H5S_SELECT_SET, box.start.data(), nullptr, box.size.data(), nullptr));
    const hid_t type = feed_.converted >= 0 ? feed_.converted : hid_t{variable.type};
    if (H5Dread(variable.dataset, type, in_memory, space_, transfer_, into) < 0)
      throw last_error(failure_, Error::Kind::input);
  }

 private:
  static bool lacks_fill(hid_t creation) {
    H5D_fill_time_t time = H5D_FILL_TIME_NEVER;
    H5D_fill_value_t value = H5D_FILL_VALUE_UNDEFINED;
    check(H5Pget_fill_time(creation, &time));
    check(H5Pfill_value_defined(creation, &value));
    return time == H5D_FILL_TIME_NEVER || value == H5D_FILL_VALUE_UNDEFINED;
  }

  const Feed& feed_;
  Handle space_;
  Handle transfer_{H5Pcreate(H5P_DATASET_XFER)};
  bool may_skip_cells_ = feed_.converted >= 0 || lacks_fill(feed_.variable->creation);
  std::string failure_ = reading_failure(*feed_.variable);
};

/// Reads a contiguous dataset past the library, whenever a box is one run of bytes.
class ContiguousReader : public LibraryReader {
 public:
  ContiguousReader(const Feed& feed, haddr_t address, const detail::File& file,
                   std::unique_ptr<StringHeap> heap)
      : LibraryReader(feed),
        file_(file),
        address_(address),
        heap_(std::move(heap)),
        element_bytes_(heap_ ? StringHeap::reference_bytes : feed.element_bytes),
        strides_(strides_of(feed.variable->shape, element_bytes_)) {}

  void read(const Box& box, char* into, StringBlocks& strings) override {
    if (!read_run(box, into, strings)) LibraryReader::read(box, into, strings);
  }

 private:
  bool read_run(const Box& box, char* into, StringBlocks& strings) {
    const std::size_t bytes = cell_count(box.size) * element_bytes_;
    std::uint64_t first = address_;
    std::uint64_t span = element_bytes_;
    for (std::size_t axis = 0; axis < strides_.size(); ++axis) {
      first += box.start[axis] * strides_[axis];
      span += (box.size[axis] - 1) * strides_[axis];
    }
    if (span != bytes) return false;
    if (heap_) references_.resize(bytes);
    if (file_.read_at(first, heap_ ? references_.data() : into, bytes) != bytes) {
      throw detail::input_error(file_.name() + " is cut short");
    }
    return !heap_ || heap_->resolve(references_.view(), into, strings);
  }

  const detail::File& file_;
  haddr_t address_;
  std::unique_ptr<StringHeap> heap_;
  detail::ByteBuffer references_;
  std::size_t element_bytes_;
  Shape strides_;
};

class CountingReader : public BoxReader {
 public:
  void read(const Box& box, char* into, StringBlocks& /*strings*/) override {
    for (hsize_t i = 0; i < box.size[0]; ++i)
      detail::store<std::int64_t>(into + i * sizeof(std::int64_t), box.start[0] + i);
  }
};

}  // namespace

std::unique_ptr<BoxReader> box_reader(const Feed& feed, std::size_t grid_axes, const detail::File& file) {
  const Variable& variable = *feed.variable;
  if (variable.is_bare_dimension) return std::make_unique<CountingReader>();
  if (!feed.storage.piece.empty()) {
    return chunk_reader(feed, feed.axes.size() < grid_axes, file, std::make_unique<LibraryReader>(feed));
  }
  if (variable.layout == H5D_CONTIGUOUS && H5Dget_storage_size(variable.dataset) != 0 &&
      variable.lies_in(file)) {
    const haddr_t address = H5Dget_offset(variable.dataset);
    auto heap = StringHeap::of(variable, file);
    if (address != HADDR_UNDEF && (feed.converted < 0 || heap))
      return std::make_unique<ContiguousReader>(feed, address, file, std::move(heap));
  }
  return std::make_unique<LibraryReader>(feed);
}

}  // namespace fanin::io::hdf5
