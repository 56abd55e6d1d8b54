#include <libdeflate.h>

#include <algorithm>
#include <map>

#include "io/hdf5/box_reader.hpp"

namespace fanin::io::hdf5 {
namespace {

#if H5_VERSION_GE(2, 0, 0)
constexpr auto read_raw_chunk = H5Dread_chunk1;
#else
constexpr auto read_raw_chunk = H5Dread_chunk;
#endif

/// Undoes HDF5's shuffle filter, which stores all first bytes, then all second bytes, and so on.
template <class Word>
void unshuffle_words(const unsigned char* planes, std::size_t count, Word* words) {
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    auto* bytes = reinterpret_cast<unsigned char*>(words + i);
#pragma GCC unroll 8
    for (std::size_t plane = 0; plane < sizeof(Word); ++plane) bytes[plane] = planes[plane * count + i];
  }
}

void unshuffle(const char* planes, std::size_t count, std::size_t element_bytes, char* into) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(planes);
  switch (element_bytes) {
    case 2: return unshuffle_words(bytes, count, reinterpret_cast<std::uint16_t*>(into));
    case 4: return unshuffle_words(bytes, count, reinterpret_cast<std::uint32_t*>(into));
    case 8: return unshuffle_words(bytes, count, reinterpret_cast<std::uint64_t*>(into));
    default: copy_cells({element_bytes, count}, 1, planes, {count, 1}, into, {1, element_bytes});
  }
}

/// Decodes the usual chunks itself, because libdeflate is several times faster than HDF5's zlib.
class RawChunks {
 public:
  RawChunks(const Feed& feed, const detail::File& file)
      : feed_(feed), heap_(StringHeap::of(*feed.variable, file)) {
    std::vector<H5Z_filter_t> ids(feed.variable->filters.size());
    std::ranges::transform(feed.variable->filters, ids.begin(), &Filter::id);
    const bool plain = ids.empty();
    // A checksum of the deflated bytes adds nothing to the one that is verified in inflating them.
    if (!plain && ids.back() == H5Z_FILTER_FLETCHER32) ids.pop_back();
    shuffled_ = ids == std::vector{H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE};
    if (shuffled_ || ids == std::vector{H5Z_FILTER_DEFLATE}) inflater_.reset(libdeflate_alloc_decompressor());
    usable_ = feed.variable->layout == H5D_CHUNKED && (feed.converted < 0 || (heap_ && !shuffled_)) &&
              (plain || inflater_);
  }

  /// False if the chunk is unusual, absent or damaged. HDF5 then reads it, or says what is wrong.
  bool read(const Shape& start, detail::ByteBuffer& into, StringBlocks& strings) {
    if (!heap_) return read_elements(start, into);
    references_.resize(into.size() / sizeof(char*) * StringHeap::reference_bytes);
    return read_elements(start, references_) && heap_->resolve(references_.view(), into.data(), strings);
  }

 private:
  bool read_elements(const Shape& start, detail::ByteBuffer& into) {
    const hid_t dataset = feed_.variable->dataset;
    hsize_t stored_bytes = 0;
    if (!usable_ || H5Dget_chunk_storage_size(dataset, start.data(), &stored_bytes) < 0 || stored_bytes == 0)
      return false;
    std::uint32_t skipped_filters = 0;
    if (!inflater_) {
      return stored_bytes == into.size() &&
             read_raw_chunk(dataset, H5P_DEFAULT, start.data(), &skipped_filters, into.data()) >= 0;
    }
    stored_.resize(stored_bytes);
    if (read_raw_chunk(dataset, H5P_DEFAULT, start.data(), &skipped_filters, stored_.data()) < 0 ||
        skipped_filters != 0)
      return false;
    if (libdeflate_zlib_decompress(inflater_.get(), stored_.data(), stored_.size(), into.data(), into.size(),
                                   nullptr) != LIBDEFLATE_SUCCESS) {
      return false;
    }
    if (shuffled_) {
      stored_.resize(into.size());
      unshuffle(into.data(), into.size() / feed_.element_bytes, feed_.element_bytes, stored_.data());
      std::swap(into, stored_);
    }
    return true;
  }

  const Feed& feed_;
  std::unique_ptr<StringHeap> heap_;
  detail::ByteBuffer references_;
  bool usable_ = false;
  bool shuffled_ = false;
  std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater_{
      nullptr, libdeflate_free_decompressor};
  detail::ByteBuffer stored_;
};

class ChunkReader : public BoxReader {
 public:
  ChunkReader(const Feed& feed, bool revisits, const detail::File& file, std::unique_ptr<BoxReader> library)
      : feed_(feed),
        size_(feed.storage.piece),
        revisits_(revisits),
        raw_(feed, file),
        library_(std::move(library)) {
    // However large they are, the chunks that one row lies in must stay.
    const std::size_t leading = feed.axes.size();
    std::uint64_t across = 1;
    for (std::size_t axis = leading; axis < size_.size(); ++axis) {
      across *=
          chunks_touched(feed.components.start[axis - leading], feed.components.size[axis - leading], axis);
    }
    constexpr std::uint64_t kept_bytes = 16 << 20;
    constexpr std::uint64_t most_kept = 1024;
    capacity_ = std::max(across, std::min(most_kept, kept_bytes / (cell_count(size_) * feed.element_bytes)));
  }

  void read(const Box& box, char* into, StringBlocks& strings) override {
    Shape counts(size_.size());
    for (std::size_t axis = 0; axis < size_.size(); ++axis)
      counts[axis] = chunks_touched(box.start[axis], box.size[axis], axis);
    const Shape strides = strides_of(box.size, feed_.element_bytes);
    for (std::uint64_t i = 0, chunks = cell_count(counts); i < chunks; ++i) {
      Shape start = position_of(i, counts);
      for (std::size_t axis = 0; axis < size_.size(); ++axis)
        start[axis] = (start[axis] + box.start[axis] / size_[axis]) * size_[axis];
      copy_part(start, box, into, strides, strings);
    }
  }

 private:
  struct Chunk {
    detail::ByteBuffer bytes;
    Shape strides;
    StringBlocks strings;
    std::uint64_t number = 0;  ///< In the order of loading.
  };
  using Chunks = std::map<Shape, Chunk>;

  std::uint64_t chunks_touched(hsize_t start, hsize_t size, std::size_t axis) const {
    return (start + size - 1) / size_[axis] - start / size_[axis] + 1;
  }

  hsize_t chunk_end(const Shape& start, std::size_t axis) const {
    return std::min(start[axis] + size_[axis], feed_.variable->shape[axis]);
  }

  void copy_part(const Shape& start, const Box& box, char* into, const Shape& strides,
                 StringBlocks& strings) {
    auto kept = chunks_.find(start);
    if (kept == chunks_.end()) kept = load(start);
    const Chunk& chunk = kept->second;
    const char* from = chunk.bytes.data();
    Shape part(size_.size());
    bool used_up = !revisits_;
    for (std::size_t axis = 0; axis < size_.size(); ++axis) {
      const hsize_t first = std::max(start[axis], box.start[axis]);
      const hsize_t end = std::min(chunk_end(start, axis), box.start[axis] + box.size[axis]);
      part[axis] = end - first;
      from += (first - start[axis]) * chunk.strides[axis];
      into += (first - box.start[axis]) * strides[axis];
      if (axis < feed_.axes.size() && end != chunk_end(start, axis)) used_up = false;
    }
    copy_cells(part, feed_.element_bytes, from, chunk.strides, into, strides);
    strings.insert(strings.end(), chunk.strings.begin(), chunk.strings.end());
    if (used_up) drop(kept);
  }

  void drop(Chunks::iterator kept) {
    spare_.push_back(std::move(kept->second.bytes));
    chunks_.erase(kept);
  }

  Chunks::iterator load(const Shape& start) {
    if (chunks_.size() >= capacity_) {
      drop(std::ranges::min_element(chunks_, {}, [](const auto& kept) { return kept.second.number; }));
    }
    Chunk chunk;
    if (!spare_.empty()) {
      chunk.bytes = std::move(spare_.back());
      spare_.pop_back();
    }
    chunk.number = loaded_++;
    chunk.bytes.resize(cell_count(size_) * feed_.element_bytes);
    Box box{start, size_};
    if (!raw_.read(start, chunk.bytes, chunk.strings)) {
      for (std::size_t axis = 0; axis < size_.size(); ++axis)
        box.size[axis] = chunk_end(start, axis) - start[axis];
      library_->read(box, chunk.bytes.data(), chunk.strings);
    }
    chunk.strides = strides_of(box.size, feed_.element_bytes);
    return chunks_.emplace(start, std::move(chunk)).first;
  }

  const Feed& feed_;
  const Shape& size_;
  bool revisits_;
  RawChunks raw_;
  std::unique_ptr<BoxReader> library_;
  Chunks chunks_;  ///< By where they start.
  std::vector<detail::ByteBuffer> spare_;
  std::uint64_t capacity_;
  std::uint64_t loaded_ = 0;
};

}  // namespace

std::unique_ptr<BoxReader> chunk_reader(const Feed& feed, bool revisits, const detail::File& file,
                                        std::unique_ptr<BoxReader> library) {
  return std::make_unique<ChunkReader>(feed, revisits, file, std::move(library));
}

}  // namespace fanin::io::hdf5
