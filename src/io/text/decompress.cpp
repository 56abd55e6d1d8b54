#include "io/text/decompress.hpp"

#include <fmt/format.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <optional>

#include "io/allowances.hpp"

namespace fanin::io::text {
namespace {

bool is_gzip(std::string_view head) { return head.starts_with("\x1F\x8B"); }

bool is_zstd(std::string_view head) {
  if (head.size() < signature_bytes) return false;
  const auto signature = detail::load<std::uint32_t>(head.data());
  return signature == ZSTD_MAGICNUMBER ||
         (signature & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

constexpr std::size_t zstd_header_bytes = 18;  ///< At most.

/// Checks the frame that starts with `head`. Returns false if more of its header is needed.
bool check_zstd_frame(std::string_view head, const std::string& name, std::uint64_t budget) {
  std::uint64_t bytes = ZSTD_getFrameContentSize(head.data(), head.size());
  if (bytes == ZSTD_CONTENTSIZE_ERROR) return head.size() >= zstd_header_bytes;
  // The library has no stable call for the window's size. RFC 8878, section 3.1.1.1, has the fields.
  constexpr unsigned single_segment = 0x20;
  if (bytes != 0 && (static_cast<unsigned char>(head[4]) & single_segment) == 0) {
    const auto descriptor = static_cast<unsigned char>(head[5]);
    bytes = std::min(bytes, (std::uint64_t{8} + (descriptor & 7U)) << (7 + (descriptor >> 3)));
  }
  detail::require_budget(
      budget, text_allowance.budget_for(std::min<std::uint64_t>(bytes, std::uint64_t{1} << 50)),
      fmt::format("{} was compressed with a window of {} MiB (as by zstd's long mode), so it", name,
                  bytes >> 20));
  return true;
}

class GzipReader final : public Decompressor {
 public:
  GzipReader(std::string_view head, StoredBytes& stored) : Decompressor("gzip", head, stored) {
    start_member();
  }

 private:
  void start_member() {
    isal_inflate_init(&stream_);
    // ISA-L 2.30 forgets the flags of a header that comes in two pieces, unless the caller keeps the header.
    stream_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&header_.emplace());
  }

  std::size_t step(std::string_view& input, char* into, std::size_t size) override {
    if (!inside_member_) {
      // Tapes and some archivers pad a file with zeros.
      input.remove_prefix(std::min(input.find_first_not_of('\0'), input.size()));
      if (input.empty()) return 0;
      start_member();
    }
    stream_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(input.data()));
    stream_.avail_in = static_cast<std::uint32_t>(input.size());
    stream_.next_out = reinterpret_cast<std::uint8_t*>(into);
    stream_.avail_out = static_cast<std::uint32_t>(std::min<std::size_t>(size, INT32_MAX));
    const int status = header_ ? isal_read_gzip_header(&stream_, &*header_) : isal_inflate(&stream_);
    if (status < 0) {
      refuse(status == ISAL_INCORRECT_CHECKSUM ? "is damaged (its checksum is wrong)"
             : header_                         ? "is damaged (a member has no gzip header)"
                                               : "is damaged (it holds an invalid code)");
    }
    if (status == ISAL_DECOMP_OK) header_.reset();
    inside_member_ = stream_.block_state != ISAL_BLOCK_FINISH;
    input.remove_prefix(input.size() - stream_.avail_in);
    return reinterpret_cast<char*>(stream_.next_out) - into;
  }

  inflate_state stream_{};
  std::optional<isal_gzip_header> header_;  ///< While it is being read.
};

class ZstdReader final : public Decompressor {
 public:
  ZstdReader(std::string_view head, StoredBytes& stored, std::uint64_t budget)
      : Decompressor("zstd", head, stored), budget_(budget) {
    if (!stream_) throw std::bad_alloc();
    // The budget is the only limit.
    ZSTD_DCtx_setParameter(stream_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

 private:
  std::size_t step(std::string_view& input, char* into, std::size_t size) override {
    if (!inside_member_) header_.emplace();
    if (header_ && check_zstd_frame(header_->append(input.substr(0, zstd_header_bytes)), name(), budget_))
      header_.reset();
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{into, size, 0};
    const std::size_t status = ZSTD_decompressStream(stream_.get(), &to, &from);
    if (ZSTD_isError(status) != 0) refuse(fmt::format("cannot be read ({})", ZSTD_getErrorName(status)));
    inside_member_ = status != 0;
    input.remove_prefix(from.pos);
    return to.pos;
  }

  std::uint64_t budget_;
  std::optional<std::string> header_{std::in_place};  ///< Of the current frame, until it has been checked.
  std::unique_ptr<ZSTD_DStream, std::size_t (*)(ZSTD_DStream*)> stream_{ZSTD_createDStream(),
                                                                        ZSTD_freeDStream};
};

}  // namespace

bool is_compressed(std::string_view head) { return is_gzip(head) || is_zstd(head); }

void check_zstd_window(const InputFile& input, const Heartbeat& heartbeat, std::uint64_t budget) {
  StoredBytes stored(input, heartbeat);
  std::string head(zstd_header_bytes, '\0');
  head.resize(stored.read(head.data(), head.size()));
  check_zstd_frame(head, stored.name(), budget);
}

std::unique_ptr<Decompressor> Decompressor::open(std::string_view head, StoredBytes& stored,
                                                 std::uint64_t budget) {
  if (is_gzip(head)) return std::make_unique<GzipReader>(head, stored);
  return std::make_unique<ZstdReader>(head, stored, budget);
}

Decompressor::Decompressor(std::string_view format, std::string_view head, StoredBytes& stored)
    : format_(format), stored_(stored), buffer_(head), unread_(buffer_.view()) {}

std::size_t Decompressor::read(char* into, std::size_t size) {
  constexpr std::size_t input_bytes = 64 << 10;
  std::size_t count = 0;
  while (count < size) {
    if (unread_.empty()) {
      buffer_.resize(input_bytes);
      unread_ = {buffer_.data(), stored_.read(buffer_.data(), input_bytes)};
    }
    const bool starved = unread_.empty();
    if (starved && !inside_member_) break;
    const std::size_t written = step(unread_, into + count, size - count);
    if (starved && written == 0 && inside_member_) refuse("is cut off (was the file copied in full?)");
    count += written;
  }
  return count;
}

void Decompressor::refuse(std::string_view fault) const {
  throw detail::input_error(fmt::format("{}: the {} stream {}", stored_.name(), format_, fault));
}

}  // namespace fanin::io::text
