#include <libdeflate.h>

#include <algorithm>
#include <map>
#include <optional>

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

/// It has no state between chunks, so all columns share one.
libdeflate_decompressor* inflater() {
  thread_local const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> shared(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!shared) throw std::bad_alloc();
  return shared.get();
}

/// Decodes the usual chunks itself, because libdeflate is several times faster than HDF5's zlib.
class RawChunks {
 public:
  /// With `references`, the dataset holds variable-length strings, and they are left as they are stored.
  RawChunks(const Feed& feed, bool references) : feed_(feed), references_(references) {
    std::vector<H5Z_filter_t> ids(feed.variable->filters.size());
    std::ranges::transform(feed.variable->filters, ids.begin(), &Filter::id);
    const bool plain = ids.empty();
    // Fletcher-32 is redundant after deflate, whose own checksum is verified during decompression.
    if (!plain && ids.back() == H5Z_FILTER_FLETCHER32) ids.pop_back();
    shuffled_ = ids == std::vector{H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE};
    deflated_ = shuffled_ || ids == std::vector{H5Z_FILTER_DEFLATE};
    usable_ =
        feed.variable->layout == H5D_CHUNKED && (feed.converted < 0 || references) && (plain || deflated_);
  }

  /// False if the chunk is unusual, absent or damaged. HDF5 then reads it, or says what is wrong.
  bool read(const Shape& start, detail::ByteBuffer& into) {
    const hid_t dataset = feed_.variable->dataset;
    if (!usable_ || !deflated_) return usable_ && read_plain_chunk(dataset, start, into.size(), into.data());
    hsize_t stored_bytes = 0;
    if (H5Dget_chunk_storage_size(dataset, start.data(), &stored_bytes) < 0 || stored_bytes == 0)
      return false;
    std::uint32_t skipped_filters = 0;
    stored_.resize(stored_bytes);
    // HDF5 skips the shuffle of references, which is the first filter, except in its older versions.
    const bool skips_shuffle = shuffled_ && references_;
    if (read_raw_chunk(dataset, H5P_DEFAULT, start.data(), &skipped_filters, stored_.data()) < 0 ||
        skipped_filters != (skips_shuffle ? 1 : 0))
      return false;
    if (libdeflate_zlib_decompress(inflater(), stored_.data(), stored_.size(), into.data(), into.size(),
                                   nullptr) != LIBDEFLATE_SUCCESS) {
      return false;
    }
    if (shuffled_ && !skips_shuffle) {
      stored_.resize(into.size());
      unshuffle(into.data(), into.size() / feed_.element_bytes, feed_.element_bytes, stored_.data());
      std::swap(into, stored_);
    }
    return true;
  }

  const Feed& feed_;
  bool references_;
  bool usable_ = false;
  bool deflated_ = false;
  bool shuffled_ = false;
  detail::ByteBuffer stored_;
};

/// The chunks of a feed that are in memory.
class ChunkCache {
 public:
  /// `library` reads the chunks that are not decoded here. If it is null, the elements are string references.
  ChunkCache(const Feed& feed, bool revisits, BoxReader* library)
      : feed_(feed),
        size_(feed.storage.piece),
        element_bytes_(library != nullptr ? feed.element_bytes : StringHeap::reference_bytes),
        revisits_(revisits),
        raw_(feed, library == nullptr),
        library_(library) {
    // All chunks that one row spans must stay cached, however large they are.
    const std::size_t leading = feed.axes.size();
    std::uint64_t across = 1;
    for (std::size_t axis = leading; axis < size_.size(); ++axis) {
      across *=
          chunks_touched(feed.components.start[axis - leading], feed.components.size[axis - leading], axis);
    }
    constexpr std::uint64_t kept_bytes = 16 << 20;
    const std::uint64_t most_kept = feed.variable_text && library != nullptr ? 2 : 1024;
    capacity_ = std::max(across, std::min(most_kept, kept_bytes / (cell_count(size_) * element_bytes_)));
  }

  /// Returns false if a chunk needs the library and there is none, or if it has too much text to cache.
  bool read(const Box& box, char* into, StringBlocks& strings) {
    Shape counts(size_.size());
    for (std::size_t axis = 0; axis < size_.size(); ++axis)
      counts[axis] = chunks_touched(box.start[axis], box.size[axis], axis);
    const Shape strides = strides_of(box.size, element_bytes_);
    for (std::uint64_t i = 0, chunks = cell_count(counts); i < chunks; ++i) {
      Shape start = position_of(i, counts);
      for (std::size_t axis = 0; axis < size_.size(); ++axis)
        start[axis] = (start[axis] + box.start[axis] / size_[axis]) * size_[axis];
      auto kept = chunks_.find(start);
      if (kept == chunks_.end()) kept = load(start, strings.limit());
      if (kept == chunks_.end()) return false;
      copy_part(kept, box, into, strides, strings);
    }
    return true;
  }

  /// For elements without strings.
  const char* view(const Box& box) {
    Shape start = box.start;
    for (std::size_t axis = 0; axis < size_.size(); ++axis) {
      if (chunks_touched(box.start[axis], box.size[axis], axis) > 1) return nullptr;
      start[axis] -= start[axis] % size_[axis];
    }
    auto kept = chunks_.find(start);
    if (kept == chunks_.end()) kept = load(start, 0);
    const Chunk& chunk = kept->second;
    std::uint64_t first = 0;
    std::uint64_t span = element_bytes_;
    for (std::size_t axis = 0; axis < size_.size(); ++axis) {
      first += (box.start[axis] - start[axis]) * chunk.strides[axis];
      span += (box.size[axis] - 1) * chunk.strides[axis];
    }
    if (span != cell_count(box.size) * element_bytes_) return nullptr;
    const char* elements = chunk.bytes.data() + first;
    if (ends_chunk(start, box)) drop(kept);  // Its bytes stay as they are until the next is loaded.
    return elements;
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
    return std::min(start[axis] + size_[axis], feed_.variable->stored_shape[axis]);
  }

  /// Whether no later box will need the chunk.
  bool ends_chunk(const Shape& start, const Box& box) const {
    for (std::size_t axis = 0; axis < feed_.axes.size(); ++axis) {
      if (box.start[axis] + box.size[axis] < chunk_end(start, axis)) return false;
    }
    return !revisits_;
  }

  void copy_part(Chunks::iterator kept, const Box& box, char* into, const Shape& strides,
                 StringBlocks& strings) {
    const auto& [start, chunk] = *kept;
    const char* from = chunk.bytes.data();
    Shape part(size_.size());
    for (std::size_t axis = 0; axis < size_.size(); ++axis) {
      const hsize_t first = std::max(start[axis], box.start[axis]);
      const hsize_t end = std::min(chunk_end(start, axis), box.start[axis] + box.size[axis]);
      part[axis] = end - first;
      from += (first - start[axis]) * chunk.strides[axis];
      into += (first - box.start[axis]) * strides[axis];
    }
    copy_cells(part, element_bytes_, from, chunk.strides, into, strides);
    strings.share(chunk.strings);
    if (ends_chunk(start, box)) drop(kept);
  }

  void drop(Chunks::iterator kept) {
    spare_.push_back(std::move(kept->second.bytes));
    chunks_.erase(kept);
  }

  Chunks::iterator load(const Shape& start, std::size_t text_limit) {
    if (chunks_.size() >= capacity_) {
      drop(std::ranges::min_element(chunks_, {}, [](const auto& kept) { return kept.second.number; }));
    }
    constexpr std::size_t short_string_bytes = 64;
    Chunk chunk{.strings =
                    StringBlocks(std::max<std::size_t>(text_limit, cell_count(size_) * short_string_bytes))};
    if (!spare_.empty()) {
      chunk.bytes = std::move(spare_.back());
      spare_.pop_back();
    }
    chunk.number = loaded_++;
    chunk.bytes.resize(cell_count(size_) * element_bytes_);
    Box box{start, size_};
    if (!raw_.read(start, chunk.bytes)) {
      if (library_ == nullptr) return chunks_.end();
      for (std::size_t axis = 0; axis < size_.size(); ++axis)
        box.size[axis] = chunk_end(start, axis) - start[axis];
      try {
        library_->read(box, chunk.bytes.data(), chunk.strings);
      } catch (const TooMuchText&) {
        return chunks_.end();
      }
    }
    chunk.strides = strides_of(box.size, element_bytes_);
    return chunks_.emplace(start, std::move(chunk)).first;
  }

  const Feed& feed_;
  const Shape& size_;
  std::size_t element_bytes_;
  bool revisits_;
  RawChunks raw_;
  BoxReader* library_;
  Chunks chunks_;  ///< By where they start.
  std::vector<detail::ByteBuffer> spare_;
  std::uint64_t capacity_;
  std::uint64_t loaded_ = 0;
};

class ChunkReader : public BoxReader {
 public:
  ChunkReader(const Feed& feed, bool revisits, const detail::File& file, std::unique_ptr<BoxReader> library)
      : has_strings_(feed.variable_text || has_references(feed.variable->type)),
        library_(std::move(library)),
        elements_(std::in_place, feed, revisits, library_.get()),
        heap_(StringHeap::of(*feed.variable, file)) {
    if (heap_) references_.emplace(feed, revisits, nullptr);
  }

  void read(const Box& box, char* into, StringBlocks& strings) override {
    if (heap_ && read_from_heap(box, into, strings)) return;
    strings.clear();
    if (elements_ && elements_->read(box, into, strings)) return;
    elements_.reset();  // Whole chunks hold too much text.
    strings.clear();
    library_->read(box, into, strings);
  }

  const char* view(const Box& box) override { return has_strings_ ? nullptr : elements_->view(box); }

 private:
  /// A chunk's strings may be far larger than the chunk, so only those of the box are read.
  bool read_from_heap(const Box& box, char* into, StringBlocks& strings) {
    box_references_.resize(cell_count(box.size) * StringHeap::reference_bytes);
    if (references_->read(box, box_references_.data(), strings) &&
        heap_->resolve(box_references_.view(), into, strings))
      return true;
    references_.reset();
    heap_.reset();
    return false;
  }

  bool has_strings_;
  std::unique_ptr<BoxReader> library_;
  std::optional<ChunkCache> elements_;
  std::unique_ptr<StringHeap> heap_;
  std::optional<ChunkCache> references_;
  detail::ByteBuffer box_references_;
};

}  // namespace

bool read_plain_chunk(hid_t dataset, const Shape& start, std::size_t bytes, char* into) {
  hsize_t stored_bytes = 0;
  std::uint32_t skipped_filters = 0;
  return H5Dget_chunk_storage_size(dataset, start.data(), &stored_bytes) >= 0 && stored_bytes == bytes &&
         read_raw_chunk(dataset, H5P_DEFAULT, start.data(), &skipped_filters, into) >= 0;
}

std::unique_ptr<BoxReader> chunk_reader(const Feed& feed, bool revisits, const detail::File& file,
                                        std::unique_ptr<BoxReader> library) {
  return std::make_unique<ChunkReader>(feed, revisits, file, std::move(library));
}

}  // namespace fanin::io::hdf5
