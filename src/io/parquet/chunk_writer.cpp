#include "io/parquet/chunk_writer.hpp"

#include <bit>

#include "fanin/detail/base/hash.hpp"
#include "io/parquet/codecs.hpp"
#include "io/parquet/integer_encodings.hpp"

namespace fanin::io::parquet {
namespace {

constexpr std::size_t page_rows = 1 << 15;
constexpr std::size_t page_bytes = 256 << 10;
constexpr std::size_t dictionary_entries = 1 << 14;
constexpr std::size_t dictionary_bytes = 1 << 20;
constexpr std::size_t dictionary_slots = 4 * dictionary_entries;
constexpr std::size_t size_bytes = sizeof(std::uint32_t);

/// The format requires a zero minimum to be -0.0, and a zero maximum +0.0.
template <class Real>
void widen_zeros(std::string& least, std::string& greatest) {
  if (detail::load<Real>(least.data()) == 0) detail::store(least.data(), -Real{0});
  if (detail::load<Real>(greatest.data()) == 0) detail::store(greatest.data(), Real{0});
}

}  // namespace

ChunkWriter::ChunkWriter(const ResultType& type, Sink sink)
    : type_(type),
      width_(type.width()),
      sink_(sink),
      chunk_{.type = type.physical(), .codec = written_codec},
      slots_(dictionary_slots) {}

void ChunkWriter::add_plain(std::string_view value, detail::ByteBuffer& to) {
  if (width_ == 0) detail::store(to.extend(size_bytes), static_cast<std::uint32_t>(value.size()));
  detail::copy_padded(to.extend(value.size()), value.data(), value.size());
  if (!has_bounds_ || type_.less(value, least_.view())) least_.clear(), least_.append(value);
  if (!has_bounds_ || type_.less(greatest_.view(), value)) greatest_.clear(), greatest_.append(value);
  has_bounds_ = true;
}

bool ChunkWriter::add_code(std::string_view value) {
  using detail::ShortBytes;
  const bool is_short = value.size() <= ShortBytes::capacity;
  const ShortBytes start = ShortBytes::load_padded(value.data(), is_short ? value.size() : 0);
  const std::size_t lead = width_ == 0 ? size_bytes : 0;
  const auto is_entry = [&](std::size_t code) {
    const char* const entry = dictionary_.data() + entry_starts_[code] + lead;
    return entry_starts_[code + 1] - entry_starts_[code] == lead + value.size() &&
           (is_short ? ShortBytes::load_padded(entry, value.size()) == start
                     : detail::same_long_bytes(value, entry));
  };
  std::size_t slot = (is_short ? start.hash() : detail::hash_bytes(value)) % dictionary_slots;
  while (slots_[slot] != 0 && !is_entry(slots_[slot] - 1)) slot = (slot + 1) % dictionary_slots;
  if (slots_[slot] == 0) {
    if (entry_starts_.size() > dictionary_entries || dictionary_.size() + value.size() > dictionary_bytes)
      return false;
    slots_[slot] = entry_starts_.size();
    add_plain(value, dictionary_);
    entry_starts_.push_back(dictionary_.size());
  }
  codes_.push_back(slots_[slot] - 1);
  return true;
}

void ChunkWriter::add(std::span<const std::string_view> values) {
  for (const std::string_view value : values) {
    const bool is_null = value.data() == nullptr;
    if (is_null) {
      ++nulls_;
    } else if (!uses_dictionary_ || !add_code(value)) {
      if (uses_dictionary_) end_dictionary();
      add_plain(value, plain_);
    }
    levels_.push_back(is_null ? 0 : 1);
    if (levels_.size() == page_rows || plain_.size() >= page_bytes) end_page();
  }
}

void ChunkWriter::put_page(PageHeader header, std::string_view body) {
  compress(body, packed_);
  header.uncompressed_page_size = static_cast<std::int32_t>(body.size());
  header.compressed_page_size = static_cast<std::int32_t>(packed_.size());
  header.crc = page_checksum(packed_.view());
  const std::string head = serialized(header);
  chunk_.total_uncompressed_size += std::ssize(head) + std::ssize(body);
  chunk_.total_compressed_size += std::ssize(head) + header.compressed_page_size;
  if (header.dictionary) chunk_.data_page_offset = std::ssize(head) + header.compressed_page_size;
  for (const std::string_view bytes : {std::string_view(head), packed_.view()})
    uses_dictionary_ ? void(waiting_pages_ += bytes) : sink_(bytes);
}

void ChunkWriter::end_page() {
  if (levels_.empty()) return;
  body_.resize(size_bytes);
  encode_hybrid(levels_, 1, body_);
  detail::store(body_.data(), static_cast<std::uint32_t>(body_.size() - size_bytes));
  if (!codes_.empty()) {
    const auto width = std::max<unsigned>(1, std::bit_width(entry_starts_.size() - 2));
    *body_.extend(1) = static_cast<char>(width);
    encode_hybrid(codes_, width, body_);
  }
  body_.append(plain_.view());
  const auto rows = static_cast<std::int32_t>(levels_.size());
  put_page(
      {.data = DataPageHeader{rows, codes_.empty() ? PageEncoding::plain : PageEncoding::rle_dictionary}},
      body_.view());
  chunk_.num_values += rows;
  levels_.clear();
  codes_.clear();
  plain_.clear();
}

void ChunkWriter::end_dictionary() {
  const auto entries = static_cast<std::int32_t>(entry_starts_.size() - 1);
  // If no value has come twice, the dictionary is the page's plain form.
  const bool is_useless = waiting_pages_.empty() && std::ssize(codes_) == entries;
  if (is_useless) {
    codes_.clear();
    plain_ = std::move(dictionary_);
  } else {
    end_page();
  }
  uses_dictionary_ = false;
  if (!is_useless && entries != 0) {
    put_page({.type = PageType::dictionary, .dictionary = DictionaryPageHeader{entries}}, dictionary_.view());
    chunk_.dictionary_page_offset = 0;
  }
  sink_(waiting_pages_);
}

ColumnMetaData ChunkWriter::finish() {
  if (uses_dictionary_) end_dictionary();
  end_page();
  Statistics& statistics = chunk_.statistics.emplace(Statistics{.null_count = nulls_});
  constexpr std::size_t longest_bound = 128;
  if (has_bounds_ && std::max(least_.size(), greatest_.size()) <= longest_bound) {
    std::string& least = statistics.min_value.emplace(least_.view());
    std::string& greatest = statistics.max_value.emplace(greatest_.view());
    if (chunk_.type == PhysicalType::float32) widen_zeros<float>(least, greatest);
    if (chunk_.type == PhysicalType::float64) widen_zeros<double>(least, greatest);
  }
  return std::move(chunk_);
}

}  // namespace fanin::io::parquet
