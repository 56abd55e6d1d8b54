#include "io/hdf5/box_reader.hpp"

#include <algorithm>
#include <exception>

#include "io/hdf5/classic_reader.hpp"
#include "io/hdf5/virtual_reader.hpp"

namespace fanin::io::hdf5 {
namespace {

std::string reading_failure(const Variable& variable) {
  return detail::printable(variable.file_path() + ", " + variable.path) + " cannot be read";
}

/// Allocates HDF5's strings. It stores any exception for later, because none may propagate through C.
struct StringAllocator {
  StringBlocks& strings;
  std::exception_ptr failure;

  static void* allocate(std::size_t bytes, void* self) noexcept try {
    return static_cast<StringAllocator*>(self)->strings.allocate(bytes);
  } catch (const std::exception&) {
    static_cast<StringAllocator*>(self)->failure = std::current_exception();
    return nullptr;
  }
};

class LibraryReader : public BoxReader {
 public:
  explicit LibraryReader(const Feed& feed) : feed_(feed) {}

  void read(const Box& box, char* into, StringBlocks& strings) override {
    if (space_.empty()) start();
    StringAllocator allocator{strings, {}};
    if (feed_.variable_text)
      check(H5Pset_vlen_mem_manager(
          transfer_, StringAllocator::allocate, &allocator, [](void*, void*) {}, nullptr));
    // HDF5 leaves the buffer alone where nothing was written and the dataset has no fill value.
    if (may_skip_cells_) std::memset(into, 0, cell_count(box.size) * feed_.element_bytes);
    const Handle in_memory(H5Screate_simple(static_cast<int>(box.size.size()), box.size.data(), nullptr));
    if (!box.size.empty())
      check(H5Sselect_hyperslab(space_, H5S_SELECT_SET, box.start.data(), nullptr, box.size.data(), nullptr));
    try {
      if (virtual_) return virtual_->read(in_memory, space_, into);
      if (H5Dread(feed_.variable->dataset, type_, in_memory, space_, transfer_, into) < 0)
        throw last_error(failure_, Error::Kind::input);
    } catch (const Error&) {
      if (allocator.failure) std::rethrow_exception(allocator.failure);
      throw;
    }
  }

 private:
  /// Most feeds bypass the HDF5 library, and never need this.
  void start() {
    const Variable& variable = *feed_.variable;
    transfer_ = Handle(H5Pcreate(H5P_DATASET_XFER));
    may_skip_cells_ = feed_.converted >= 0 || lacks_fill(variable.creation);
    failure_ = reading_failure(variable);
    if (variable.layout == H5D_VIRTUAL) virtual_.emplace(feed_.storage.sources, type_, transfer_);
    const Shape& shape = variable.stored_shape;
    space_ = Handle(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
  }

  static bool lacks_fill(hid_t creation) {
    H5D_fill_time_t time = H5D_FILL_TIME_NEVER;
    H5D_fill_value_t value = H5D_FILL_VALUE_UNDEFINED;
    check(H5Pget_fill_time(creation, &time));
    check(H5Pfill_value_defined(creation, &value));
    return time == H5D_FILL_TIME_NEVER || value == H5D_FILL_VALUE_UNDEFINED;
  }

  const Feed& feed_;
  hid_t type_ = feed_.converted >= 0 ? feed_.converted : hid_t{feed_.variable->type};
  Handle space_;
  Handle transfer_;
  bool may_skip_cells_ = false;
  std::string failure_;
  std::optional<VirtualReader> virtual_;
};

/// Reads a contiguous dataset directly, bypassing HDF5, whenever a box is one contiguous byte range.
class ContiguousReader : public LibraryReader {
 public:
  ContiguousReader(const Feed& feed, haddr_t address, const detail::File& file,
                   std::unique_ptr<StringHeap> heap)
      : LibraryReader(feed),
        file_(file),
        address_(address),
        heap_(std::move(heap)),
        element_bytes_(heap_ ? StringHeap::reference_bytes : feed.element_bytes),
        strides_(strides_of(feed.variable->stored_shape, element_bytes_)) {}

  void read(const Box& box, char* into, StringBlocks& strings) override {
    if (read_run(box, into, strings)) return;
    strings.clear();
    LibraryReader::read(box, into, strings);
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

/// Reads consecutive whole, unfiltered chunks directly into the output, with no copy and no HDF5 selection.
class PlainChunkReader : public BoxReader {
 public:
  PlainChunkReader(const Feed& feed, std::unique_ptr<BoxReader> others)
      : variable_(*feed.variable),
        bytes_(cell_count(variable_.chunk) * feed.element_bytes),
        others_(std::move(others)) {}

  void read(const Box& box, char* into, StringBlocks& strings) override {
    const std::optional<std::size_t> axis = stacking_axis(box);
    bool done = axis.has_value();
    Shape start = box.start;
    for (char* next = into; done && start[*axis] < box.start[*axis] + box.size[*axis]; next += bytes_) {
      done = read_plain_chunk(variable_.dataset, start, bytes_, next);
      start[*axis] += variable_.chunk[*axis];
    }
    if (!done) others_->read(box, into, strings);
  }
  const char* view(const Box& box) override { return stacking_axis(box) ? nullptr : others_->view(box); }

 private:
  /// The axis along which the box consists of whole chunks that are consecutive in a contiguous array.
  std::optional<std::size_t> stacking_axis(const Box& box) const {
    const Shape& chunk = variable_.chunk;
    std::size_t axis = 0;
    while (axis + 1 < chunk.size() && box.size[axis] == 1) ++axis;
    for (std::size_t own = 0; own < chunk.size(); ++own) {
      if (box.start[own] % chunk[own] != 0 ||
          (own == axis ? box.size[own] % chunk[own] != 0 : box.size[own] != chunk[own]))
        return std::nullopt;
    }
    return axis;
  }

  const Variable& variable_;
  std::size_t bytes_;
  std::unique_ptr<BoxReader> others_;
};

class CountingReader : public BoxReader {
 public:
  void read(const Box& box, char* into, StringBlocks& /*strings*/) override {
    for (hsize_t i = 0; i < box.size[0]; ++i)
      detail::store<std::int64_t>(into + i * sizeof(std::int64_t), box.start[0] + i);
  }
};

/// Reads a netCDF variable that ends before its unlimited dimension does.
class PaddingReader : public BoxReader {
 public:
  PaddingReader(const Feed& feed, std::unique_ptr<BoxReader> stored)
      : feed_(feed), stored_(std::move(stored)) {
    padding_.resize(std::max(feed.element_bytes, sizeof(Exact)));
    const hid_t type = feed.converted >= 0 ? feed.converted : hid_t{feed.variable->type};
    if (H5Tget_class(type) == H5T_STRING) return;
    const Handle number(H5Tget_class(type) == H5T_ENUM ? H5Tget_super(type) : H5Tcopy(type));
    detail::store(padding_.data(), feed.padding);
    check(H5Tconvert(H5T_NATIVE_LDOUBLE, number, 1, padding_.data(), nullptr, H5P_DEFAULT));
  }

  void read(const Box& box, char* into, StringBlocks& strings) override {
    const Shape& ends = feed_.variable->stored_shape;
    Box part = box;
    for (std::size_t axis = 0; axis < ends.size(); ++axis)
      part.size[axis] = std::min(box.size[axis], ends[axis] - std::min(ends[axis], box.start[axis]));
    if (part == box) return stored_->read(box, into, strings);

    const std::size_t bytes = feed_.element_bytes;
    copy_cells(cell_count(box.size), bytes, padding_.data(), 0, into, bytes);
    if (cell_count(part.size) == 0) return;
    part_.resize(cell_count(part.size) * bytes);
    stored_->read(part, part_.data(), strings);
    copy_cells(part.size, bytes, part_.data(), strides_of(part.size, bytes), into,
               strides_of(box.size, bytes));
  }

 private:
  const Feed& feed_;
  std::unique_ptr<BoxReader> stored_;
  std::vector<char> padding_;
  detail::ByteBuffer part_;
};

std::unique_ptr<BoxReader> stored_reader(const Feed& feed, std::size_t grid_axes, const detail::File& file) {
  const Variable& variable = *feed.variable;
  if (variable.classic) return classic_reader(variable, *variable.classic, file);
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

}  // namespace

std::unique_ptr<BoxReader> box_reader(const Feed& feed, std::size_t grid_axes, const detail::File& file) {
  if (feed.variable->is_bare_dimension) return std::make_unique<CountingReader>();
  std::unique_ptr<BoxReader> stored = stored_reader(feed, grid_axes, file);
  const Variable& variable = *feed.variable;
  // A coordinate is read repeatedly, so cache it.
  if (variable.layout == H5D_CHUNKED && variable.filters.empty() && feed.converted < 0 &&
      feed.axes.size() == grid_axes)
    stored = std::make_unique<PlainChunkReader>(feed, std::move(stored));
  if (variable.shape == variable.stored_shape) return stored;
  return std::make_unique<PaddingReader>(feed, std::move(stored));
}

}  // namespace fanin::io::hdf5
