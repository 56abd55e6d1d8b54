#include "io/text/member_finder.hpp"

#include <zstd.h>

#include <algorithm>
#include <array>

#include "io/bgzf.hpp"
#include "io/text/decompress.hpp"

namespace fanin::io::text {
namespace {

constexpr std::string_view zstd_signature = "\x28\xB5\x2F\xFD";
/// Text that is stored as it is gets interrupted by a header after at most one block of either format.
constexpr std::uint64_t convincing_gzip_bytes = 2 * bgzf::most_block_bytes;
constexpr std::uint64_t convincing_zstd_bytes = std::uint64_t{4} * ZSTD_BLOCKSIZE_MAX;
constexpr std::size_t search_bytes = 64 << 10;

}  // namespace

MemberFinder::MemberFinder(const InputFile& input, Heartbeat heartbeat)
    : reader_(InputReader::open(input, std::move(heartbeat))), size_(input.size) {
  const std::string_view head = bytes_at(0, signature_bytes);
  format_ = is_gzip(head) ? Format::gzip : is_zstd(head) ? Format::zstd : Format::plain;
}

bool MemberFinder::has_several_members(std::uint64_t reach) {
  if (format_ == Format::gzip) {
    // bgzip's blocks may follow an ordinary member, such as a header that was put before them.
    return std::ranges::any_of(std::array{0, 1, 2, 3}, [&](std::uint64_t quarter) {
      return first_in(size_ / 4 * quarter, size_).has_value();
    });
  }
  reader_->announce(reach);
  const Walk first = pass_frame(0, reach);
  return first.valid && first.position < std::min(reach, size_);
}

std::optional<std::uint64_t> MemberFinder::first_in(std::uint64_t begin, std::uint64_t end) {
  const bool gzip = format_ == Format::gzip;
  const std::string_view signature = gzip ? bgzf::signature : zstd_signature;
  end = std::min({end, size_, gzip ? begin + bgzf::most_block_bytes : end});
  reader_->announce(end + 2 * (gzip ? convincing_gzip_bytes : convincing_zstd_bytes));
  while (begin < end) {
    const std::size_t searched = std::min<std::uint64_t>(search_bytes, end - begin);
    const std::size_t found = bytes_at(begin, searched + signature.size() - 1).find(signature);
    begin += std::min(found, searched);
    if (found == std::string_view::npos) continue;
    const Walk walk = pass_members(begin);
    if (walk.valid) return begin;
    begin = std::max(begin + 1, walk.position);  // The members on the way would all lead to the same fault.
  }
  return std::nullopt;
}

std::uint64_t MemberFinder::one_before(std::uint64_t position) {
  for (std::uint64_t step = search_bytes; step < position; position -= step, step *= 2) {
    if (const auto member = first_in(position - step, position)) return *member;
  }
  return 0;
}

/// Fewer bytes at the file's end. No byte is fetched twice on the way forwards, which a server would not
/// like.
std::string_view MemberFinder::bytes_at(std::uint64_t offset, std::size_t size) {
  constexpr std::size_t least_read = 4 << 10;
  const std::uint64_t held_end = buffer_offset_ + buffer_.size();
  if (offset < buffer_offset_ || std::min(offset + size, size_) > held_end || offset > held_end) {
    buffer_.erase(0, offset < buffer_offset_ ? std::string::npos : offset - buffer_offset_);
    buffer_offset_ = offset;
    const std::size_t kept = buffer_.size();
    buffer_.resize(std::max(size, least_read));
    buffer_.resize(kept + reader_->read_at(offset + kept, buffer_.data() + kept, buffer_.size() - kept));
  }
  return std::string_view(buffer_).substr(offset - buffer_offset_, size);
}

MemberFinder::Walk MemberFinder::pass_members(std::uint64_t start) {
  const bool gzip = format_ == Format::gzip;
  const std::uint64_t limit = std::min(size_, start + (gzip ? convincing_gzip_bytes : convincing_zstd_bytes));
  Walk walk{start};
  while (walk.valid && walk.position < limit)
    walk = gzip ? pass_block(walk.position) : pass_frame(walk.position, limit);
  return walk;
}

MemberFinder::Walk MemberFinder::pass_block(std::uint64_t start) {
  const std::size_t size = bgzf::block_bytes(bytes_at(start, bgzf::header_bytes));
  if (size < bgzf::end_marker.size() || start + size > size_) return {start, false};
  return {start + size};
}

/// Stops at the frame's end, or at its first block after `limit`. RFC 8878, section 3.1, has the fields.
MemberFinder::Walk MemberFinder::pass_frame(std::uint64_t start, std::uint64_t limit) {
  constexpr std::size_t least_frame_bytes = 8;
  const auto arrived = [&](std::uint64_t end) { return end <= size_ ? Walk{end} : Walk{start, false}; };
  const std::string_view head = bytes_at(start, least_frame_bytes);
  if (head.size() < least_frame_bytes || !is_zstd(head)) return {start, false};
  if (!head.starts_with(zstd_signature))
    return arrived(start + least_frame_bytes + detail::load<std::uint32_t>(head.data() + signature_bytes));

  const auto descriptor = static_cast<unsigned char>(head[signature_bytes]);
  const bool single_segment = (descriptor & 0x20U) != 0;
  const unsigned checksum_bytes = descriptor & 0x04U;
  const std::array dictionary_bytes{0U, 1U, 2U, 4U};
  const std::array content_size_bytes{single_segment ? 1U : 0U, 2U, 4U, 8U};
  if ((descriptor & 0x08U) != 0) return {start, false};
  std::uint64_t at = start + signature_bytes + (single_segment ? 1 : 2) + dictionary_bytes[descriptor & 3U] +
                     content_size_bytes[descriptor >> 6];
  for (;;) {
    constexpr std::size_t block_header_bytes = 3;
    constexpr unsigned repeated_byte = 1;
    constexpr unsigned reserved_type = 3;
    std::uint32_t header = 0;
    if (bytes_at(at, block_header_bytes).copy(reinterpret_cast<char*>(&header), block_header_bytes) <
        block_header_bytes)
      return {start, false};
    const unsigned type = header >> 1 & 3U;
    const unsigned size = header >> 3;
    if (header == 0 || type == reserved_type || size > ZSTD_BLOCKSIZE_MAX) return {start, false};
    at += block_header_bytes + (type == repeated_byte ? 1 : size);
    if ((header & 1U) != 0) return arrived(at + checksum_bytes);
    if (at >= limit) return at < size_ ? Walk{at} : Walk{start, false};
  }
}

}  // namespace fanin::io::text
