#include "io/parquet/page_reader.hpp"

#include <algorithm>

#include "io/parquet/codecs.hpp"
#include "io/parquet/fault.hpp"
#include "io/parquet/integer_encodings.hpp"

namespace fanin::io::parquet {
namespace {

/// A header is longer only if it holds long statistics.
constexpr std::size_t usual_header_bytes = 256;

}  // namespace

void PageReader::start(InputReader& file, const ColumnMetaData& chunk, std::size_t read_bytes) {
  file_ = &file;
  codec_ = chunk.codec;
  read_bytes_ = read_bytes;
  window_offset_ = offset_ = chunk.offset();
  end_ = offset_ + chunk.total_compressed_size;
  window_.clear();
  header_ = {};
  was_loaded_ = true;
}

std::string_view PageReader::fill(std::size_t bytes, std::size_t ahead) {
  const std::size_t passed = std::min<std::uint64_t>(offset_ - window_offset_, window_.size());
  const std::size_t held = window_.size() - passed;
  if (held >= std::min<std::uint64_t>(bytes, end_ - offset_)) return window_.view().substr(passed);
  if (held != 0) std::memmove(window_.data(), window_.data() + passed, held);
  window_.resize(held);
  window_offset_ = offset_;
  const std::size_t size = std::min<std::uint64_t>(bytes + ahead, end_ - offset_);
  char* const start = room_.resize(window_, size);
  require_sound(file_->read_at(offset_ + held, start + held, size - held) == size - held, "it is cut off");
  return window_.view();
}

const PageHeader& PageReader::next() {
  constexpr std::size_t longest_header = 16 << 20;
  offset_ += header_.compressed_page_size;
  require_sound(offset_ < end_, "the column's pages hold fewer values than the footer says");
  const std::size_t ahead = std::exchange(was_loaded_, false) ? read_bytes_ : read_bytes_ / 32;
  for (std::size_t wanted = usual_header_bytes;;) {
    const std::string_view bytes = fill(wanted, ahead);
    if (const std::optional<std::size_t> size = parse(bytes, header_, room_)) {
      offset_ += *size;
      break;
    }
    require_sound(bytes.size() < std::min<std::uint64_t>(end_ - offset_, longest_header),
                  "a page's header cannot be read");
    wanted = 4 * bytes.size();
  }
  require_sound(header_.uncompressed_page_size >= 0 && header_.compressed_page_size >= 0 &&
                    static_cast<std::uint64_t>(header_.compressed_page_size) <= end_ - offset_,
                "a page does not fit its column");
  return header_;
}

PageReader::Content PageReader::load() {
  was_loaded_ = true;
  const std::size_t stored_size = header_.compressed_page_size;
  // Limit the read-ahead after a large page, since the surplus would only have to be moved.
  std::string_view stored =
      fill(stored_size, stored_size < read_bytes_ / 2 ? read_bytes_ - stored_size : usual_header_bytes)
          .substr(0, stored_size);
  require_sound(!header_.crc || *header_.crc == page_checksum(stored), "a page's checksum is wrong");

  std::string_view levels;
  bool is_compressed = codec_ != Codec::uncompressed;
  if (header_.type == PageType::data_v2 && header_.data_v2) {
    const DataPageHeaderV2& page = *header_.data_v2;
    levels =
        take_bytes(stored, std::uint64_t{static_cast<std::uint32_t>(page.repetition_levels_byte_length)} +
                               static_cast<std::uint32_t>(page.definition_levels_byte_length));
    is_compressed = is_compressed && page.is_compressed.value_or(true);
  }
  if (!is_compressed) return {levels, stored};

  require_sound(levels.size() <= static_cast<std::size_t>(header_.uncompressed_page_size),
                "a page is smaller than its levels");
  const std::size_t size = header_.uncompressed_page_size - levels.size();
  decompressed_.clear();
  decompress(codec_, stored, {room_.resize(decompressed_, size), size});
  return {levels, decompressed_.view()};
}

}  // namespace fanin::io::parquet
