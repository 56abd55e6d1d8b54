#include "io/hdf5/classic_reader.hpp"

#include <algorithm>

namespace fanin::io::hdf5 {
namespace {

/// Long byte ranges are read directly into the output. Short ranges that are close together, such as one
/// value in each record, are read in one call with their gaps, and then gathered.
class ClassicReader : public BoxReader {
 public:
  ClassicReader(const Variable& variable, const ClassicPlace& place, const detail::File& file)
      : file_(file),
        address_(place.address),
        element_bytes_(H5Tget_size(variable.type)),
        strides_(strides_of(variable.shape, element_bytes_)) {
    if (place.record_bytes != 0) strides_.front() = place.record_bytes;
  }

  void read(const Box& box, char* into, StringBlocks& /*strings*/) override {
    std::uint64_t first = address_;
    for (std::size_t axis = 0; axis < strides_.size(); ++axis) first += box.start[axis] * strides_[axis];
    read_from(first, box.size, into);
  }

 private:
  /// Copying this many bytes costs about as much as one more system call.
  static constexpr std::uint64_t most_gap_bytes = 4 << 10;
  static constexpr std::uint64_t block_bytes = 128 << 10;

  std::uint64_t span_of(const Shape& size) const {
    std::uint64_t span = element_bytes_;
    for (std::size_t axis = 0; axis < size.size(); ++axis) span += (size[axis] - 1) * strides_[axis];
    return span;
  }

  void read_from(std::uint64_t first, const Shape& size, char* into) {
    const std::uint64_t bytes = cell_count(size) * element_bytes_;
    const std::uint64_t span = span_of(size);
    if (span == bytes) return read_run(first, into, bytes);

    const std::size_t outer = std::ranges::find_if(size, [](hsize_t n) { return n > 1; }) - size.begin();
    const std::uint64_t step_bytes = bytes / size[outer];
    const std::uint64_t stride = strides_[outer];
    const std::uint64_t steps_in_block = stride - step_bytes <= most_gap_bytes ? block_bytes / stride : 0;
    if (size[outer] <= steps_in_block) {
      // One serves all the columns of a job.
      thread_local detail::ByteBuffer block;
      block.resize(span);
      read_run(first, block.data(), span);
      return copy_cells(size, element_bytes_, block.data(), strides_, into, strides_of(size, element_bytes_));
    }
    Shape part = size;
    for (std::uint64_t step = 0; step < size[outer]; step += part[outer]) {
      part[outer] = std::clamp<std::uint64_t>(steps_in_block, 1, size[outer] - step);
      read_from(first + step * stride, part, into + step * step_bytes);
    }
  }

  void read_run(std::uint64_t first, char* into, std::size_t bytes) const {
    if (file_.read_at(first, into, bytes) != bytes) throw detail::input_error(file_.name() + " is cut short");
  }

  const detail::File& file_;
  std::uint64_t address_;
  std::size_t element_bytes_;
  Shape strides_;
};

}  // namespace

std::unique_ptr<BoxReader> classic_reader(const Variable& variable, const ClassicPlace& place,
                                          const detail::File& file) {
  return std::make_unique<ClassicReader>(variable, place, file);
}

}  // namespace fanin::io::hdf5
